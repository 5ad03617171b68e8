"""False alarms of the identity: each PyMC distribution against its SciPy twin.

python benchmarks/twins.py [SEEDS [NAME...]]

Each is tried over a range of parameters, as a prior with no data. So is a wrong claim: the twin
at parameters that are 1% off, or one count off.
"""

import sys
from collections import Counter

import numpy as np
import pymc as pm
from measure import print_table
from scipy import special, stats

from bayeszoo.core.laws.claims import bind_claim
from bayeszoo.inference.checks.identity import check_identity
from bayeszoo.inference.explain import explained
from bayeszoo.inference.programs import as_program

PLACES = [(0.0, 1.0), (-40.0, 0.003), (2e4, 700.0)]
SHAPES = [0.15, 1.0, 3.5, 400.0]
SHARES = [0.001, 0.4, 0.98]
SCALE = np.array([[2.0, 0.6, 0.1], [0.6, 1.0, -0.3], [0.1, -0.3, 0.5]])
SHAPED = [(shape, *place) for shape, place in zip(SHAPES, [*PLACES, PLACES[0]], strict=True)]
SHAPE_AND_SCALE = [(shape, scale) for shape, _, scale in SHAPED]
TWO_SHAPES = [(0.15, 0.3), (1.0, 3.5), (400.0, 2.0), (900.0, 700.0)]
SCALES = [(scale,) for _, scale in PLACES]


def table(chances):
    return stats.rv_discrete(values=(range(len(chances)), chances))


def three(share):
    return np.array([share / 2, share / 2, 1 - share])


def new(family, **shapes):
    return stats.make_distribution(family)(**shapes)


# name: (the parameters to try, PyMC's arguments, the twin). The slip is in the first parameter.
TWINS = {
    "AsymmetricLaplace": (
        [(0.2, 0.0, 1.0), (1.5, -40.0, 0.003), (9.0, 2e4, 700.0)],
        lambda k, m, s: {"kappa": k, "mu": m, "b": 1 / s},
        stats.laplace_asymmetric,
    ),
    "Beta": (TWO_SHAPES, lambda a, b: {"alpha": a, "beta": b}, stats.beta),
    "Cauchy": (PLACES, lambda m, s: {"alpha": m, "beta": s}, stats.cauchy),
    "ChiSquared": ([(x,) for x in SHAPES], lambda df: {"nu": df}, stats.chi2),
    "ExGaussian": (
        [(0.06, 0.0, 1.0), (1.0, -40.0, 0.003), (30.0, 2e4, 700.0)],
        lambda k, m, s: {"mu": m, "sigma": s, "nu": k * s},
        stats.exponnorm,
    ),
    "Exponential": (SCALES, lambda s: {"lam": 1 / s}, lambda s: stats.expon(scale=s)),
    "Gamma": (
        SHAPE_AND_SCALE,
        lambda a, s: {"alpha": a, "beta": 1 / s},
        lambda a, s: stats.gamma(a, scale=s),
    ),
    "Gumbel": (PLACES, lambda m, s: {"mu": m, "beta": s}, stats.gumbel_r),
    "HalfCauchy": (SCALES, lambda s: {"beta": s}, lambda s: stats.halfcauchy(scale=s)),
    "HalfNormal": (SCALES, lambda s: {"sigma": s}, lambda s: stats.halfnorm(scale=s)),
    "HalfStudentT": (
        [(1.0, 1.0), (3.5, 0.003), (40.0, 700.0)],
        lambda df, s: {"nu": df, "sigma": s},
        lambda df, s: stats.abs(new(stats.t, df=df) * s),
    ),
    "InverseGamma": (
        SHAPE_AND_SCALE,
        lambda a, s: {"alpha": a, "beta": s},
        lambda a, s: stats.invgamma(a, scale=s),
    ),
    "Kumaraswamy": (
        [(0.3, 0.5), (2.0, 5.0), (40.0, 3.0)],
        lambda a, b: {"a": a, "b": b},
        lambda a, b: stats.exp(stats.log(new(stats.beta, a=1, b=b)) / a),
    ),
    "Laplace": (PLACES, lambda m, s: {"mu": m, "b": s}, stats.laplace),
    "LogNormal": (
        [(0.01, 0.0), (1.0, -9.0), (6.0, 3.0)],
        lambda s, m: {"mu": m, "sigma": s},
        lambda s, m: stats.lognorm(s, scale=np.exp(m)),
    ),
    "Logistic": (PLACES, lambda m, s: {"mu": m, "s": s}, stats.logistic),
    "LogitNormal": (
        [(0.05, 0.0), (1.0, -5.0), (3.0, 2.0)],
        lambda s, m: {"mu": m, "sigma": s},
        lambda s, m: stats.johnsonsb(-m / s, 1 / s),
    ),
    "Moyal": (PLACES, lambda m, s: {"mu": m, "sigma": s}, stats.moyal),
    "Normal": (PLACES, lambda m, s: {"mu": m, "sigma": s}, stats.norm),
    "NormalMixture": (
        [(share, 0.5 / share) for share in (0.01, 0.4)],
        lambda w, m: {"w": [w, 1 - w], "mu": [m, 0], "sigma": [0.5, 1]},
        lambda w, m: stats.Mixture(
            [stats.Normal(mu=m, sigma=0.5), stats.Normal()], weights=[w, 1 - w]
        ),
    ),
    "Pareto": (
        SHAPE_AND_SCALE,
        lambda a, s: {"alpha": a, "m": s},
        lambda a, s: stats.pareto(a, scale=s),
    ),
    "Rice": (
        [(0.15, 1.0), (3.5, 0.003), (50.0, 700.0)],
        lambda b, s: {"nu": b * s, "sigma": s},
        lambda b, s: stats.rice(b, scale=s),
    ),
    "SkewNormal": (
        [(-1.0, 0.0, 1.0), (0.3, 0.0, 1.0), (4.0, -40.0, 0.003), (-60.0, 2e4, 700.0)],
        lambda a, m, s: {"alpha": a, "mu": m, "sigma": s},
        stats.skewnorm,
    ),
    "SkewStudentT": (
        [(0.5, 0.7, 0.0, 1.0), (3.0, 9.0, -40.0, 0.003), (80.0, 2.0, 2e4, 700.0)],
        lambda a, b, m, s: {"a": a, "b": b, "mu": m, "sigma": s},
        stats.jf_skew_t,
    ),
    "StudentT": (SHAPED, lambda df, m, s: {"nu": df, "mu": m, "sigma": s}, stats.t),
    "Triangular": (
        [(share, *place) for share, place in zip((0.05, 0.4, 0.98), PLACES, strict=True)],
        lambda c, m, s: {"lower": m, "c": m + c * s, "upper": m + s},
        stats.triang,
    ),
    "TruncatedNormal": (
        [(-1.0, 2.0, 0.0, 1.0), (6.0, np.inf, -40.0, 0.003), (-30.0, -29.0, 2e4, 700.0)],
        lambda a, b, m, s: {"mu": m, "sigma": s, "lower": m + a * s, "upper": m + b * s},
        stats.truncnorm,
    ),
    "Truncated": (
        [(2.0, 1.0, 4.0), (30.0, 0.5, 9.0)],
        lambda a, low, high: {"dist": pm.Gamma.dist(a, 1), "lower": low, "upper": high},
        lambda a, low, high: stats.truncate(new(stats.gamma, a=a), low, high),
    ),
    "Uniform": (PLACES, lambda m, s: {"lower": m, "upper": m + s}, stats.uniform),
    "VonMises": (
        [(0.15, 0.0), (3.5, 3.0), (900.0, -1.0)],
        lambda k, m: {"mu": m, "kappa": k},
        stats.vonmises,
    ),
    "Wald": (
        [(0.02, 1.0), (1.0, 0.003), (40.0, 700.0)],
        lambda m, s: {"mu": m * s, "lam": s},
        lambda m, s: stats.invgauss(m, scale=s),
    ),
    "Weibull": (
        SHAPE_AND_SCALE,
        lambda a, s: {"alpha": a, "beta": s},
        lambda a, s: stats.weibull_min(a, scale=s),
    ),
    "Bernoulli": ([(p,) for p in SHARES], lambda p: {"p": p}, stats.bernoulli),
    "BetaBinomial": (
        [(5, 0.15, 0.3), (60, 3.5, 1.0), (5000, 400.0, 900.0)],
        lambda n, a, b: {"n": n, "alpha": a, "beta": b},
        stats.betabinom,
    ),
    "Binomial": (
        [(7, 0.001), (90, 0.4), (10**6, 0.98)],
        lambda n, p: {"n": n, "p": p},
        stats.binom,
    ),
    "Categorical": ([(p,) for p in SHARES], lambda p: {"p": three(p)}, lambda p: table(three(p))),
    "DiscreteUniform": (
        [(0, 1), (-7, 30), (1000, 90_000)],
        lambda low, high: {"lower": low, "upper": high},
        lambda low, high: stats.randint(low, high + 1),
    ),
    "DiscreteWeibull": (
        [(p,) for p in SHARES],
        lambda p: {"q": 1 - p, "beta": 1.0},
        lambda p: stats.geom(p, loc=-1),
    ),
    "Geometric": ([(p,) for p in SHARES], lambda p: {"p": p}, stats.geom),
    "HyperGeometric": (
        [(10, 4, 8), (500, 60, 200), (10**5, 900, 3000)],
        lambda total, good, n: {"N": total, "k": good, "n": n},
        stats.hypergeom,
    ),
    "NegativeBinomial": (
        [(0.15, 0.001), (3.5, 0.4), (400.0, 0.98)],
        lambda n, p: {"n": n, "p": p},
        stats.nbinom,
    ),
    "OrderedLogistic": (
        [(0.5,), (-12.0,), (33.0,)],
        lambda eta: {"eta": eta, "cutpoints": [-1.0, 2.0], "compute_p": False},
        lambda eta: table(np.diff([0, *special.expit(np.array([-1, 2]) - eta), 1])),
    ),
    "OrderedProbit": (
        [(0.5,), (-5.0,), (7.5,)],
        lambda eta: {"eta": eta, "cutpoints": [-1.0, 2.0], "compute_p": False},
        lambda eta: table(np.diff([0, *special.ndtr(np.array([-1, 2]) - eta), 1])),
    ),
    "Poisson": ([(0.001,), (3.5,), (4e6,)], lambda rate: {"mu": rate}, stats.poisson),
    "CAR": (
        [(0.3, 2.0), (0.98, 0.003)],
        lambda a, t: {"mu": np.zeros(3), "W": 1 - np.eye(3), "alpha": a, "tau": t},
        lambda a, t: stats.multivariate_normal(cov=np.linalg.inv(t * ((2 + a) * np.eye(3) - a))),
    ),
    "Dirichlet": (
        [(x,) for x in SHAPES],
        lambda a: {"a": a * np.arange(1, 4)},
        lambda a: stats.dirichlet(a * np.arange(1, 4)),
    ),
    "GaussianRandomWalk": (
        SCALES,
        lambda s: {"sigma": s, "init_dist": pm.Normal.dist(0, s), "steps": 3},
        lambda s: stats.multivariate_normal(cov=s**2 * np.tri(4) @ np.tri(4).T),
    ),
    "KroneckerNormal": (
        SCALES,
        lambda s: {"mu": np.zeros(6), "covs": [s * SCALE, SCALE[:2, :2]]},
        lambda s: stats.multivariate_normal(cov=np.kron(s * SCALE, SCALE[:2, :2])),
    ),
    "MatrixNormal": (
        SCALES,
        lambda s: {"mu": np.ones((3, 2)), "rowcov": s * SCALE, "colcov": SCALE[:2, :2]},
        lambda s: stats.matrix_normal(np.ones((3, 2)), s * SCALE, SCALE[:2, :2]),
    ),
    "Multinomial": (
        [(0.001, 5), (0.4, 60), (0.98, 9000)],
        lambda p, n: {"n": n, "p": three(p)},
        lambda p, n: stats.multinomial(n, three(p)),
    ),
    "MvNormal": (
        PLACES,
        lambda m, s: {"mu": np.full(3, m), "cov": s**2 * SCALE},
        lambda m, s: stats.multivariate_normal(np.full(3, m), s**2 * SCALE),
    ),
    "MvStudentT": (
        SHAPED[1:],
        lambda df, m, s: {"nu": df, "mu": np.full(3, m), "scale": s**2 * SCALE},
        lambda df, m, s: stats.multivariate_t(np.full(3, m), s**2 * SCALE, df),
    ),
    "Wishart": (
        [(3, 1.0), (8, 0.003), (400, 700.0)],
        lambda df, s: {"nu": df, "V": s * SCALE},
        lambda df, s: stats.wishart(df, s * SCALE),
    ),
}


def checks(name, parameters, seeds):
    """Of the twin at each seed, and of the wrong claim at the first."""
    _, arguments, twin = TWINS[name]
    with pm.Model() as program:
        getattr(pm, name)("x", **arguments(*parameters))
    first, *rest = parameters
    slipped = first + 1 if isinstance(first, int) else first * 1.01 or 0.01
    claims = [(twin(*parameters), seed) for seed in seeds] + [(twin(slipped, *rest), seeds[0])]
    density, found = as_program(program), []
    for claimed, seed in claims:
        claim = bind_claim({"x": claimed}, density.variables, "the model")
        found.append(explained(check_identity(density, claim, None, np.random.default_rng(seed))))
    return found[:-1], found[-1]


if __name__ == "__main__":
    seeds, names = range(int(sys.argv[1]) if sys.argv[1:] else 2), sys.argv[2:] or TWINS
    right, wrong = Counter(), Counter()
    for name in names:
        for parameters in TWINS[name][0]:
            twins, slip = checks(name, parameters, seeds)
            right.update(check.status for check in twins)
            wrong[slip.status] += 1
            for odd in [x for x in twins if x.status != "pass"] + [slip] * (slip.status != "fail"):
                print(name, parameters, "slip" if odd is slip else "twin", odd.message, flush=True)
    print(f"{len(names)} distributions")
    print_table(
        ["Claim", "Runs", "Pass", "Inconclusive", "Fail"],
        [
            (claim, counts.total(), counts["pass"], counts["inconclusive"], counts["fail"])
            for claim, counts in (("The twin", right), ("A parameter 1% off", wrong))
        ],
    )
