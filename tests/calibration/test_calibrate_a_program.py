from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pymc as pm
import pytest
from scipy import signal, stats

import bayeszoo as bz


def normal_mean(rows=5):
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mean"), 1, observed=np.zeros(rows))
    return model


def sampler(prior_variance=1.0, width=1.0, correlation=0.0, draws=100, rows=None):
    def sample(data, rng):
        y = data["y"][:rows]
        precision, noise = len(y) + 1 / prior_variance, rng.normal(size=draws)
        noise[1:] *= np.sqrt(1 - correlation**2)
        chain = signal.lfilter([1], [1, -correlation], noise)
        return {"mean": y.sum() / precision + width * chain / np.sqrt(precision)}

    return sample


def test_a_right_sampler_passes_and_the_verdict_says_what_would_have_shown(tmp_path):
    verdict = bz.calibrate(normal_mean(), sampler(correlation=0.8, draws=400), 100, random_seed=0)
    verdict.raise_for_status()
    assert list(verdict.ranks) == ["mean", "log density"]
    assert 0.05 < verdict.detectable_width < 0.3
    assert f"width by {verdict.detectable_width:.0%}" in str(verdict)
    assert not verdict.notes
    bz.report(verdict, tmp_path / "page.html")
    assert "Ranks" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"prior_variance": 2}, "as if the prior were wider"),
        ({"width": 0.87}, "mean: the draws are too narrow"),
        ({"rows": 0}, "fit the data worse"),
    ],
)
def test_a_wrong_sampler_fails(options, words):
    verdict = bz.calibrate(normal_mean(), sampler(**options), 200, random_seed=0)
    assert (verdict.status, words in str(verdict)) == ("fail", True), verdict


def test_ranks_alone_show_a_prior_of_the_wrong_width():
    def simulate(rng):
        mean = rng.normal()
        return {"mean": mean}, {"y": rng.normal(mean, 1, 2)}

    verdict = bz.calibrate(simulate, sampler(prior_variance=0.5), 300, random_seed=0)
    assert "as if the prior were narrower" in str(verdict)


def test_an_ordering_cuts_the_prior_down_and_workers_change_nothing():
    with pm.Model() as model:
        ordered = pm.distributions.transforms.ordered
        x = pm.Normal("x", shape=2, transform=ordered, initval=[-1, 1])
        pm.Normal("y", x.sum(), observed=0.0)
    spread = stats.multivariate_normal(cov=np.linalg.inv(np.eye(2) + 1))

    def sample(data, rng):
        return {"x": np.sort(data["y"] / 3 + spread.rvs(50, rng))}

    alone = bz.calibrate(model, sample, 100, random_seed=0)
    alone.raise_for_status()
    with ThreadPoolExecutor(2) as pool:
        assert bz.calibrate(model, sample, 100, random_seed=0, executor=pool).ranks.equals(
            alone.ranks
        )
