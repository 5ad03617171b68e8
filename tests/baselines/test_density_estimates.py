import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import logsumexp

from bayeszoo import InputError
from bayeszoo.baselines import KernelDensity, KNNDensity, density
from bayeszoo.core.exhibits.datasets import penguins


@pytest.mark.parametrize("columns", [1, 2, 5])
def test_the_kernel_density_is_a_mixture_of_normals_even_far_away(columns):
    X = np.random.default_rng(0).normal(size=(20, columns)).round()
    new = np.vstack([X[:3] + 0.1, np.full(columns, 500)])
    kernels = [stats.multivariate_normal(row, 0.7**2).logpdf(new) for row in X]
    expected = logsumexp(kernels, axis=0) - np.log(20)
    assert KernelDensity(0.7).fit(X).score_samples(new) == pytest.approx(expected, rel=1e-12)


def test_a_standardized_density_integrates_to_one_in_the_datas_units():
    X = np.random.default_rng(1).normal([5, -300], [0.1, 40], (40, 2))
    across, up = np.linspace(4, 6, 90), np.linspace(-700, 100, 90)
    grid = np.dstack(np.meshgrid(across, up)).reshape(-1, 2)
    heights = np.exp(KernelDensity(standardize=True).fit(X).score_samples(grid)).reshape(90, 90)
    assert integrate.trapezoid(integrate.trapezoid(heights, across), up) == pytest.approx(1)


@pytest.mark.parametrize("unit", [1e-8, 1, 1e8])
def test_the_width_maximises_the_leave_one_out_likelihood(unit):
    x = np.random.default_rng(2).gamma(2, size=60)
    widths = np.geomspace(0.05, 3, 400)
    kernels = stats.norm.pdf(x[:, None], x, widths[:, None, None]) * (1 - np.eye(60))
    scores = np.log(kernels.sum(axis=2) / 59).mean(axis=1)
    model = KernelDensity().fit(x[:, None] * unit)
    assert model.width_ / unit == pytest.approx(widths[scores.argmax()], rel=0.01)
    assert model.loo_score(widths * unit) + np.log(unit) == pytest.approx(scores)


def test_copies_do_not_shrink_the_width():
    X = np.random.default_rng(3).normal(size=(50, 2))
    copied = np.vstack([X, X, X * 3 / 3 * (1 + 2e-16)])
    assert KernelDensity().fit(copied).width_ == pytest.approx(KernelDensity().fit(X).width_, 1e-3)


def test_flipper_lengths_in_whole_millimetres_keep_their_two_peaks():
    model = KernelDensity().fit(penguins("flipper_length_mm").to_numpy())
    heights = model.score_samples(np.linspace(175, 228, 300)[:, None])
    assert np.sum(np.diff(np.sign(np.diff(heights))) < 0) == 2


def test_leaving_out_some_rows_of_large_data_finds_nearly_the_same_width(monkeypatch):
    X = np.random.default_rng(4).normal(size=(1500, 2))
    exact = KernelDensity().fit(X).width_
    monkeypatch.setattr(density, "_LEFT_OUT_PAIRS", 1)
    assert KernelDensity().fit(X).width_ == pytest.approx(exact, rel=0.15)


def test_samples_follow_the_density():
    x = np.array([0.0, 0, 0, 10, 30])
    model = KernelDensity(0.2, standardize=True).fit(x[:, None])
    drawn = model.sample(5000, random_seed=0)[:, 0]
    cdf = lambda at: stats.norm.cdf(at[:, None], x, 0.2 * x.std()).mean(axis=1)  # noqa: E731
    assert stats.kstest(drawn, cdf).pvalue > 1e-4


def test_the_neighbour_density_is_k_over_n_times_the_volume():
    line = KNNDensity(2).fit([[0], [1], [3], [7]])
    assert np.exp(line.score_samples([[2.5]])) == pytest.approx(2 / (4 * 3))
    space = KNNDensity(2).fit([[1, 0, 0], [0, 2, 0], [0, 0, 5]])
    assert np.exp(space.score_samples([[0, 0, 0]])) == pytest.approx(2 / (3 * 4 / 3 * np.pi * 8))


def test_on_tied_values_the_neighbour_density_is_the_histograms():
    model = KNNDensity(3).fit([[0]] * 6 + [[1]] * 4)
    assert np.exp(model.score_samples([[0], [0.01], [1]])) == pytest.approx([0.6, 0.6, 0.4])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (KernelDensity(), "two different rows"),
        (KNNDensity(), "two different rows"),
        (KernelDensity(-1), "width must be"),
        (KNNDensity(4), "k=4 is more"),
    ],
)
def test_what_has_no_density_is_refused(model, message):
    with pytest.raises(InputError, match=message):
        model.fit([[1.0]] * 3)
