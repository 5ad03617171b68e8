"""Textbook models, each written in two ways, with the conjugate conditionals that books give them.

The first way uses plain arrays and shapes. The second uses named data, dims, or other algebra.
"""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

MODELS = {}
N, G, IG, B, D, C = "Normal", "Gamma", "InverseGamma", "Beta", "Dirichlet", "Categorical"
MVN, TN = "MultivariateNormal", "TruncatedNormal"


def textbook(**families):
    def register(write):
        MODELS[write.__name__] = write, families
        return write

    return register


def build(name, other_way=False):
    """The model, and the family of each conjugate conditional."""
    write, families = MODELS[name]
    with pm.Model() as model:
        write(other_way, np.random.default_rng(1))
    return model, families


def named(name, values, dims=None):
    return pm.Data(name, values, dims=dims)


@textbook(theta=B)
def coin(other, rng):
    flips = rng.binomial(1, 0.3, 20)
    if other:
        pm.Binomial("y", 20, pm.Uniform("theta", 0, 1), observed=flips.sum())
    else:
        pm.Bernoulli("y", pm.Beta("theta", 0.5, 0.5), observed=flips)


@textbook(mu=N, tau=G)
def normal_sample(other, rng):
    y, tau = rng.normal(3, 2, 20), pm.Gamma("tau", 2, 3)
    if other:
        sigma = pm.Deterministic("sigma", 1 / pm.math.sqrt(tau))
        pm.Normal("y", pm.Normal("mu", 1, tau=0.01), sigma, observed=named("data", y, "row"))
    else:
        pm.Normal("y", pm.Normal("mu", 0, 10), tau=tau, observed=y)


@textbook(mu=N, sigma2=IG)
def normal_inverse_gamma(other, rng):
    y = rng.normal(3, 2, 15)
    if other:
        sigma2 = pm.HalfFlat("sigma2")
        pm.Potential("reference", -pt.log(sigma2))
        pm.Normal("y", pm.Flat("mu"), sigma2**0.5, observed=y)
    else:
        sigma2 = pm.InverseGamma("sigma2", 3, 2)
        pm.Normal("y", pm.Normal("mu", 1, pt.sqrt(sigma2 / 4)), pt.sqrt(sigma2), observed=y)


@textbook(theta=G, beta=G)
def pumps(other, rng):
    hours = np.array([94.3, 15.7, 62.9, 126, 5.24, 31.4, 1.05, 1.05, 2.1, 10.5])
    failures = np.array([5, 1, 5, 14, 3, 19, 1, 1, 4, 22])
    beta = pm.Gamma("beta", 0.1, 1)
    if other:
        hours = named("t", hours, "pump")
        theta = pm.Gamma("theta", pm.Exponential("alpha", 1), beta, dims="pump")
    else:
        theta = pm.Gamma("theta", 1.8, beta, shape=10)
    pm.Poisson("y", theta * hours, observed=failures)


@textbook(mu=N, theta=N)
def eight_schools(other, rng):
    y, sd = np.array([28.0, 8, -3, 7, -1, 1, 18, 12]), np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
    mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
    if other:
        sd = named("sigma", sd, "school")
        pm.Normal("y", mu + tau * pm.Normal("theta", dims="school"), sd, observed=y)
    else:
        pm.Normal("y", pm.Normal("theta", mu, tau, shape=8), sd, observed=y)


@textbook(mu=N, theta=N, tau2=IG, sigma2=IG)
def one_way_effects(other, rng):
    y = rng.normal(rng.normal(0, 2, 6)[:, None], 1, (6, 5))
    tau2, sigma2 = pm.InverseGamma("tau2", 2, 2), pm.InverseGamma("sigma2", 2, 1)
    theta = pm.Normal("theta", pm.Normal("mu", 0, 10), pt.sqrt(tau2), shape=6)
    if other:
        pm.Normal("y", theta[:, None], tau=1 / sigma2, observed=y)
    else:
        pm.Normal("y", theta[np.repeat(np.arange(6), 5)], pt.sqrt(sigma2), observed=y.ravel())


@textbook(w=MVN, sigma2=IG)
def regression(other, rng):
    X = rng.normal(size=(30, 3))
    y, sigma2 = X @ [1, -2, 0.5] + rng.normal(size=30), pm.InverseGamma("sigma2", 2, 1)
    if other:
        w = pm.MvNormal("w", np.zeros(3), cov=sigma2 * 30 * np.linalg.inv(X.T @ X))
        pm.Normal("y", (named("X", X) * w).sum(1), pt.sqrt(sigma2), observed=y)
    else:
        pm.Normal("y", X @ pm.Normal("w", 0, 10, shape=3), pt.sqrt(sigma2), observed=y)


@textbook(tau=G, alpha=N, beta=N)
def straight_line(other, rng):
    x = rng.normal(5, 1, 25)
    y, tau = 1 + 2 * x + rng.normal(size=25), pm.Gamma("tau", 0.001, 0.001)
    alpha, beta = pm.Normal("alpha", 0, tau=1e-6), pm.Normal("beta", 0, tau=1e-6)
    x = named("x", x) if other else x
    pm.Normal("y", alpha + beta * (x - x.mean() if other else x), tau=tau, observed=y)


@textbook(w=MVN)
def indexed_weights(other, rng):
    x = rng.normal(size=(25, 2))
    w, y = pm.Normal("w", 0, 2.5, shape=3), rng.normal(x[:, 0], 0.5)
    slopes = pm.math.dot(x, w[1:]) if other else w[1] * x[:, 0] + w[2] * x[:, 1]
    pm.Normal("y", w[0] + slopes, 0.5, observed=y)


@textbook(a=N, b=N, mu_a=N, mu_b=N, tau_a=G, tau_b=G, tau=G)
def growth_curves(other, rng):
    age = np.array([-14.0, -7, 0, 7, 14])
    y = rng.normal(240, 14, (12, 1)) + rng.normal(6, 0.5, (12, 1)) * age + rng.normal(0, 6, (12, 5))
    tau_a, tau_b, tau = (pm.Gamma(name, 0.001, 0.001) for name in ("tau_a", "tau_b", "tau"))
    a = pm.Normal("a", pm.Normal("mu_a", 0, 1000), tau=tau_a, shape=12)
    b = pm.Normal("b", pm.Normal("mu_b", 0, 1000), tau=tau_b, shape=12)
    if other:
        rat, age = named("rat", np.repeat(np.arange(12), 5)), named("age", np.tile(age, 12))
        pm.Normal("y", a[rat] + b[rat] * age, tau=tau, observed=y.ravel())
    else:
        pm.Normal("y", a[:, None] + b[:, None] * age, tau=tau, observed=y)


@textbook(beta=MVN, u=N, v=N, tau_u=G, tau=G)
def crossed_effects(other, rng):
    X, g, h = rng.normal(size=(40, 2)), rng.integers(6, size=40), rng.integers(4, size=40)
    u = pm.Normal("u", 0, tau=pm.Gamma("tau_u", 2, 2), shape=6)
    v, beta = pm.Normal("v", 0, 1, shape=4), pm.Normal("beta", 0, 5, shape=2)
    mean = pt.einsum("ij,j->i", X, beta) + pt.take(u, g) if other else X @ beta + u[g]
    pm.Normal("y", mean + v[h], tau=pm.Gamma("tau", 1, 1), observed=rng.normal(size=40))


@textbook(beta=MVN, sigma2=IG, tau2="InverseGaussian", lambda2=G)
def lasso(other, rng):
    X = rng.normal(size=(30, 4))
    y, sigma2 = X @ [2, 0, 0, -1] + rng.normal(size=30), pm.InverseGamma("sigma2", 1, 1)
    tau2 = pm.Exponential("tau2", pm.Gamma("lambda2", 1, 2) / 2, shape=4)
    if other:
        beta = pm.MvNormal("beta", np.zeros(4), cov=sigma2 * pt.diag(tau2))
    else:
        beta = pm.Normal("beta", 0, pt.sqrt(sigma2 * tau2), shape=4)
    pm.Normal("y", pt.dot(X, beta), pt.sqrt(sigma2), observed=y)


@textbook(w=MVN, alpha=G, tau=G)
def relevance_determination(other, rng):
    X, alpha = rng.normal(size=(20, 4)), pm.Gamma("alpha", 1, 1, shape=4)
    if other:
        w = pm.MvNormal("w", np.zeros(4), tau=pt.eye(4) * alpha)
    else:
        w = pm.Normal("w", 0, tau=alpha)
    pm.Normal("y", w @ X.T, tau=pm.Gamma("tau", 1, 1), observed=rng.normal(X[:, 0]))


@textbook(gamma=C, p=B, beta=MVN)
def spike_and_slab(other, rng):
    X, gamma = rng.normal(size=(30, 4)), pm.Bernoulli("gamma", pm.Beta("p", 1, 1), shape=4)
    if other:
        mean = X @ (gamma * pm.Normal("beta", 0, 2, shape=4))
    else:
        mean = X @ pm.Normal("beta", 0, pm.math.switch(gamma, 2, 0.2))
    pm.Normal("y", mean, 1, observed=rng.normal(X[:, 0]))


@textbook(mu=N, weight=G, sigma2=IG)
def student_by_scale_mixture(other, rng):
    mu, sigma2 = pm.Normal("mu", 0, 10), pm.InverseGamma("sigma2", 2, 2)
    y = rng.standard_t(4, 20)
    if other:
        pm.Normal("y", mu, tau=pm.ChiSquared("weight", 4, shape=20) / (4 * sigma2), observed=y)
    else:
        pm.Normal("y", mu, pt.sqrt(sigma2 / pm.Gamma("weight", 2, 2, shape=20)), observed=y)


@textbook(pi=D, z=C, mu=N, tau=G)
def gaussian_mixture(other, rng):
    y, pi = rng.normal(rng.choice([-4, 0, 4], 30)), pm.Dirichlet("pi", np.ones(3))
    z, tau = pm.Categorical("z", pi, shape=30), pm.Gamma("tau", 2, 2, shape=3)
    if other:
        mu = pm.Normal("mu", [-4, 0, 4], 1)
        pm.Normal("y", mu[z], 1 / pt.sqrt(tau)[z], observed=y)
    else:
        pm.Normal("y", pm.Normal("mu", 0, 10, shape=3)[z], tau=tau[z], observed=y)


@textbook(p=B, z=C, low=G, high=G)
def poisson_mixture(other, rng):
    z = pm.Bernoulli("z", pm.Beta("p", 2, 2), shape=25)
    low, high = pm.Gamma("low", 2, 1), pm.Gamma("high", 20, 2)
    rate = z * high + (1 - z) * low if other else pt.stack([low, high])[z]
    pm.Poisson("y", rate, observed=rng.poisson(rng.choice([2, 10], 25)))


@textbook(pi=D, z=C, mu=MVN, Lambda="Wishart")
def multivariate_mixture(other, rng):
    y = rng.normal(rng.choice([-2, 2], (16, 1)), 1, (16, 3))
    z = pm.Categorical("z", pm.Dirichlet("pi", [2, 2]), shape=16)
    mu = pm.MvNormal("mu", np.zeros(3), 25 * np.eye(3), shape=(2, 3))
    if other:
        Lambda = pm.Wishart("Lambda", 5, np.eye(3), shape=(2, 3, 3))
        pm.MvNormal("y", mu[z], cov=pt.linalg.inv(Lambda)[z], observed=y)
    else:
        pm.MvNormal("y", mu[z], tau=pm.Wishart("Lambda", 5, np.eye(3)), observed=y)


@textbook(theta=D, phi=D, z=C)
def latent_dirichlet_allocation(other, rng):
    words, theta = rng.integers(7, size=(4, 10)), pm.Dirichlet("theta", np.ones(3), shape=(4, 3))
    phi = pm.Dirichlet("phi", np.full(7, 0.5), shape=(3, 7))
    if other:
        z = pm.Categorical("z", theta[:, None, :], shape=(4, 10))
        pm.Categorical("w", phi[z], observed=words)
    else:
        z = pm.Categorical("z", theta[np.repeat(np.arange(4), 10)])
        pm.Categorical("w", phi[z], observed=words.ravel())


@textbook(beta=MVN, z=TN)
def probit(other, rng):
    X = rng.normal(size=(25, 2))
    y = (rng.normal(X @ [1, -1]) > 0).astype(int)
    z = pm.Normal("z", X @ pm.Normal("beta", 0, 3, shape=2), 1)
    if other:
        pm.Potential("signs", pt.switch((2 * y - 1) * z > 0, 0, -np.inf).sum())
    else:
        pm.Bernoulli("y", pm.math.switch(z > 0, 1, 0), observed=y)


@textbook(mu=N, tau=G, hidden=TN)
def censored_normal(other, rng):
    mu, tau = pm.Normal("mu", 0, 10), pm.Gamma("tau", 2, 2)
    hidden = pm.Normal("hidden", mu, tau=tau, shape=4)
    pm.Normal("y", mu, tau=tau, observed=rng.normal(size=12))
    if other:
        pm.Potential("censored", pt.log(hidden >= np.array([2.0, 2.5, 2, 3])))
    else:
        pm.Potential("censored", pm.math.switch(hidden < 2, -np.inf, 0))


@textbook(W=MVN, f=MVN, psi=IG, mu=N)
def factor_analysis(other, rng):
    y, f = rng.normal(size=(15, 4)), pm.Normal("f", 0, 1, shape=(15, 2))
    mu, psi = pm.Normal("mu", 0, 5, shape=4), pm.InverseGamma("psi", 2, 1, shape=4)
    if other:
        pm.Normal("y", mu + pt.dot(f, pm.Normal("W", shape=(2, 4))), pt.sqrt(psi), observed=y)
    else:
        pm.Normal("y", mu + f @ pm.Normal("W", shape=(4, 2)).T, pt.sqrt(psi), observed=y)


@textbook(U=MVN, V=MVN, tau=G)
def matrix_factorisation(other, rng):
    user, item = rng.integers(6, size=30), rng.integers(5, size=30)
    U, V = pm.Normal("U", shape=(6, 2)), pm.Normal("V", shape=(5, 2))
    mean = (U @ V.T)[user, item] if other else (U[user] * V[item]).sum(axis=-1)
    pm.Normal("y", mean, tau=pm.Gamma("tau", 2, 2), observed=rng.normal(size=30))


@textbook(change=C, rate=G)
def change_point(other, rng):
    y, rate = rng.poisson(np.repeat([3, 1], 20)), pm.Exponential("rate", 1, shape=2)
    if other:
        year, change = (
            named("year", np.arange(1851, 1891)),
            pm.DiscreteUniform("change", 1851, 1890),
        )
        pm.Poisson("y", rate[(year > change).astype(int)], observed=y)
    else:
        change = pm.DiscreteUniform("change", 0, 39)
        pm.Poisson("y", pm.math.switch(change >= np.arange(40), rate[0], rate[1]), observed=y)


@textbook(pi=D, z=C, rate=G)
def stochastic_blocks(other, rng):
    counts = rng.poisson(2, (9, 9))
    z = pm.Categorical("z", pm.Dirichlet("pi", np.ones(2)), shape=9)
    rate = pm.Gamma("rate", 2, 1, shape=(2, 2))
    if other:
        source, target = np.triu_indices(9, 1)
        pm.Poisson("y", rate[z[source], z[target]], observed=counts[source, target])
    else:
        pm.Poisson("y", rate[z[:, None], z[None, :]], observed=counts)


@textbook(A=D, z=C, mu=N)
def hidden_markov(other, rng):
    A, mu = pm.Dirichlet("A", np.ones(2), shape=(2, 2)), pm.Normal("mu", [-1, 1], 1)
    z = pm.Categorical("z", [0.5, 0.5], shape=12)
    if other:
        pm.Potential("moves", pm.logp(pm.Categorical.dist(A[z[:-1]]), z[1:]))
    else:
        pm.Potential("moves", pt.log(A[z[:-1], z[1:]]).sum())
    pm.Normal("y", mu[z], 1, observed=rng.normal(size=12))


@textbook(x=MVN, q=IG, r=IG)
def local_level(other, rng):
    q, r = pm.InverseGamma("q", 3, 1), pm.InverseGamma("r", 3, 1)
    if other:
        x = pt.cumsum(pm.Normal("x", 0, pt.sqrt(q), shape=15))
    else:
        x = pm.GaussianRandomWalk("x", 0, pt.sqrt(q), init_dist=pm.Normal.dist(0, 10), shape=15)
    pm.Normal("y", x, pt.sqrt(r), observed=rng.normal(size=15).cumsum())


@textbook(rho=TN, tau=G)
def autoregression(other, rng):
    y, tau = rng.normal(size=30), pm.Gamma("tau", 2, 2)
    if other:
        y, rho = named("series", y), pm.TruncatedNormal("rho", 0, 1, lower=-1, upper=1)
    else:
        rho = pm.Uniform("rho", -1, 1)
    pm.Normal("y", rho * y[:-1], tau=tau, observed=y.eval()[1:] if other else y[1:])


@textbook(psi=B, p=B, z=C)
def occupancy(other, rng):
    seen = rng.binomial(1, 0.4 * rng.binomial(1, 0.6, (15, 1)), (15, 4))
    z, p = pm.Bernoulli("z", pm.Beta("psi", 1, 1), shape=15), pm.Uniform("p", 0, 1)
    if other:
        pm.Bernoulli("y", pt.switch(z[:, None], p, 0), observed=seen)
    else:
        pm.Binomial("y", 4, z * p, observed=seen.sum(1))


@textbook(pi=D, z=C, theta=B)
def latent_classes(other, rng):
    y, theta = rng.binomial(1, 0.5, (20, 4)), pm.Beta("theta", 2, 2, shape=(3, 4))
    z = pm.Categorical("z", pm.Dirichlet("pi", np.ones(3)), shape=20)
    pm.Bernoulli("y", theta.T[:, z].T if other else theta[z], observed=y)


@textbook(theta=D)
def dice(other, rng):
    theta = pm.Dirichlet("theta", np.array([1, 2, 3.5]))
    if other:
        pm.Multinomial("y", 10, theta, observed=rng.multinomial(10, [0.2, 0.3, 0.5], 5))
    else:
        pm.Multinomial("y", 20, theta, observed=[3, 7, 10])


@textbook(rate=G)
def censored_lifetimes(other, rng):
    time, rate = np.minimum(rng.exponential(2, 20), 3), pm.Gamma("rate", 1, 1)
    if other:
        pm.Potential("survival", (time < 3) * pt.log(rate) - rate * time)
    else:
        pm.Censored("y", pm.Exponential.dist(rate), lower=None, upper=3, observed=time)


@textbook(mu=MVN, Sigma="InverseWishart")
def normal_inverse_wishart(other, rng):
    def logp(value):
        if other:
            return -4 * pt.log(pt.linalg.det(value)) - pt.trace(pt.linalg.solve(value, scale)) / 2
        return -4 * pt.linalg.slogdet(value)[1] - pt.trace(scale @ pt.linalg.inv(value)) / 2

    scale, transform = np.array([[2, 0.5], [0.5, 1]]), pm.distributions.transforms
    Sigma = pm.Flat(
        "Sigma", shape=(2, 2), initval=np.eye(2), transform=transform.CholeskyCovTransform(2)
    )
    pm.Potential("prior", logp(Sigma))
    spread = {"chol": pt.linalg.cholesky(Sigma)} if other else {"cov": Sigma}
    mu = pm.MvNormal("mu", np.zeros(2), cov=Sigma / 2)
    pm.MvNormal("y", mu, **spread, observed=rng.normal(size=(12, 2)))
