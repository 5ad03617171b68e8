"""Is `solve` ever wrong in silence? Seeded hard problems against brute-force quadrature.

python benchmarks/solve_hard.py [COUNT [FIRST_SEED]]

The reference shares nothing with `solve`: formulas in covariance form, on plain grids in the
logarithms of the hyperparameters, made finer until they agree to 1e-10 sd.
"""

import sys
from collections import Counter, defaultdict
from functools import cache

import numpy as np
import pymc as pm
from scipy import ndimage, special

import bayeszoo as bz
from bayeszoo.inference.programs import as_program

ROWS = 24
SCALE_PRIORS = {
    pm.HalfCauchy: lambda x: -np.log1p(x**2),
    pm.HalfNormal: lambda x: -(x**2) / 2,
    pm.HalfStudentT: lambda x: -2 * np.log1p(x**2 / 3),
}


def brute_force(posterior, box):
    """Means and sds. `posterior(*coordinates)` gives a log density, and means and variances."""
    box, count, before = np.array(box, dtype=float), 129 if len(box) > 1 else 4097, None
    while count ** len(box) < 5e6:
        axes = [np.linspace(low, high, count) for low, high in box]
        grid = np.meshgrid(*axes, indexing="ij")
        logs = posterior(*grid, moments=False)
        growth = np.maximum.reduce([x - x.flat[logs.argmax()] for x in grid]).clip(0)
        slack = (
            4 * (logs - ndimage.minimum_filter(logs, 3)) * (ndimage.maximum_filter(logs, 3) == logs)
        )
        counts = logs + np.minimum(2 * growth, 150) + slack > logs.max() - 32
        ends = [
            (x[max(at.min() - 1, 0)], x[min(at.max() + 1, count - 1)])
            for x, at in zip(axes, np.nonzero(counts), strict=True)
        ]
        if (np.diff(ends) < 0.7 * np.diff(box)).any():
            box = np.array(ends)
            continue
        weights, (means, variances) = (
            special.softmax(logs[counts]),
            posterior(*(x[counts] for x in grid)),
        )
        origin = means[:, [weights.argmax()]]
        mean = (means - origin) @ weights
        sd = np.sqrt(((means - origin - mean[:, None]) ** 2 + variances) @ weights)
        mean += origin[:, 0]
        if before is not None and (np.abs(mean - before) < 1e-10 * sd + 4e-16 * np.abs(mean)).all():
            return mean, sd
        before, count = mean, int(1.5 * count)
    return None


@cache
def compiled(definition, shapes, *choices):
    """Problems of one shape share a graph, and differ in their data."""
    with pm.Model() as model:
        data = {name: pm.Data(name, np.ones(shape, kind)) for name, shape, kind in shapes}
        definition(*choices, **data)
    return as_program(model)


def program_of(definition, *choices, **data):
    shapes = tuple((name, np.shape(x), np.asarray(x).dtype) for name, x in data.items())
    program = compiled(definition, shapes, *choices)
    pm.set_data(data, program.model)
    return program


def scale_prior(name, prior, scale):
    return prior(name, nu=3, sigma=scale) if prior is pm.HalfStudentT else prior(name, scale)


def circumstances(rng):
    """A unit, an offset, a prior for the mean that the data may contradict, and a scale's prior."""
    unit = 10 ** rng.uniform(-6, 6)
    offset = unit * rng.choice([0, 0, 1e3, 1e6]) * rng.uniform(0.5, 1)
    conflict = unit * 10 ** rng.uniform(0.5, 2) if rng.random() < 0.5 else 0
    spread = unit * 10 ** rng.uniform(-1, 0.5 if conflict else 4)
    prior = list(SCALE_PRIORS)[rng.choice(3, p=[0.5, 0.2, 0.3])]
    return unit, offset, conflict, spread, prior


def groups_model(prior, is_centred, size, centre, spread, scale, y, noise, group):
    mu, tau = pm.Normal("mu", centre, spread), scale_prior("tau", prior, scale)
    sigma = noise if noise.ndim else pm.HalfCauchy("sigma", noise)
    if is_centred:
        theta = pm.Normal("theta", mu, tau, shape=size)
    else:
        theta = pm.Deterministic("theta", mu + tau * pm.Normal("z", shape=size))
    pm.Normal("observed", theta[group], sigma, observed=y)


def groups(rng, is_known):
    """Two or eight groups; with unknown noise, some of the eight may be empty."""
    unit, offset, conflict, spread, prior = circumstances(rng)
    size, scale = int(rng.choice([2, 8])), unit * 10 ** rng.uniform(-3, 2)
    group = (
        np.arange(size)
        if is_known
        else np.append([0, 1], rng.integers(rng.integers(2, size + 1), size=ROWS - 2))
    )
    noise = unit * 10 ** rng.uniform(-1, 1, size if is_known else None)
    effects = unit * 10 ** rng.uniform(-2, 1) * rng.standard_t(rng.choice([1, 30]), size)
    y = offset + conflict + effects[group] + noise * rng.standard_t(rng.choice([2, 30]), len(group))
    data = {
        "centre": offset,
        "spread": spread,
        "scale": scale,
        "y": y,
        "noise": noise,
        "group": group,
    }
    program = program_of(groups_model, prior, rng.random() < 0.5, size, **data)
    sizes = np.bincount(group, minlength=size)
    averages = np.bincount(group, y - offset, size) / sizes.clip(1)
    within = np.sum((y - offset - averages[group]) ** 2)

    def posterior(log_tau, log_sigma=None, moments=True):
        tau, seen = np.exp(log_tau), sizes > 0
        sigma = noise if is_known else np.exp(log_sigma)[..., None]
        errors = sigma**2 / sizes.clip(1)
        weights = seen / (tau[..., None] ** 2 + errors)
        precision = weights.sum(-1) + spread**-2
        mu = weights @ averages / precision
        misfit = (weights * (averages - mu[..., None]) ** 2).sum(-1) + (mu / spread) ** 2
        logs = (np.log(weights[..., seen]).sum(-1) - np.log(precision) - misfit) / 2
        logs += SCALE_PRIORS[prior](tau / scale) + log_tau
        if not is_known:
            logs -= (ROWS - seen.sum() - 1) * log_sigma + within / sigma[..., 0] ** 2 / 2
            logs -= np.log1p((sigma[..., 0] / noise) ** 2)
        if not moments:
            return logs
        pull, rest = (weights * tau[:, None] ** 2).T, np.where(seen, weights * errors, 1).T
        hyper = [tau] if is_known else [tau, sigma[:, 0]]
        means = [mu, *(pull * averages[:, None] + rest * mu), *hyper]
        return np.array(means), np.array(
            [1 / precision, *(rest * tau**2 + rest**2 / precision), *0 * np.array(hyper)]
        )

    box = [np.log(unit) + np.array([-45, 45]), np.log(unit) + np.array([-6, 45])][: 2 - is_known]
    offsets = np.append(np.full(size + 1, offset), np.zeros(len(box)))
    return program, ["mu", "theta", "tau", "sigma"][: 2 + len(box)], posterior, box, offsets


def regression_model(prior, centre, spread, scale, design, y):
    weights = pm.Normal("w", centre, spread, shape=4)
    pm.Normal("observed", design @ weights, scale_prior("sigma", prior, scale), observed=y)


def regression(rng):
    """The last column is the second, or nearly."""
    unit, offset, conflict, spread, prior = circumstances(rng)
    design = np.column_stack([np.ones(ROWS), rng.normal(size=(ROWS, 3))])
    design[:, 3] = design[:, 1] + rng.choice([0, 1e-10, 1e-5, 1e-2]) * design[:, 3]
    noise = 10 ** rng.uniform(-1, 0) * rng.standard_t(rng.choice([1, 30]), ROWS)
    y = offset + conflict + unit * (design @ rng.normal(size=4) + noise)
    centre, scale = np.array([offset, 0, 0, 0]), unit * 10 ** rng.uniform(-3, 2)
    spread = min(spread, 100 * unit)
    program = program_of(
        regression_model, prior, centre=centre, spread=spread, scale=scale, design=design, y=y
    )
    left, values, right = np.linalg.svd(design)
    turned = left.T @ (y - offset)

    def posterior(log_sigma, moments=True):
        noises = np.exp(2 * log_sigma)[:, None]
        variances = noises + np.append((spread * values) ** 2, np.zeros(ROWS - 4))
        if not moments:
            logs = -(np.log(variances) + turned**2 / variances).sum(1) / 2
            return logs + SCALE_PRIORS[prior](np.exp(log_sigma) / scale) + log_sigma
        means = (spread**2 * values * turned[:4] / variances[:, :4]) @ right
        spreads = (spread**2 * noises / variances[:, :4]) @ right**2
        return np.vstack([means.T, np.exp(log_sigma)]), np.vstack([spreads.T, 0 * log_sigma])

    return (
        program,
        ["w", "sigma"],
        posterior,
        [np.log(unit) + np.array([-12, 30])],
        np.append(centre, 0),
    )


def rates_model(size, scale, exposure, counts):
    shape, mean = pm.HalfNormal("shape", 5), pm.LogNormal("mean", pm.math.log(scale), 1)
    pm.Poisson(
        "observed", pm.Gamma("rate", shape, shape / mean, shape=size) * exposure, observed=counts
    )


def rates(rng):
    """Gamma-Poisson, with a group that has no exposure, and a prior that may be far off."""
    unit, size = 10 ** rng.uniform(-6, 6), int(rng.choice([3, 8]))
    exposure = 10 ** rng.uniform(-1, 3, size) / unit * (np.arange(size) > 0)
    counts = rng.poisson(exposure * unit * rng.gamma(10 ** rng.uniform(-0.5, 1), 1, size))
    scale = unit * 10 ** rng.uniform(-3, 3)
    program = program_of(rates_model, size, scale=scale, exposure=exposure, counts=counts)

    def posterior(log_shape, log_mean, moments=True):
        a, b = np.exp(log_shape)[..., None], np.exp(log_shape - log_mean)[..., None]
        if not moments:
            logs = (
                special.gammaln(a + counts)
                - special.gammaln(a)
                - a * np.log1p(exposure / b)
                - counts * np.log(b + exposure)
            )
            return (
                logs.sum(-1) - a[..., 0] ** 2 / 50 + log_shape - (log_mean - np.log(scale)) ** 2 / 2
            )
        means = ((a + counts) / (b + exposure)).T[1:]
        return np.vstack([means, a.T, np.exp(log_mean)]), np.vstack(
            [means / (b + exposure).T[1:], 0 * a.T, 0 * a.T]
        )

    box = [(-45, 5), np.log(scale) + np.array([-18, 18])]
    return program, [*(f"rate[{at}]" for at in range(1, size)), "shape", "mean"], posterior, box, 0


def location_model(centre, spread, unit, y):
    pm.Cauchy("observed", pm.Normal("location", centre, spread), unit, observed=y)


def location(rng):
    """Cauchy noise, and clusters of data far apart: no block, and a peak at each."""
    unit, offset, *_ = circumstances(rng)
    clusters = rng.normal(0, 10 ** rng.uniform(0.5, 2.5), rng.integers(2, 5))
    y = offset + unit * (np.resize(clusters, 6) + rng.normal(size=6))
    spread = 10 ** rng.uniform(0.5, 3)
    program = program_of(location_model, centre=offset, spread=unit * spread, unit=unit, y=y)

    def posterior(x, moments=True):
        if moments:
            return unit * x[None], 0 * x[None]
        return -np.log1p((x[:, None] - (y - offset) / unit) ** 2).sum(1) - (x / spread) ** 2 / 2

    return program, ["location"], posterior, [(-12 * spread, 12 * spread)], offset


KINDS = {
    "groups, known noise": lambda rng: groups(rng, is_known=True),
    "groups, unknown noise": lambda rng: groups(rng, is_known=False),
    "collinear regression": regression,
    "gamma-Poisson": rates,
    "Cauchy location": location,
}


def trial(seed):
    """The kind of problem; and the worst mean's error in sds with its estimate, or why not."""
    kind = list(KINDS)[seed % len(KINDS)]
    program, names, posterior, box, offsets = KINDS[kind](np.random.default_rng(seed))
    try:
        truth = bz.solve(program)
    except bz.OutOfReach as refusal:
        return kind, f"refused: {refusal.cause}"
    with np.errstate(all="ignore"):
        if (reference := brute_force(posterior, box)) is None:
            return kind, "no reference"
    ours = {
        label: mean
        for each in [*truth.parameters, *truth.deterministics]
        for label, mean in zip(each.labels, each.mean_and_sd()[0], strict=True)
    }
    means = [
        x for name in names for label, x in ours.items() if name in (label, label.partition("[")[0])
    ]
    return kind, (
        float(np.max(np.abs(np.subtract(means, offsets) - reference[0]) / reference[1])),
        truth.error,
    )


if __name__ == "__main__":
    from measure import print_table

    count, first = (*map(int, sys.argv[1:]), 0)[:2] if sys.argv[1:] else (2000, 0)
    outcomes, errors = defaultdict(Counter), defaultdict(list)
    for seed in range(first, first + count):
        kind, result = trial(seed)
        if not isinstance(result, str):
            errors[kind].append(result)
            result = "right" if result[0] <= max(10 * result[1], 1e-8) else "wrong"
        outcomes[kind][result.partition(":")[0]] += 1
        if result != "right" or seed % 100 == 0:
            print(seed, kind, result, errors[kind][-1:], file=sys.stderr, flush=True)
    columns = ["right", "wrong", "refused", "no reference"]
    rows = [
        (
            kind,
            *(found[each] for each in columns),
            *(f"{x:.0e}" for x in np.quantile(np.array(errors[kind])[:, 0], [0.5, 1])),
        )
        for kind, found in outcomes.items()
    ]
    print_table(["Problem", *map(str.capitalize, columns), "Median error, sd", "Largest"], rows)
