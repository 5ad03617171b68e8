"""Two programs that should have one density."""

import math

import numpy as np
import pymc as pm
import pytest

import bayeszoo as bz

rng = np.random.default_rng(0)
X = rng.normal(size=(200, 4))
Y = X @ [1, 0, -2, 0.5] + rng.normal(size=200)
SUPPORTS = {"sigma": "positive"}


def port(dtype=float, more=lambda point: 0, sds=(5, 5, 5, 5), supports=SUPPORTS):
    x, y, sds = (np.asarray(each, dtype) for each in (X, Y, sds))

    def logp(point):
        w, sigma = np.asarray(point["w"], dtype), dtype(point["sigma"])
        fit = -len(y) * np.log(sigma) - ((y - x @ w) ** 2).sum() / (2 * sigma**2)
        return fit - ((w / sds) ** 2).sum() / 2 - sigma + more(point)

    return bz.LogDensity(logp, supports, shapes={"w": 4})


@pytest.fixture(scope="module")
def original():
    with pm.Model() as program:
        pm.Normal("y", X @ pm.Normal("w", 0, 5, shape=4), pm.Exponential("sigma", 1), observed=Y)
    return program


def test_a_right_port_passes_in_either_precision(original):
    double, single = bz.verify(original, port()), bz.verify(port(np.float32), original)
    double.raise_for_status()
    single.raise_for_status()
    assert "float32" not in str(double)
    assert "The first keeps about seven digits" in str(single)


@pytest.mark.parametrize("dtype", [float, np.float32])
@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (
            {"more": lambda point: np.log(point["sigma"])},
            "lies in sigma. The second has log(sigma)",
        ),
        ({"sds": (5, 5, 4, 5)}, "lies in w (most in w[2])."),
        ({"supports": {"sigma": (0, 100)}}, "the first program allows sigma = "),
    ],
)
def test_a_slip_is_located(dtype, slip, words):
    verdict = bz.verify(port(), port(dtype, **slip))
    assert verdict.status == "fail"
    assert words in str(verdict), verdict.random_seed


def test_a_tiny_slip_fails_in_double_precision():
    assert bz.verify(port(), port(more=lambda point: 1e-5 * point["sigma"])).status == "fail"


def test_a_port_that_raises_does_not_pass():
    verdict = bz.verify(port(), port(more=lambda point: 0 * math.sqrt(point["w"][1])))
    assert verdict.status == "inconclusive"
    assert "ValueError" in str(verdict)


def test_lost_digits_in_a_tail_are_no_difference():
    with pm.Model() as first:
        pm.Bernoulli("y", pm.math.invprobit(pm.Normal("x")), observed=0)
    with pm.Model() as second:
        pm.Bernoulli("y", pm.math.invprobit(-pm.Normal("x")), observed=1)
    bz.verify(first, second).raise_for_status()


def test_unknowns_that_differ_are_named(original):
    def rewrite(name="sigma", size=4, family=pm.Exponential):
        with pm.Model() as program:
            pm.Normal("w", shape=size)
            family(name, 1)
        return program

    for other, words in [
        (rewrite(name="sd"), "only the first has 'sigma', and only the second has 'sd'"),
        (rewrite(size=3), r"w has shape \(4,\) in the first program, but \(3,\)"),
        (rewrite(family=pm.Poisson), "sigma is discrete in the second"),
    ]:
        with pytest.raises(bz.InputError, match=words):
            bz.verify(original, other)
    with pytest.raises(bz.InputError, match="two programs"):
        bz.verify(original, port(), draws=100)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_an_order_is_part_of_the_support():
    def means(**options):
        with pm.Model() as program:
            pm.Normal("x", shape=4, initval=np.arange(4.0), **options)
        return program

    ordered = means(transform=pm.distributions.transforms.ordered)
    assert "the second program allows x = " in str(bz.verify(ordered, means()))
