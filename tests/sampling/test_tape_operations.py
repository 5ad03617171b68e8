"""Every operation that the tape has a rule for, against PyTensor, at awkward values too."""

from functools import cache
from itertools import product

import numpy as np
import pymc as pm
import pymc.dims as pmd
import pytensor
import pytensor.tensor as pt
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pytensor.graph.traversal import toposort
from scipy import special, stats

import bayeszoo as bz
from bayeszoo.inference.programs.pymc.interpreter import PLAIN_PYTHON, without_c_compiler
from bayeszoo.inference.programs.tape import Untraceable, elementwise, trace

AWKWARD = [0, 1, -1, 2, -2, 0.5, -2.5, 1e-20, -1e-20, 30, -40, 800, -800, np.inf, -np.inf, np.nan]
ONE_OPERAND = "identity neg abs sqr reciprocal isnan isinf sign sqrt exp expm1 log log1p softplus"
ONE_OPERAND += " sigmoid tanh erf erfc erfcx gammaln log1mexp"
TWO_OPERANDS = "add sub mul true_div pow maximum minimum lt le gt ge eq neq second"
SCALAR = (
    {name: (getattr(pt, name), 1) for name in ONE_OPERAND.split()}
    | {name: (getattr(pt, name), 2) for name in TWO_OPERANDS.split()}
    | {"clip": (pt.clip, 3), "switch": (pt.switch, 3)}
    | {"logic": (lambda x, y: ((x > 0) & (y > 0) | ~(x < y)).astype("float64"), 2)}
)
SPARSE = np.array([[0.0, 1, 0], [2, 0, 0], [0, 0, 0]])
ARRAY = {
    "sum": lambda x: x.sum(0),
    "prod": lambda x: x.prod(1),
    "max": lambda x: x.max(0) - x.min(1),
    "all and any": lambda x: x.all(0) & ~x.any(1),
    "running": lambda x: x.cumsum(0) + pt.cumprod(x, 1),
    "sparse product": lambda x: (SPARSE[..., None] * pt.log(x)).sum(1),
    "scattered": lambda x: x[[0, 0, 2]].inc(pt.sqrt(x))[[1, 1]].set(x[:2]),
}
MATRIX = {
    "product": lambda x: SPARSE @ pt.log(x + 3.5),
    "cholesky": pt.linalg.cholesky,
    "upper cholesky": lambda x: pt.linalg.cholesky(x, lower=False),
    "definite solve": lambda x: pt.linalg.solve(x, SPARSE, assume_a="pos"),
    "lower definite solve": lambda x: pt.linalg.solve(x, SPARSE, assume_a="pos", lower=True),
    "determinant": lambda x: pt.linalg.det(x) + pt.linalg.det(x[:, 0].set(0)),
    "inverse": pt.linalg.inv,
}


def both(graph, shapes):
    """The tape and PyTensor, as functions of the same arrays."""
    inputs = [pt.tensor(shape=shape) for shape in shapes]
    output = graph(*inputs)
    tape = trace(inputs, shapes, [output])
    with without_c_compiler():
        function = pytensor.function(inputs, output, mode=PLAIN_PYTHON, on_unused_input="ignore")
    return lambda *values: tape(np.ravel(values))[0], np.errstate(all="ignore")(function)


@cache
def scalar_pair(name):
    graph, operands = SCALAR[name]
    return both(graph, [(len(AWKWARD) ** operands,)] * operands)


@cache
def array_pair(name):
    return both((ARRAY | MATRIX)[name], [(3, 3)])


def assert_same(pair, *values, atol=1e-300):
    ours, theirs = (np.asarray(each(*values), dtype=float) for each in pair)
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=atol)


def test_no_rule_goes_untested():
    x = pt.vector()
    nodes = toposort([graph(*[x] * operands) for graph, operands in SCALAR.values()])
    rules = {*elementwise.ASSOCIATIVE, *elementwise._DIRECT, *elementwise._COMPOSED}
    assert rules <= {type(getattr(node.op, "scalar_op", None)) for node in nodes}


@pytest.mark.parametrize("name", SCALAR)
def test_every_combination_of_awkward_operands(name):
    values = np.array(list(product(AWKWARD, repeat=SCALAR[name][1]))).T
    if name == "gammaln":  # At -inf, PyTensor's Python and compiled forms differ in sign.
        values[values == -np.inf] = -1e300
    assert_same(scalar_pair(name), *values)


@pytest.mark.parametrize("name", SCALAR)
@settings(max_examples=10)
@given(seed=st.integers(0), power=st.integers(-8, 3))
def test_operands_of_any_size(name, seed, power):
    operands = SCALAR[name][1]
    values = np.random.default_rng(seed).normal(size=(operands, len(AWKWARD) ** operands))
    assert_same(scalar_pair(name), *values * 10.0**power)


@pytest.mark.parametrize("name", [name for name in SCALAR if SCALAR[name][1] == 2])
def test_constants_beside_a_computed_operand(name):
    """The recorder takes short cuts at 0 and 1, which must hold for NaN and infinity too."""
    graph, constants = SCALAR[name][0], np.array(AWKWARD)[:, np.newaxis]

    def either_side(x):
        return pt.stack([graph(constants, pt.log(x)), graph(pt.log(x), constants)])

    assert_same(both(either_side, [(5,)]), np.array([-1, 0, 0.5, 1, 3]))


@pytest.mark.parametrize("name", SCALAR)
def test_slopes(name):
    graph, operands = SCALAR[name]
    x = pt.vector(shape=(operands,))
    tape = trace([x], [(operands,)], [graph(*(x[at] for at in range(operands)))])
    checked = 0
    for point in np.random.default_rng(0).normal(0, 2, (20, operands)):
        value, slopes = tape.value_and_gradient(point)
        steps = 1e-7 * np.eye(operands)
        expected = [(tape(point + each)[0] - tape(point - each)[0]) / 2e-7 for each in steps]
        if np.isfinite(value):
            np.testing.assert_allclose(slopes, expected, rtol=1e-5, atol=1e-7)
            checked += 1
    assert checked > 3


@pytest.mark.parametrize("name", ARRAY)
@settings(max_examples=25)
@given(values=arrays(float, (3, 3), elements=st.sampled_from([-2, -1, 0, 0.5, 1, 3])))
def test_reductions_and_indexing(name, values):
    assert_same(array_pair(name), values, atol=1e-12)


@pytest.mark.parametrize("name", MATRIX)
@settings(max_examples=25)
@given(seed=st.integers(0), diagonal=st.sampled_from([0, 2, 5]))
def test_matrices_that_may_be_indefinite_or_asymmetric(name, seed, diagonal):
    values = np.random.default_rng(seed).normal(size=(3, 3)) + diagonal * np.eye(3)
    assert_same(array_pair(name), values, atol=1e-10)


@given(st.floats(-50, 0).filter(lambda x: 1e-3 < x % 1 < 0.999))
def test_the_slope_of_log_gamma_below_zero(value):
    x = pt.scalar()
    _, (slope,) = trace([x], [()], [pt.gammaln(x)]).value_and_gradient(np.array([value]))
    assert slope == pytest.approx(special.digamma(value), rel=1e-9, abs=1e-9)


def test_short_integers_that_wrap_around_are_left_to_pytensor():
    x = pt.scalar()
    with pytest.raises(Untraceable, match="int8"):
        trace([x], [()], [np.int8(100) * (x > 0) + np.int8(100) * (x > 1)])


def test_deterministics_are_right_in_every_draw():
    with pm.Model() as program:
        x, low = pm.Normal("x"), pm.Normal("low")
        pm.Deterministic("clipped", pt.clip(x, low, 1.2))
        pm.Deterministic("voided", np.array([0, 1]) * pt.log(x + 1.5))
    draws = bz.sample(program, 300, tune=100, chains=1, random_seed=0)["posterior"]
    x, low = draws["x"].to_numpy(), draws["low"].to_numpy()
    np.testing.assert_array_equal(draws["clipped"], np.where(x < low, low, np.minimum(x, 1.2)))
    np.testing.assert_array_equal(np.isnan(draws["voided"][..., 0]), x < -1.5)


def test_a_sum_of_forty_terms():
    with pm.Model() as program:
        x = pm.Normal("x")
        pm.Normal("y", pt.add(*(x / 40 for _ in range(40))), observed=1.0)
    assert bz.verify(program, {"x": stats.norm(0.5, 0.5**0.5)}, random_seed=0).status == "pass"


def test_forty_terms_beside_a_discrete_variable():
    with pm.Model() as program:
        z = pm.Bernoulli("z", pt.sigmoid(sum(pm.Data(f"d{at}", 0.01) for at in range(40))))
        for at in range(40):
            pm.Potential(f"tilt{at}", -0.001 * at * z)
    claim = {"z": stats.bernoulli(special.expit(0.4 - 0.78))}
    assert bz.verify(program, claim, random_seed=0).status == "pass"


def test_a_model_with_named_dimensions():
    with pm.Model(coords={"g": ["a", "b", "c"], "row": [0, 1]}) as program:
        x = pmd.Normal("x", 0, 1, dims="g")
        s = pmd.Gamma("s", 3, 1)
        pmd.Deterministic("twice", 2 * x * s)
        pmd.Potential("tilt", -s)
        data = pmd.as_xtensor(np.arange(6.0).reshape(2, 3), dims=("row", "g"))
        pmd.Normal("y", x, 1, observed=data, dims=("row", "g"))
    claim = {"x": stats.norm([1, 5 / 3, 7 / 3], 3**-0.5), "s": stats.gamma(3, scale=0.5)}
    verdict = bz.verify(program, claim, random_seed=0)
    assert verdict.status == "pass"
    draws = verdict.draws["posterior"]
    np.testing.assert_allclose(draws["twice"], 2 * draws["x"] * draws["s"])
    assert bz.verify(program, claim | {"s": stats.gamma(3)}, checks="identity").status == "fail"
