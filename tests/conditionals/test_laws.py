"""Each family's own draws and density, against the SciPy distribution that it freezes to."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bayeszoo.inference.exact.conditionals import laws

MATRIX, COUNT = np.array([[2.0, 0.7], [0.7, 1.0]]), 4000
CASES = [
    (laws.Normal, [1.0, 4.0], {}),
    (laws.TruncatedNormal, [1.0, 4.0, 0.5, 1.2], {}),
    (laws.TruncatedNormal, [0.0, 1.0, 40.0, np.inf], {}),
    (laws.TruncatedNormal, [3.0, 1.0, -np.inf, 0.0], {}),
    *((laws.Gamma, [2.5, 3.0], {"power": power}) for power in (1, -1, -2)),
    *((laws.InverseGaussian, [2.0, 3.0], {"power": power}) for power in (1, -1)),
    (laws.Beta, [0.5, 3.0], {}),
    (laws.Dirichlet, [np.array([0.5, 2, 3])], {}),
    (laws.MultivariateNormal, [MATRIX, np.array([1.0, -2])], {}),
    *((laws.Wishart, [4.5, MATRIX], {"power": power}) for power in (1, -1)),
]


@pytest.mark.parametrize(("family", "arguments", "options"), CASES)
def test_draws_and_density(family, arguments, options):
    frozen = family(*map(np.asarray, arguments), **options).frozen()
    members = family(*(np.broadcast_to(x, (COUNT, *np.shape(x))) for x in arguments), **options)
    ours, theirs = members.draw(np.random.default_rng(0)), frozen.rvs(COUNT, random_state=1)
    assert members.log_density(ours)[:5] == pytest.approx([frozen.logpdf(x) for x in ours[:5]])
    for a, b in zip(ours.reshape(COUNT, -1).T, theirs.reshape(COUNT, -1).T, strict=True):
        assert stats.ks_2samp(a, b).pvalue > 1e-5


@given(st.lists(st.floats(-700, 700), min_size=3, max_size=6), st.integers(0, 5))
def test_categorical_weights_are_normalised_whatever_their_size(heights, first):
    members = laws.Categorical(np.array(heights), first)
    state = members.draw(np.random.default_rng(0))
    assert np.exp(members.log_density(state)) == pytest.approx(members.frozen().pmf(state))
    assert heights[state - first] > max(heights) - 30
