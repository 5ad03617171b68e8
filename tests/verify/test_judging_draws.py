"""verify_draws on chains whose distribution is known: right ones, wrong ones and broken ones."""

from functools import partial

import numpy as np
import pytest
from scipy import signal, special, stats

import bayeszoo as bz
from bayeszoo.core.laws.claims import bind_claim
from bayeszoo.core.variables import Variable

SHAPE = (4, 1000)
NORMAL = {"x": stats.norm()}
CORRELATED = np.array([[1, 0.5], [0.5, 1]])

# So strict that no seed accuses right draws.
judge = partial(bz.verify_draws, false_alarm_rate=1e-7)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def autoregressive(rng, rho, shape=SHAPE):
    noise = rng.normal(size=shape)
    noise[:, 1:] *= np.sqrt(1 - rho**2)
    return signal.lfilter([1], [1, -rho], noise, axis=1)


@pytest.mark.parametrize("rho", [-0.5, 0, 0.9])
@pytest.mark.parametrize(
    "claim",
    [stats.lognorm(2), stats.cauchy(), stats.poisson(3), stats.bernoulli(0.02)],
    ids=lambda claim: claim.dist.name,
)
def test_right_draws_pass(rng, claim, rho):
    draws = claim.ppf(special.ndtr(autoregressive(rng, rho, (4, 20_000 if rho > 0 else 1000))))
    judge({"x": draws}, {"x": claim}).raise_for_status()


@pytest.mark.parametrize(
    "claim",
    [
        stats.dirichlet([0.05, 1, 20]),
        stats.invwishart(5, CORRELATED),
        stats.multivariate_t([0, 1e6], CORRELATED, df=3),
        stats.multinomial(10, [0.2, 0.3, 0.5]),
        stats.matrix_normal(np.zeros((2, 3)), CORRELATED),
    ],
    ids=lambda claim: type(claim).__name__,
)
def test_right_joint_draws_pass_in_single_precision_too(rng, claim):
    draws = claim.rvs(size=4000, random_state=rng)
    draws = draws.reshape(*SHAPE, *draws.shape[1:]).astype(np.float32)
    judge({"x": draws}, {"x": claim}).raise_for_status()


@pytest.mark.parametrize("rho", [0, 0.9, 0.98])
def test_false_alarms_stay_within_the_stated_rate(rng, rho):
    verdicts = [
        bz.verify_draws({"x": autoregressive(rng, rho)}, NORMAL, false_alarm_rate=0.1)
        for _ in range(100)
    ]
    failed = sum(verdict.status == "fail" for verdict in verdicts)
    assert failed <= stats.binom.isf(1e-4, 100, 0.1)


def test_the_stated_shift_is_the_one_that_is_caught_nineteen_times_in_twenty(rng):
    shift = bz.verify_draws({"x": autoregressive(rng, 0.5)}, NORMAL).detectable_shift

    def caught(size):
        runs = [{"x": autoregressive(rng, 0.5) + size} for _ in range(60)]
        return sum(bz.verify_draws(draws, NORMAL).status == "fail" for draws in runs)

    assert caught(shift) >= 48
    assert caught(shift / 2) <= 36


@pytest.mark.parametrize(
    ("sampled", "words"),
    [
        (stats.norm(0.15), "mean of x"),
        (stats.norm(0, 1.12), "sd of x"),
        (stats.t(4, scale=0.5**0.5), "x"),
        (stats.uniform(-(3**0.5), 12**0.5), "x"),
        (stats.truncnorm(-2, 2, scale=1.1), "x"),
    ],
)
def test_a_wrong_marginal_fails(rng, sampled, words):
    verdict = bz.verify_draws({"x": sampled.rvs(SHAPE, random_state=rng)}, NORMAL)
    assert verdict.status == "fail"
    assert words in verdict.checks[0].message


def test_a_lost_correlation_fails_unless_only_marginals_are_claimed(rng):
    draws = {"x": rng.normal(size=(*SHAPE, 2))}
    verdict = judge(draws, {"x": stats.multivariate_normal(cov=CORRELATED)})
    assert verdict.status == "fail"
    assert "dependence does not" in str(verdict)

    same = {"a": draws["x"][..., 0], "b": draws["x"][..., 0], "c": draws["x"][..., 1]}
    claim = {"a": stats.norm(), "b": stats.norm()}
    assert judge(same, claim).status == "fail"
    verdict = judge(same, bz.Marginals(claim))
    assert verdict.status == "pass"
    assert "says nothing of them: 'c'" in str(verdict)
    assert "dependence is unchecked" in str(verdict)


def test_a_ridge_of_the_wrong_width_fails(rng):
    draws = rng.multivariate_normal([0, 0], [[1, 0.99], [0.99, 1]], SHAPE)
    claim = stats.multivariate_normal(cov=[[1, 0.999], [0.999, 1]])
    assert judge({"x": draws}, {"x": claim}).status == "fail"


def test_a_spread_that_ignores_its_variance_fails(rng):
    claim = {"v": stats.invgamma(3), "x": lambda v: stats.norm(0, v**0.5)}
    v = claim["v"].rvs(SHAPE, random_state=rng)
    x = rng.normal(0, v**0.5)
    judge({"v": v, "x": x}, claim).raise_for_status()
    assert judge({"v": v, "x": x[::-1]}, claim).status == "fail"


def test_a_function_that_mistakes_many_points_for_one_is_called_point_by_point(rng):
    claim = {"a": stats.norm(), "b": lambda a: stats.norm(np.mean(a))}
    drawn = bind_claim(claim, {name: Variable(name) for name in claim}, "the draws").draw(300, rng)
    assert np.corrcoef(drawn["a"], drawn["b"])[0, 1] > 0.5


@pytest.mark.parametrize("rho", [0, 0.9])
def test_a_curved_dependence_is_judged_by_its_conditional(rng, rho):
    claim = {"x": stats.norm(), "y": lambda x: stats.norm(x**3, 0.01)}
    x, noise = (autoregressive(rng, rho, (4, 10_000)) for _ in range(2))
    judge({"x": x, "y": x**3 + 0.01 * noise}, claim).raise_for_status()
    verdict = judge({"x": x, "y": x**3 + 0.012 * noise}, claim)
    assert verdict.status == "fail"
    assert "standardised by its conditional" in str(verdict)


def test_one_wild_draw_fails(rng):
    draws = rng.normal(size=SHAPE)
    draws[1, 500] = 1000
    with pytest.raises(AssertionError, match="1000 in chain 1, draw 500"):
        judge({"x": draws}, NORMAL).raise_for_status()


def test_one_shifted_entry_of_many_is_named_first(rng):
    draws = rng.normal(size=(*SHAPE, 30))
    draws[..., 17] += 0.2
    (check,) = judge({"x": draws}, {"x": stats.norm(np.zeros(30))}).checks
    assert check.status == "fail"
    assert check.table.index[0] == "x[17]"


def test_disagreement_fails_however_poorly_the_chains_mix(rng):
    slow = autoregressive(rng, 0.98)
    verdict = judge({"x": slow}, NORMAL)
    assert verdict.status == "inconclusive"
    assert "too few effective draws of x" in str(verdict)
    assert judge({"x": slow + 5}, NORMAL).status == "fail"


@pytest.mark.parametrize("length", [1, 5, 50])
def test_too_few_draws_never_pass(rng, length):
    verdict = judge({"x": rng.normal(size=(4, length))}, NORMAL)
    assert verdict.status == "inconclusive"
    assert "too few" in str(verdict).lower()


def test_a_divergence_never_passes(rng):
    diverging = np.arange(4000).reshape(SHAPE) == 7
    verdict = judge({"x": rng.normal(size=SHAPE), "diverging": diverging}, NORMAL)
    assert verdict.status == "inconclusive"
    assert "divergence" in str(verdict)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda x: np.vstack([x[:3], np.full(1000, 0.1)]), "Chain 3 is stuck"),
        (lambda x: np.vstack([x[:3], 0.05 * x[3]]), "stuck|sd of x"),
        (lambda x: np.full(SHAPE, 0.3), "reseeded"),
        (lambda x: x[[0, 1, 2, 1]], "Chains 1 and 3 are copies"),
        (lambda x: np.tile(x[:, :500], 2), "copies of earlier"),
    ],
)
def test_broken_chains_fail(rng, spoil, words):
    verdict = judge({"x": spoil(rng.normal(size=SHAPE))}, NORMAL)
    assert verdict.status == "fail"
    with pytest.raises(AssertionError, match=words):
        verdict.raise_for_status()


def test_one_draw_outside_the_support_fails(rng):
    draws = rng.exponential(size=SHAPE)
    draws[2, 5] = -1e-3
    assert "chain 2, draw 5" in str(judge({"x": draws}, {"x": stats.expon()}))


@pytest.mark.parametrize(
    ("chance", "status"),
    [
        (1, "pass"),
        (1 - 1e-5, "pass"),
        (0.99, "inconclusive"),
        (0.9, "fail"),
        (0.4, "fail"),
        (0, "fail"),
    ],
)
def test_a_constant_chain_is_judged_under_the_exact_variance(chance, status):
    claim = stats.rv_discrete(values=([0, 1, 2], [0, 1 - chance, chance]))
    assert judge({"h": np.full(SHAPE, 2)}, {"h": claim}).status == status


def test_chains_stuck_in_the_right_proportions_fail():
    draws = np.repeat([[0], [1], [1], [1]], 1000, axis=1)
    assert "Chain 0 is stuck" in str(judge({"h": draws}, {"h": stats.bernoulli(0.75)}))


def test_one_stuck_discrete_chain_fails(rng):
    draws = rng.binomial(1, 0.7, SHAPE)
    draws[1] = 1
    assert "Chain 1 is stuck" in str(judge({"h": draws}, {"h": stats.bernoulli(0.7)}))


def test_a_slow_chain_that_misses_a_rare_state_is_not_called_stuck(rng):
    claim = stats.bernoulli(0.01)
    for _ in range(60):
        draws = autoregressive(rng, 0.98) < stats.norm.ppf(0.01)
        verdict = bz.verify_draws({"h": draws}, {"h": claim})
        assert "stuck" not in str(verdict)


def test_the_same_draws_get_the_same_verdict(rng):
    draws, claim = {"n": rng.poisson(3, SHAPE)}, {"n": stats.poisson(3)}
    assert judge(draws, claim).to_dict() == judge(draws, claim).to_dict()
