"""Quadrature over hyperparameters, and mixtures over its nodes, against SciPy."""

import numpy as np
import pytest
from scipy import integrate, stats

from bayeszoo.core.laws.integrated import POSITIVE, Conditional, Hyperparameter, Integrated
from bayeszoo.core.laws.quadrature.mixtures import NORMAL
from bayeszoo.core.predictions import mixed_predictions
from bayeszoo.core.variables import Variable


class StudentByScales(Integrated):
    """A normal whose variance is inverse-gamma is Student's t."""

    hyperparameters = (Hyperparameter(Variable("v"), POSITIVE, 1.0),)

    def log_joint(self, given):
        return stats.invgamma.logpdf(given["v"], 4, scale=4) - 3

    def conditionals(self, given):
        sds = np.sqrt(given["v"])[np.newaxis]
        return [Conditional(Variable("x"), NORMAL, (2 + 0 * sds, sds))]

    def log_conditional(self, point):
        return stats.norm.logpdf(point["x"], 2, np.sqrt(point["v"]))

    def draw_given(self, given, rng):
        return {"x": rng.normal(2, np.sqrt(given["v"]))}


def test_a_scale_mixture_of_normals_is_students_t():
    law = StudentByScales()
    for label, truth in (("x", stats.t(8, 2)), ("v", stats.invgamma(4, scale=4))):
        expected = [truth.mean(), truth.std(), *truth.ppf([0.025, 0.5, 0.975])]
        assert law.summary().loc[label].tolist() == pytest.approx(expected, rel=1e-5)
        drawn = law.draw(5000, np.random.default_rng(0))[label]
        assert stats.kstest(drawn, truth.cdf).pvalue > 1e-6
    assert law.log_evidence == pytest.approx(-3, abs=1e-9)
    assert 0 < law.error < 1e-6
    assert law.logpdf({"x": 0, "v": -1}) == -np.inf


def test_mixed_predictions_are_those_of_the_known_mixtures():
    rates = np.geomspace(1e-4, 400, 4000)
    weights = stats.gamma.pdf(rates, 3, scale=5) * rates
    weights /= weights.sum()
    counts = mixed_predictions(stats.poisson, 0.9, weights, mu=np.outer([1, np.nan, 3], rates))
    truth = stats.nbinom(3, 1 / (1 + 5 * np.array([1, np.nan, 3])))
    expected = np.column_stack([truth.mean(), truth.std(), *truth.interval(0.9)])
    np.testing.assert_allclose(counts, expected, rtol=1e-8)

    row = mixed_predictions(stats.norm, 0.9, np.array([0.3, 0.7]), loc=[[0, 50]], scale=1).iloc[0]
    below = integrate.quad(lambda x: 0.3 * stats.norm.pdf(x), -np.inf, row["lower"])[0]
    assert [below, 0.7 * stats.norm.sf(row["upper"], 50)] == pytest.approx([0.05, 0.05])


def test_with_every_hyperparameter_fixed_the_law_is_a_closed_form():
    law = type("Known", (StudentByScales,), {"hyperparameters": (), "fixed": {"v": 9}})()
    assert law.summary().loc["x"].tolist() == pytest.approx([2, 3, -3.879892, 2, 7.879892])
    assert law.logpdf({"x": 1.0}) == pytest.approx(stats.norm.logpdf(1, 2, 3))
    assert law.error == law.log_evidence_error == 0
    assert list(law.draw(3, np.random.default_rng(0))) == ["x"]
