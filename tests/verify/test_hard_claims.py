"""Right work that is hard to judge: the quick part of two benchmarks, and what they leave out."""

import re

import hard_claims
import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
import twins
from pytensor.compile.ops import wrap_py
from scipy import stats

import bayeszoo as bz


def identity(program, claim):
    return bz.verify(program, claim, checks="identity", random_seed=0)


@pytest.mark.parametrize(
    "name",
    [
        "logistic_success",
        "slow_tail_that_overflows",
        "wall_at_twelve_sds",
        "chance_that_rounds_to_one",
        "smoother_of_300",
        "lasso_weights",
        "probit_weights",
        "shifted_scale",
        "truncated_normals",
        "sum_of_coins",
    ],
)
def test_right_work_passes_and_its_slips_are_named(name):
    right, wrong = hard_claims.built(name)
    assert right(1)
    for words, check in wrong.items():
        verdict = check(1)
        assert not verdict
        assert verdict.status == "fail"
        assert re.search(words, str(verdict))


@pytest.mark.parametrize("name", ["SkewNormal", "CAR"])
def test_a_distribution_against_its_scipy_twin(name):
    (right,), wrong = twins.checks(name, twins.TWINS[name][0][0], [0])
    assert (right.status, wrong.status) == ("pass", "fail")


def test_rounding_in_a_covariance_is_inconclusive_and_a_slip_in_it_is_not(monkeypatch):
    # Deriving the right covariance of 40 entries would take ten seconds.
    monkeypatch.setattr("bayeszoo.inference.exact.corrections._MOST_SCALARS", 0)
    right, wrong = hard_claims.built("textbook_process")
    verdict = right(0)
    assert not verdict
    assert verdict.status == "inconclusive"
    assert "nearly singular" in str(verdict)
    assert wrong["f"](0).status == "fail"


def test_counts_with_a_fixed_total_are_tried_where_no_draw_goes():
    with pm.Model() as program:
        pm.Multinomial("k", 5, [1e-4, 1e-4, 1 - 2e-4])
    assert identity(program, {"k": stats.multinomial(5, [2e-4, 1e-4, 1 - 3e-4])}).status == "fail"


def test_the_steps_of_a_histogram_are_not_taken_for_rounding():
    with pm.Model() as program:
        pm.Beta("p", 2, 2)
    edges = np.linspace(0, 1, 2001)
    claim = stats.rv_histogram((np.diff(stats.beta(2, 2).cdf(edges)), edges))
    assert identity(program, {"p": claim}).status == "fail"


def test_an_error_inside_the_density_is_not_the_claims_fault():
    @wrap_py(itypes=[pt.dscalar], otypes=[pt.dscalar])
    def brittle(x):
        return np.zeros(1)[int(x > 1), ...]

    with pm.Model() as program:
        pm.Potential("brittle", brittle(pm.Normal("x")))
    verdict = identity(program, {"x": stats.norm()})
    assert verdict.status == "inconclusive"
    assert "IndexError" in str(verdict)


def test_a_long_vector_is_corrected_at_its_wrong_entry():
    with pm.Model(coords={"day": list("abcdefgh")}) as program:
        pm.Normal("x", dims="day")
    verdict = identity(program, {"x": stats.multivariate_normal(0.05 * np.eye(8)[7])})
    assert "0.05 for the mean of x[h], where the model implies 0; the rest agrees" in str(verdict)
    assert verdict.checks[0].details["variables"] == ["x"]


def test_a_deterministic_that_is_not_one_to_one_is_refused():
    with pm.Model() as program:
        x = pm.Uniform("x", -1, 3)
        pm.Deterministic("square", x**2)
        pm.Deterministic("pair", pt.stack([x, x]))
    with pytest.raises(bz.InputError, match=r"square is a Deterministic.*not one to one"):
        identity(program, {"square": stats.beta(0.5, 1, scale=9)})
    with pytest.raises(bz.InputError, match=r"pair is a Deterministic.*as many"):
        identity(program, {"pair": stats.norm([0, 0])})


@pytest.fixture(scope="module")
def walk():
    return {"x": np.random.default_rng(0).normal(size=(4, 500, 3)).cumsum(axis=-1)}


SDS = np.sqrt([1, 2, 3])
NORMAL = stats.make_distribution(stats.norm)()


@pytest.mark.parametrize(
    ("claimed", "status"),
    [
        ({"x": stats.norm(0, SDS)}, "pass"),
        ({"x": NORMAL * SDS}, "pass"),
        ({"x": NORMAL * SDS[::-1]}, "fail"),
        ({"x": stats.multivariate_normal(cov=np.diag(SDS**2))}, "fail"),
        ({"x[2]": stats.norm(0, SDS[2]), "x[0]": stats.norm()}, "pass"),
        ({"x[2]": stats.norm()}, "fail"),
    ],
)
def test_marginals_claim_only_what_they_say(walk, claimed, status):
    assert bz.verify_draws(walk, bz.Marginals(claimed)).status == status


def test_entries_that_are_left_out_are_listed(walk):
    verdict = bz.verify_draws(walk, bz.Marginals({"x[0]": stats.norm()}))
    assert "says nothing of them: 'x[1]', 'x[2]'" in str(verdict)


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        ({"x[0]": stats.norm()}, r"no distribution for 'x\[1\]'.*Marginals"),
        (bz.Marginals({"x[3]": stats.norm()}), r"Choose from 'x\[0\]'"),
        (bz.Marginals({"x[0]": stats.norm(), "x": stats.norm(0, SDS)}), "two distributions"),
        ({"x": stats.Normal}, "Call it with its parameters"),
    ],
)
def test_a_bad_entry_is_named(walk, claim, words):
    with pytest.raises(bz.InputError, match=words):
        bz.verify_draws(walk, claim)
