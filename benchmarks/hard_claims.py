"""False alarms of the identity and the conditional check, on right work that is hard to judge.

python benchmarks/hard_claims.py [SEEDS [NAME...]]

Each case builds a model, and returns a right check and wrong ones: functions from a seed to a
verdict. A wrong one comes with words that its verdict must hold.
"""

import sys
from collections import Counter
from functools import partial

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from measure import print_table
from scipy import stats

import bayeszoo as bz

RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 3))
Y = X @ [1.5, 0, -0.2] + RNG.normal(size=40)
CASES = {}


def case(kind):
    def register(function):
        CASES[function.__name__] = kind, function
        return function

    return register


def claim(entries):
    check = partial(bz.verify, pm.modelcontext(None), entries, checks="identity")
    return lambda seed: check(random_seed=seed)


def step(name, conditional):
    check = partial(bz.verify_conditional, pm.modelcontext(None), name, conditional)
    return lambda seed: check(random_seed=seed)


def built(name):
    with pm.Model():
        return CASES[name][1]()


@case("Far tails")
def logistic_success():
    pm.Bernoulli("y", logit_p=pm.Logistic("x", 0, 1), observed=1)
    return claim({"x": stats.genlogistic(2)}), {"For x": claim({"x": stats.genlogistic(2.01)})}


@case("Far tails")
def probit_failure():
    pm.Bernoulli("y", pm.math.invprobit(pm.Normal("x")), observed=0)
    return claim({"x": stats.skewnorm(-1)}), {"x": claim({"x": stats.skewnorm(-1.001)})}


@case("Far tails")
def slow_tail_that_overflows():
    pm.Potential("p", 0.1 * pt.log(pt.sigmoid(x := pm.Flat("x"))) + pt.log(pt.sigmoid(-x)))
    return claim({"x": stats.genlogistic(0.1)}), {"For x": claim({"x": stats.genlogistic(0.101)})}


@case("Far tails")
def wall_at_twelve_sds():
    pm.Potential("wall", pt.switch(abs(pm.Normal("x")) < 12, 0, -np.inf))
    return claim({"x": stats.truncnorm(-12, 12)}), {"too wide": claim({"x": stats.norm()})}


@case("Far tails")
def chance_that_rounds_to_one():
    pm.Bernoulli("z", logit_p=np.array([31.0, 40.0, 0.5]))
    chances = stats.logistic.cdf([31, 40, 0.5])
    wrong = np.where([True, False, False], 1 - 1e-9, chances)
    return claim({"z": stats.bernoulli(chances)}), {r"z\[0\]": claim({"z": stats.bernoulli(wrong)})}


@case("Errors inside the density")
def conditional_autoregression():
    links = np.eye(5, k=1) + np.eye(5, k=-1)
    pm.Normal("y", pm.CAR("x", np.zeros(5), links, 0.7, 2.0), 1, observed=Y[:5])

    def posterior(alpha):
        cov = np.linalg.inv(2 * (np.diag(links.sum(0)) - alpha * links) + np.eye(5))
        return claim({"x": stats.multivariate_normal(cov @ Y[:5], cov)})

    return posterior(0.7), {"x": posterior(0.69)}


def smoother(length):
    walk = pm.GaussianRandomWalk("x", sigma=0.5, init_dist=pm.Normal.dist(0, 0.5), shape=length)
    y = np.resize(Y, length)
    pm.Normal("y", walk, 1, observed=y)
    differences = np.eye(length) - np.eye(length, k=-1)
    cov = np.linalg.inv(4 * differences.T @ differences + np.eye(length))
    mean, off = cov @ y, 0.05 * (np.arange(length) == 17)
    wrong = claim({"x": stats.multivariate_normal(mean + off, cov)})
    return claim({"x": stats.multivariate_normal(mean, cov)}), {r"(most in|mean of) x\[17\]": wrong}


@case("Long vectors")
def smoother_of_30():
    return smoother(30)


@case("Long vectors")
def smoother_of_300():
    return smoother(300)


def lasso():
    tau2 = pm.Exponential("tau2", 0.5, shape=3)
    pm.Deterministic("precision", 1 / tau2)
    sigma2 = pm.InverseGamma("sigma2", 1, 1)
    beta = pm.Normal("beta", 0, pt.sqrt(sigma2 * tau2))
    pm.Normal("y", X @ beta, pt.sqrt(sigma2), observed=Y)


@case("Absurd test points")
def lasso_weights():
    def beta(point, power=1):
        cov = np.linalg.inv(X.T @ X + np.diag(point["tau2"] ** -power))
        return stats.multivariate_normal(cov @ X.T @ Y, point["sigma2"] * cov)

    lasso()
    return step("beta", beta), {"beta": step("beta", partial(beta, power=0.5))}


def probit():
    z = pm.Normal("z", X @ pm.Normal("beta", 0, 10, shape=3), 1)
    pm.Potential("signs", pt.switch(pt.all(pt.eq(z > 0, Y > 0)), 0, -np.inf))


@case("Absurd test points")
def probit_weights():
    def beta(point, prior_variance=100):
        cov = np.linalg.inv(X.T @ X + np.eye(3) / prior_variance)
        return stats.multivariate_normal(cov @ X.T @ point["z"], cov)

    probit()
    return step("beta", beta), {"beta": step("beta", partial(beta, prior_variance=10))}


@case("Absurd test points")
def probit_latents():
    def z(point, bound=lambda mean: -mean):
        mean = X @ point["beta"]
        low, high = np.where(Y > 0, bound(mean), -np.inf), np.where(Y > 0, np.inf, bound(mean))
        return stats.truncnorm(low, high, loc=mean)

    probit()
    one_entry = 0.2 * (np.arange(len(Y)) == np.argmax(Y > 0))
    return step("z", z), {
        r"claim's support is too (wide|narrow).* z\[": step("z", partial(z, bound=lambda m: 0 * m)),
        rf"too narrow.* z\[{one_entry.argmax()}\]": step(
            "z", partial(z, bound=lambda m: one_entry - m)
        ),
    }


def process(jitter, noise=0.1):
    x = np.linspace(0, 5, 40)
    prior = np.exp(-0.5 * np.subtract.outer(x, x) ** 2) + jitter * np.eye(40)
    gain = prior @ np.linalg.inv(prior + noise * np.eye(40))
    return x, prior, stats.multivariate_normal(gain @ Y, prior - gain @ prior)


@case("Rounding in a covariance")
def textbook_process():
    _, prior, posterior = process(1e-10)
    pm.Normal("y", pm.MvNormal("f", np.zeros(40), prior), 0.1**0.5, observed=Y)
    return claim({"f": posterior}), {"f": claim({"f": process(1e-10, noise=0.101)[2]})}


@case("Deterministics")
def latent_process():
    x, _, posterior = process(1e-6)
    f = pm.gp.Latent(cov_func=pm.gp.cov.ExpQuad(1, 1.0)).prior("f", x[:, None])
    pm.Normal("y", f, 0.1**0.5, observed=Y)
    return claim({"f": posterior}), {"f": claim({"f": process(1e-6, noise=0.101)[2]})}


@case("Deterministics")
def precision():
    pm.Deterministic("precision", 1 / (tau := pm.HalfFlat("tau")) ** 2)
    pm.Normal("y", 0, tau, observed=Y)
    right, wrong = (stats.gamma(shape, scale=2 / (Y @ Y)) for shape in (19.5, 21))
    return claim({"precision": right}), {r"implies Gamma\(shape 19.5": claim({"precision": wrong})}


@case("Deterministics")
def shifted_scale():
    pm.Deterministic("top", 5 + pm.HalfNormal("x"))
    return claim({"top": stats.halfnorm(5)}), {"too wide": claim({"top": stats.norm(5)})}


@case("Deterministics")
def lasso_precisions():
    def given(point, power=0.5):
        return stats.invgauss(point["sigma2"] ** power / abs(point["beta"]))

    lasso()
    return step("precision", given), {"precision": step("precision", partial(given, power=1))}


@case("SciPy's random variables")
def truncated_normals():
    pm.Normal("y", pm.HalfNormal("x", 1, shape=3), 1, observed=Y[:3])
    whole = stats.Normal(mu=Y[:3] / 2, sigma=0.5**0.5)
    return claim({"x": stats.truncate(whole, lb=0)}), {"too wide": claim({"x": whole})}


@case("SciPy's random variables")
def sum_of_coins():
    pm.Binomial("k", 4, np.array([0.3, 0.6]))
    chances = np.repeat([[0.3], [0.6]], 4, axis=1)
    wrong = claim({"k": stats.Binomial(n=4, p=[0.3, 0.61])})
    return claim({"k": stats.poisson_binom(chances)}), {r"k\[1\]": wrong}


if __name__ == "__main__":
    seeds, names = range(int(sys.argv[1]) if sys.argv[1:] else 1), sys.argv[2:] or CASES
    counts = {}
    for name in names:
        right, wrong = built(name)
        tally = counts.setdefault(CASES[name][0], Counter())
        for seed in seeds:
            tally[(verdict := right(seed)).status] += 1
            slips = [check(seed) for check in wrong.values()]
            tally.update(slips=len(slips), caught=sum(x.status == "fail" for x in slips))
            for odd in [verdict] * (not verdict) + [x for x in slips if x.status != "fail"]:
                print(name, seed, odd, file=sys.stderr)
    print_table(
        ["Kind", "Right: pass", "Inconclusive", "Fail", "Slips caught"],
        [
            (kind, n["pass"], n["inconclusive"], n["fail"], f"{n['caught']} of {n['slips']}")
            for kind, n in counts.items()
        ],
    )
