"""The tape against PyTensor's own values and gradients."""

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytensor.compile.mode import Mode
from scipy import special, stats

from bayeszoo.inference.programs.pymc.interpreter import without_c_compiler
from bayeszoo.inference.programs.pymc.unconstrained import Unconstrained
from bayeszoo.inference.programs.tape import Untraceable, trace

RNG = np.random.default_rng(0)
MATRIX = RNG.normal(size=(3, 3))
REPEATED = [0, 2, 2, 1, 2]


def definite(x):
    return x @ x.mT + np.eye(3)


GRAPHS = {
    "arithmetic": lambda x: (x + 1) * x / (x**2 + 2) - pt.reciprocal(x + 9) + (-x) * 0,
    "powers": lambda x: pt.abs(x) ** x + pt.sqrt(pt.sqr(x) + 1) + x**3,
    "logs": lambda x: pt.log(pt.exp(x) + 1) + pt.log1p(x**2) + pt.expm1(x) + pt.log1mexp(-(x**2)),
    "logistic": lambda x: pt.softplus(40 * x) + pt.sigmoid(x) + pt.logaddexp(x, x.T),
    "special": lambda x: pt.gammaln(x**2 * 30) + pt.erfc(x) + pt.erf(x) + pt.tanh(x),
    "far tails": lambda x: pt.erfcx(x) + pt.erfcx(25 + x),
    "choices": lambda x: pt.clip(x, -0.5, 0.3) + pt.maximum(x, x.T * 2) + pt.minimum(x, 0.1),
    "logic": lambda x: x * ((x > 0) & (x <= 1) | ~(x >= -1) | pt.isinf(x) | pt.isnan(x)),
    "signs": lambda x: pt.sign(x) * x + pt.neq(x, x.T) * x + pt.all(x < 9) + pt.any(x > 9),
    "reductions": lambda x: x.sum(0) + x.prod(1) + x.max(0) + x.min(1) + x[:0].sum(0) + x.mean(),
    "running": lambda x: x.cumsum(1) + pt.cumprod(x, 0) + x.cumsum()[:3],
    "softmax": lambda x: pt.special.softmax(x, axis=0) + pt.logsumexp(x, axis=1),
    "indexing": lambda x: x[REPEATED][::-2] + x[MATRIX[0] > -9] + pt.diag(pt.diag(x)) + pt.tril(x),
    "setting": lambda x: x[1].set(x[:, 0] ** 2)[[0, 2], [1, 1]].set(x[0, 0])[1:].inc(x[0]),
    "scattering": lambda x: pt.zeros((3, 3))[REPEATED].inc(x[[0, 1, 2, 0, 1]] ** 2),
    "joining": lambda x: pt.concatenate([x, MATRIX], 1).reshape((2, 9)) * pt.stack([x[0, 0]] * 9),
    "filling": lambda x: pt.ones_like(x) * pt.full_like(x, x[0, 1]) + pt.repeat(x[:1], 3, 0),
    "products": lambda x: x @ MATRIX @ x[0] + pt.einsum("ij,kj->k", x, x),
    "cholesky": lambda x: pt.linalg.cholesky(definite(pt.stack([x, x.T, x * x]))),
    "upper cholesky": lambda x: pt.linalg.cholesky(definite(x), lower=False),
    "lower solve": lambda x: pt.linalg.solve_triangular(definite(x), x, lower=True),
    "upper solve": lambda x: pt.linalg.solve_triangular(definite(x), x, lower=False, b_ndim=1),
    "unit solve": lambda x: pt.linalg.solve_triangular(x, x[0], lower=True, unit_diagonal=True),
    "cholesky solve": lambda x: pt.linalg.cho_solve((definite(x), True), MATRIX),
    "upper cholesky solve": lambda x: pt.linalg.cho_solve((definite(x), False), x[1]),
    "inverse": lambda x: pt.linalg.inv(x) * pt.linalg.det(x) + pt.linalg.slogdet(x)[1],
    "general solve": lambda x: pt.linalg.solve(pt.stack([x, x * x]), MATRIX[0], b_ndim=1),
    "pivoting": lambda x: pt.linalg.inv(x[0, 0].set(0)) + pt.linalg.det(x[0, 0].set(1e-20)),
    "one triangle": lambda x: pt.linalg.solve(x, MATRIX[0], assume_a="sym"),
    "sums of truths": lambda x: x * ((x > -9) + (x > 0)),
    "powers of zero": lambda x: np.arange(3.0) ** (x**2 + 1),
    "batches": lambda x: pt.vectorize(lambda row: row[[0, 0, 1]].inc(row), "(n)->(n)")(x),
}


def differences(function, point, step=1e-6):
    steps = step * np.eye(len(point))
    return [(function(point + each) - function(point - each)) / (2 * step) for each in steps]


@pytest.mark.parametrize("name", GRAPHS)
def test_values_and_gradients_are_pytensors(name):
    x = pt.matrix(shape=(3, 3))
    output = GRAPHS[name](x)
    weighted = (output.ravel() * pt.cos(pt.arange(output.size))).sum()
    with without_c_compiler():
        expected = pytensor.function([x], [output, weighted], mode=Mode("py", "minimum_compile"))
    point = np.random.default_rng(1).normal(size=9)
    (values,) = trace([x], [(3, 3)], [output])(point)
    _, gradient = trace([x], [(3, 3)], [weighted]).value_and_gradient(point)
    np.testing.assert_allclose(values, expected(point.reshape(3, 3))[0], rtol=1e-11)
    slopes = differences(lambda at: expected(at.reshape(3, 3))[1], point)
    np.testing.assert_allclose(gradient, slopes, rtol=1e-5, atol=1e-6)


FAMILIES = {
    "normal": lambda: pm.StudentT(
        "y", pm.Gamma("nu", 2, 0.1), mu=pm.Laplace("m", 0, 1), sigma=pm.HalfCauchy("s", 1),
        observed=MATRIX,
    ),
    "counts": lambda: pm.NegativeBinomial(
        "y", mu=pm.LogNormal("m"), alpha=pm.Exponential("a", 1), observed=REPEATED
    ),
    "shares": lambda: pm.BetaBinomial(
        "y", n=4, alpha=pm.Uniform("a", 0, 5), beta=pm.InverseGamma("b", 2, 1), observed=REPEATED
    ),
    "simplex": lambda: pm.Categorical("y", pm.Dirichlet("p", [1, 2, 3]), observed=REPEATED),
    "mixture": lambda: pm.NormalMixture(
        "y", pm.Dirichlet("w", [1, 1]), pm.Normal("m", shape=2), 1.0, observed=MATRIX[0]
    ),
    "truncated": lambda: pm.TruncatedNormal("y", pm.Normal("m"), 1, lower=-3, observed=MATRIX[0]),
    "wishart": lambda: pm.MvNormal(
        "y", 0, cov=pm.Wishart("S", nu=5, V=np.eye(3), shape=(3, 3, 3)), observed=MATRIX
    ),
    "precision": lambda: pm.MvNormal(
        "y", pm.Normal("m", shape=3), tau=pm.Wishart("P", nu=5, V=np.eye(3)), observed=MATRIX
    ),
    "lkj": lambda: pm.MvNormal(
        "y", 0, chol=pm.LKJCholeskyCov("L", n=3, eta=2, sd_dist=pm.Exponential.dist(1))[0],
        observed=MATRIX,
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", FAMILIES)
def test_common_distributions_need_no_compilation(name):
    with pm.Model() as program:
        FAMILIES[name]()
    target = Unconstrained(program)
    centre = target.centre(RNG)
    point = centre + np.random.default_rng(2).uniform(-1, 1, len(centre))
    value, gradient = target.traced()(point)
    assert value == pytest.approx(target.reference(point), rel=1e-11)
    np.testing.assert_allclose(gradient, differences(target.reference, point), 1e-5, 1e-6)


@given(st.floats(1e-8, 1e8))
def test_the_slope_of_log_gamma_is_scipys_digamma(value):
    x = pt.scalar()
    _, (slope,) = trace([x], [()], [pt.gammaln(x)]).value_and_gradient(np.array([value]))
    assert slope == pytest.approx(special.digamma(value), rel=1e-10, abs=1e-11)


def test_the_gradient_in_a_frame_follows_the_chain_rule():
    x, centre, z = pt.vector(shape=(3,)), np.arange(3.0), np.array([0.1, -0.2, 0.3])
    value, gradient = trace([x], [(3,)], [pt.exp(x).sum()]).in_frame(centre, MATRIX)(z)
    terms = np.exp(centre + MATRIX @ z)
    np.testing.assert_allclose([value, *gradient], [terms.sum(), *terms @ MATRIX])


def test_a_branch_not_taken_cannot_spoil_the_gradient():
    x = pt.scalar()
    tape = trace([x], [()], [pt.switch(x > 0, pt.sqrt(x), 3 * x)])
    assert tape.value_and_gradient(np.array([-2.0])) == (-6, [3])


def test_a_parameter_out_of_range_has_no_density():
    x = pt.scalar()
    tape = trace([x], [()], [pm.logp(pm.Normal.dist(0, x), 1.0)])
    assert tape(np.array([-2.0]))[0] == -np.inf
    assert tape(np.array([2.0]))[0] == pytest.approx(stats.norm(0, 2).logpdf(1))


def test_each_trace_reads_the_data_as_they_are_then():
    x, data = pt.scalar(), pytensor.shared(np.array([1.0, 2.0]))
    output = (x * data).sum()
    before = trace([x], [()], [output])
    data.set_value(np.array([5.0, 5.0, 5.0]))
    assert (before(np.ones(1)), trace([x], [()], [output])(np.ones(1))) == ([3], [15])


@pytest.mark.parametrize(
    "graph",
    [
        lambda x: pt.linalg.eigh(x)[0],
        lambda x: x[0][x[0].argmax()],
        lambda x: x.astype("int64"),
        lambda x: x + pm.Normal.dist(),
        lambda x: RNG.normal(size=(100_000, 3)) @ x,
    ],
)
def test_what_has_no_rule_or_is_too_large_is_refused(graph):
    x = pt.matrix(shape=(3, 3))
    with pytest.raises(Untraceable):
        trace([x], [(3, 3)], [graph(x)])
