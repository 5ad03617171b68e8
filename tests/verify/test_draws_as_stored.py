"""Positions, rounding, weights and ensembles: right draws pass, and wrong ones still fail."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

import bayeszoo as bz
from bayeszoo.inference.draws import for_display
from bayeszoo.inference.draws.means import means_of
from bayeszoo.inference.draws.rounding import Rounding

SHAPE = (4, 1000)
MEANS = np.array([0.0, 10, 20])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def status(draws, claim):
    return bz.verify_draws(draws, claim).status


def to_digits(values, digits=6):
    return np.char.mod(f"%.{digits}g", values).astype(float)


STORED = {
    "six digits": to_digits,
    "single": np.float32,
    "single, as text": lambda x: np.float32(x).astype(str).astype(float),
}


@pytest.mark.parametrize("labels", [[2, 0, 1], [3, 1, 2]])
def test_positions_are_not_labels(rng, labels):
    with pm.Model(coords={"g": labels}) as program:
        pm.Normal("x", MEANS, dims="g")
    values, dims = rng.normal(MEANS, size=(*SHAPE, 3)), ("chain", "draw", "g")
    labelled = xr.DataArray(values, {"g": labels}, dims)

    def table(names, chain="chain", draw="draw"):
        index = pd.MultiIndex.from_product(map(range, SHAPE), names=[chain, draw])
        return pd.DataFrame(values.reshape(-1, 3), index, names).reset_index()

    def judged(draws):
        return bz.verify(program, {"x": stats.norm(MEANS)}, draws=draws, checks="mcmc").status

    for draws in (
        {"x": values},
        {"x": xr.DataArray(values, dims=dims)},
        {"x": xr.DataArray(values, {"plate": [0, 1, 2]}, ("chain", "draw", "plate"))},
        {"x": labelled.sortby("g")},
        table(["x.1", "x.2", "x.3"]),
        table(["x[1]", "x[2]", "x[3]"], ".chain", ".draw"),
        table([f"x[{label}]" for label in labels]),
    ):
        assert judged(bz.read_draws(draws) if labels[0] == 3 else draws) == "pass"
    with pytest.raises(bz.InputError, match="the first entry, or the one labelled"):
        judged(table([f"x[{label}]" for label in sorted(labels)]))


def test_numbered_columns_in_the_order_of_text(rng):
    columns = {f"x[{at}]": rng.normal(at, size=1000) for at in range(12)}
    table = pd.DataFrame(columns).sort_index(axis=1).assign(chain=0)
    assert status(table, {"x": stats.norm(np.arange(12))}) == "pass"


@pytest.mark.parametrize("stored", STORED)
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (stats.norm(1234.5, 0.02), stats.norm(1234.504, 0.02)),
        (stats.norm(1000, 0.02), stats.norm(1000, 0.024)),
        (stats.dirichlet([0.1, 0.1, 5]), stats.dirichlet([0.1, 0.13, 5])),
        (stats.beta(0.05, 0.05), stats.beta(0.05, 0.07)),
        (stats.uniform(1 / 3, 1e-4), stats.uniform(1 / 3, 1.1e-4)),
        (stats.gamma(0.02), stats.gamma(0.026)),
    ],
)
def test_rounded_draws(rng, stored, right, wrong):
    draws = {"x": STORED[stored](right.rvs(size=SHAPE, random_state=rng))}
    assert (status(draws, {"x": right}), status(draws, {"x": wrong})) == ("pass", "fail")


def test_shares_computed_and_clipped_in_single_precision(rng):
    gammas = rng.gamma([0.1, 0.1, 5], size=(4, 4000, 3)).astype(np.float32)
    limits = np.finfo(np.float32)
    shares = np.clip(gammas / gammas.sum(axis=-1, keepdims=True), limits.tiny, 1 - limits.eps)
    assert status({"x": shares}, {"x": stats.dirichlet([0.1, 0.1, 5])}) == "pass"
    tiny = np.float32(rng.beta(2, 1e8, SHAPE))
    assert status({"x": tiny}, {"x": stats.beta(2.5, 1e8)}) == "fail"


def test_rounding_that_hides_a_tight_conditional(rng):
    x = rng.normal(1234.5, 1, SHAPE)
    draws = {"x": to_digits(x), "y": to_digits(rng.normal(x, 0.002))}
    assert status(draws, {"x": stats.norm(1234.5), "y": lambda x: stats.norm(x, 0.002)}) == "pass"
    assert status(draws, {"x": stats.norm(1234.5), "y": lambda x: stats.norm(x, 0.2)}) == "fail"


def test_too_few_digits_neither_pass_nor_fail(rng):
    for sd in (0.003, 1e-5):
        draws = {"x": to_digits(rng.normal(1234.5, sd, SHAPE))}
        verdict = bz.verify_draws(draws, {"x": stats.norm(1234.5, sd)})
        assert verdict.status == "inconclusive"
        assert "6 significant digits" in verdict.checks[0].message
    assert status(draws, {"x": stats.norm(1234.6, 0.003)}) == "fail"


def test_a_grid_is_not_rounding(rng):
    assert status({"x": rng.normal(size=SHAPE).round()}, {"x": stats.norm()}) == "fail"
    assert status({"x": np.full(SHAPE, 1000.0)}, {"x": stats.norm(1000, 0.5)}) == "fail"


@given(st.integers(4, 12), st.integers(-12, 12), st.integers(0))
def test_the_digits_are_found_and_each_value_lies_in_its_interval(digits, power, seed):
    values = np.random.default_rng(seed).normal(size=200) * 10.0**power
    assert Rounding.of(values).step(values).max() < 1e-14 * np.abs(values).max()
    rounding = Rounding.of(stored := to_digits(values, digits))
    assert str(rounding) == f"{digits} significant digits"
    low, high = rounding.interval(stored)
    assert np.all((low <= values) & (values <= high))


def importance_sample(rng, target, proposal):
    values = proposal.rvs(size=4000, random_state=rng)
    density = getattr(target, "logpdf", None) or target.logpmf
    return values, density(values) - (getattr(proposal, "logpdf", None) or proposal.logpmf)(values)


@pytest.mark.parametrize(
    ("right", "proposal", "wrong"),
    [
        (stats.norm(1), stats.norm(0, 2), stats.norm(1.2)),
        (stats.gamma(3), stats.t(4, 3, 3), stats.gamma(3.5)),
        (stats.poisson(3), stats.geom(0.2, loc=-1), stats.poisson(3.4)),
        (
            stats.multivariate_normal(cov=[[1, 0.6], [0.6, 1]]),
            stats.multivariate_normal(cov=2 * np.eye(2)),
            stats.multivariate_normal(cov=[[1, 0.3], [0.3, 1]]),
        ),
    ],
)
def test_weighted_draws(rng, right, proposal, wrong):
    values, logs = importance_sample(rng, right, proposal)
    draws = {"x": values, "log_weight": logs + 700}
    assert [status(draws, {"x": each}) for each in (right, wrong, proposal)] == [
        "pass", "fail", "fail",
    ]  # fmt: skip


def test_weights_wherever_they_are_kept(rng, tmp_path):
    values, logs = importance_sample(rng, stats.expon(), stats.cauchy())
    pd.DataFrame({"x": values, ".log_weight": logs}).to_csv(tmp_path / "r.csv", index=False)
    by_chain = [(("chain", "draw"), each.reshape(SHAPE)) for each in (values, logs)]
    groups = {"posterior": {"x": by_chain[0]}, "sample_stats": {"log_weights": by_chain[1]}}
    for draws in (
        tmp_path / "r.csv",
        xr.DataTree.from_dict({name: xr.Dataset(each) for name, each in groups.items()}),
        {"x": values, "weights": np.exp(logs) / np.exp(logs).sum()},
    ):
        assert status(draws, {"x": stats.expon()}) == "pass"
        assert status(bz.read_draws(draws), {"x": stats.expon()}) == "pass"


def test_reports_show_draws_as_they_were_weighted(rng):
    values, logs = importance_sample(rng, stats.expon(), stats.cauchy())
    shown = for_display(bz.read_draws({"x": values, "log_weight": logs}), "x")
    assert (shown.min() > 0, shown.mean()) == (True, pytest.approx(1, abs=0.1))


def test_a_parameter_called_weight_is_no_weight(rng):
    draws = {"x": rng.normal(size=SHAPE), "weight": rng.gamma(3, size=SHAPE)}
    assert status(draws, {"x": stats.norm(), "weight": stats.gamma(3)}) == "pass"
    with pytest.raises(bz.InputError, match="Is it the weight of each draw"):
        status(draws, {"x": stats.norm()})


def test_weights_with_a_heavy_tail_settle_nothing(rng):
    values, logs = importance_sample(rng, stats.norm(), stats.norm(0, 0.3))
    verdict = bz.verify_draws({"x": values, "log_weight": logs}, {"x": stats.norm()})
    assert (verdict.status, "Pareto k" in verdict.checks[0].message) == ("inconclusive", True)


@pytest.mark.parametrize(
    ("log", "words"), [(np.nan, "is nan"), (np.inf, "is inf"), (-np.inf, "zero")]
)
def test_unusable_weights(rng, log, words):
    with pytest.raises(bz.InputError, match=words):
        status({"x": rng.normal(size=50), "log_weight": np.full(50, log)}, {"x": stats.norm()})


def test_a_claim_that_draws_nan_blames_no_sampler(rng, monkeypatch):
    claim = stats.multivariate_normal(cov=np.eye(2))

    def seldom_nan(size, **_):
        values = rng.normal(size=(np.prod(size), 2))
        values[1000:1001] = np.nan
        return values

    monkeypatch.setattr(claim, "rvs", seldom_nan)
    assert status({"x": rng.normal(size=(*SHAPE, 2))}, {"x": claim}) == "inconclusive"


def test_standard_errors_against_their_formulas(rng):
    def slow(shape):
        return signal.lfilter([0.19**0.5], [1, -0.9], rng.normal(size=shape))

    # An autocorrelation of 0.9 costs (1 + 0.9) / (1 - 0.9) draws.
    assert means_of(slow((200, 4, 2000))).time.mean() == pytest.approx(19, rel=0.1)
    # Walkers that share half their variance have a mean of variance 19 / 2 + 1 / (2 * 20).
    walkers = (slow((50, 1, 5000)) + rng.normal(size=(50, 20, 5000))) / 2**0.5
    errors = means_of(walkers, ensemble=True).error
    assert np.mean(errors**2) * 5000 == pytest.approx(9.525, rel=0.15)
    # From N(0, 1) to N(m, 1) the weighted mean has variance exp(m²) (1 + m²) / n.
    x = rng.normal(size=(1, 1, 200_000))
    means = means_of(x, np.exp(0.7 * x[0]))
    assert means.error**2 * x.size == pytest.approx(np.exp(0.49) * 1.49, rel=0.1)
    assert abs(means.mean - 0.7) < 4 * means.error
    assert means_of(np.full((1, 2, 9), 0.1)).error == 0
