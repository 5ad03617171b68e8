"""A model with no posterior of no rows: the truth comes from its PyMC form."""

from dataclasses import dataclass, replace

import pandas as pd
import pytest
from guests import visiting

import bayeszoo as bz

TABLE = pd.DataFrame({"x": [0, 1.1, 2.5], "y": [0.2, 0.9, 0.5]})


@pytest.fixture(scope="module")
def process():
    with visiting("tiny-process") as cls:

        class Simulating(cls("y", "x").posterior_type()):
            def generate(self, points, design, rng):
                noisy = rng.normal(points["f"].diagonal(), self.model.noise_sd)
                return pd.DataFrame({"x": design.numbers("x"), "y": noisy})

        @dataclass(frozen=True)
        class Process(cls):
            noise_sd: float | None = None
            prior_kind = "data-dependent"

            def resolve(self, statistics):
                spread = statistics.chunk.numbers("y").std()
                return self if self.noise_sd else replace(self, noise_sd=spread)

            def posterior_type(self):
                return Simulating

        yield Process("y", "x")


def test_a_default_prior_is_scaled_once_and_the_exact_answer_passes(process):
    verdict = bz.calibrate(process, TABLE, 20, sampler="exact", random_seed=0)
    verdict.raise_for_status()
    assert list(verdict.ranks) == ["f[0]", "f[1]", "f[2]", "log likelihood"]
    assert "held fixed" in str(verdict)


def test_a_sampler_that_ignores_the_data_fits_them_worse_than_the_truth(process):
    fixed = process.fit(TABLE).model
    vague = replace(fixed, noise_sd=1e3).fit(TABLE)
    verdict = bz.calibrate(
        fixed, TABLE, 20, sampler=lambda _, rng: vague.draw(100, rng), random_seed=0
    )
    assert verdict.status == "fail"
    assert "log likelihood" in str(verdict)


def test_a_refusal_says_how_to_fix_the_prior(process):
    with pytest.raises(bz.InputError, match=r"model.fit\(table\).model"):
        bz.calibrate(process, TABLE, sampler=lambda data, rng: process.fit(data).sample())
    counts = {"n": [1, 4, 2]}
    with pytest.raises(bz.InputError, match="shape= and rate="):
        bz.calibrate(bz.GammaPoisson("n"), counts)
    fixed = bz.GammaPoisson("n").fit(counts).model
    bz.calibrate(fixed, counts, 25, sampler="exact", random_seed=0).raise_for_status()
