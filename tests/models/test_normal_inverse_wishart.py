import numpy as np
import pytest
from scipy import stats

import bayeszoo as bz

SCALE = np.array([[2.0, -0.7], [-0.7, 1.0]])
MEANS, KAPPA = np.array([[1.0, 2], [-3, 0], [0, 5]]), np.array([0.5, 2, 7])
JOINT = bz.NormalInverseWishart(MEANS, KAPPA, 3.5, SCALE)


def test_density_against_scipy():
    for mu, Sigma in zip(*JOINT.rvs(5, random_state=0), strict=True):
        expected = stats.invwishart.logpdf(Sigma, 3.5, SCALE) + sum(
            stats.multivariate_normal.logpdf(mu[k], MEANS[k], Sigma / KAPPA[k]) for k in range(3)
        )
        assert JOINT.logpdf(mu, Sigma) == pytest.approx(expected, abs=1e-10)
    assert JOINT.logpdf(MEANS, [[1, 2], [2, 1]]) == -np.inf


def test_draws_against_scipy():
    mu, Sigma = JOINT.rvs(5_000, random_state=0)
    theirs = stats.invwishart.rvs(3.5, SCALE, 5_000, random_state=1)
    for i, j in ((0, 0), (0, 1), (1, 1)):
        assert stats.ks_2samp(Sigma[:, i, j], theirs[:, i, j]).pvalue > 1e-6
    gaps = (mu - MEANS) * np.sqrt(KAPPA)[:, None]
    squares = np.einsum("nki,nij,nkj->n", gaps, np.linalg.inv(Sigma), gaps)
    assert stats.kstest(squares, stats.chi2(6).cdf).pvalue > 1e-6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 0], 1, 4, [[1, 2], [2, 1]]), "positive definite"),
        (([0, 0], 1, 4, [[1, 0.5], [0, 1]]), "symmetric"),
        (([0, 0], 0, 4, SCALE), "kappa must be a positive"),
        ((MEANS, [1, 2], 4, SCALE), "one for each row of mean"),
        (([0, 0], 1, 1, SCALE), "df must be a finite number above 1"),
        (([0, 0, 0], 1, 4, SCALE), "mean needs 2 entries"),
        (([0, np.nan], 1, 4, SCALE), "finite"),
    ],
)
def test_bad_parameters(arguments, message):
    with pytest.raises(bz.InputError, match=message):
        bz.NormalInverseWishart(*arguments)
