"""Draws against a program alone. Right draws come from SciPy's and NumPy's generators."""

import json
import subprocess
import sys

import numpy as np
import pymc as pm
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import bayeszoo as bz
from bayeszoo.cli import main
from bayeszoo.inference.programs import as_program
from bayeszoo.inference.programs.function.transforms import transform_of

SHAPE = (4, 1000)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def judged(logp, supports=None, **draws):
    return bz.verify(bz.LogDensity(logp, supports, vectorized=True), draws=draws, random_seed=0)


def logistics(point):
    return stats.logistic.logpdf(point["x"]).sum(-1)


@pytest.mark.parametrize(
    ("shift", "factor", "words"),
    [
        (0, 1, "in balance"),
        (0.36, 1, "x[2] lie too high"),
        (-0.36, 1, "x[2] lie too low"),
        (0, 1.15, "x[2] are too wide"),
        (0, 0.85, "x[2] are too narrow"),
    ],
)
def test_the_variable_and_the_direction_are_named(shift, factor, words, rng):
    x = rng.logistic(size=(*SHAPE, 4))
    x[..., 2] = shift + factor * x[..., 2]
    verdict = judged(logistics, x=x)
    assert verdict.status == ("pass" if words == "in balance" else "fail")
    assert words in str(verdict)
    assert 0.05 < verdict.detectable_shift < 0.2
    json.dumps(verdict.to_dict(), allow_nan=False)


def test_a_lost_correlation_is_named(rng):
    law = stats.multivariate_t(shape=[[1, 0.5], [0.5, 1]], df=30)
    x = law.rvs(SHAPE, rng)
    assert judged(lambda p: law.logpdf(p["x"]), x=x).status == "pass"
    x[..., 1] = rng.permuted(x[..., 1], axis=1)
    assert "] is too low" in str(judged(lambda p: law.logpdf(p["x"]), x=x))


def test_one_wrong_scalar_among_hundreds_survives_the_screen(rng):
    x = rng.laplace(size=(*SHAPE, 150))
    x[..., 77] += 0.2 * np.sqrt(2)
    assert "x[77] lie too high" in str(judged(lambda p: -np.abs(p["x"]).sum(-1), x=x))


def test_a_shift_along_a_thin_ridge_is_seen(rng):
    z = rng.logistic(size=(*SHAPE, 2))

    def logp(p):
        return stats.logistic.logpdf([p["a"], 1e4 * (p["b"] - p["a"])]).sum(0)

    a, b = z[..., 0], z[..., 0] + 1e-4 * z[..., 1]
    assert judged(logp, a=a, b=b).status == "pass"
    assert judged(logp, a=a + 0.4, b=b + 0.4).status == "fail"


def test_a_curved_ridge_and_a_flat_disc(rng):
    def banana(p):
        return -(p["x"] ** 2) / 2 - 200 * (p["y"] - p["x"] ** 2) ** 2

    for sd, status in ((1, "pass"), (1.15, "fail")):
        x = rng.normal(0, sd, SHAPE)
        assert judged(banana, x=x, y=rng.normal(x**2, 0.05)).status == status
    z = np.sqrt(rng.random(SHAPE)) * np.exp(2j * np.pi * rng.random(SHAPE))
    assert judged(lambda p: np.log(1.0 * (np.hypot(p["x"], p["y"]) < 1)), x=z.real, y=z.imag)


def test_simplexes_and_covariances(rng):
    def logp(p):
        wishart = 1.5 * np.log(np.linalg.det(p["S"])) - np.trace(p["S"], axis1=1, axis2=2) / 2
        return np.log(p["w"]) @ [1, 2, 4] + wishart + np.sin(p["w"][:, 0]) * 1e-3

    supports = {"w": "simplex", "S": "covariance"}
    w, S = rng.dirichlet([2, 3, 5], (4, 400)), stats.wishart(6, np.eye(2)).rvs((4, 400), rng)
    assert judged(logp, supports, w=w, S=S).status == "pass"
    assert "S[" in str(judged(logp, supports, w=w, S=1.25 * S))
    assert "w[2] lie too high" in str(
        judged(logp, supports, w=rng.dirichlet([2, 3, 7], (4, 400)), S=S)
    )
    assert "outside the model's support" in str(judged(logp, supports, w=1.1 * w, S=S))
    with pytest.raises(bz.InputError, match="simplex"):
        judged(logp, {"S": "covariance"}, w=w, S=S)


def test_labels_of_a_pymc_mixture(rng):
    y, means = np.array([-2.1, 0.3, 1.2, 2.4, -0.8] * 3), np.array([-2.0, 0.0, 2.0])
    with pm.Model() as model:
        z = pm.Categorical("z", [0.2, 0.3, 0.5], shape=len(y))
        pm.Normal("y", pm.math.as_tensor(means)[z], observed=y)

    def drawn(prior):
        odds = np.log(prior) + stats.norm.logpdf(y[:, None], means)
        return {"z": np.argmax(odds + rng.gumbel(size=(*SHAPE, *odds.shape)), axis=-1)}

    program = as_program(model)
    assert bz.verify(program, draws=drawn([0.2, 0.3, 0.5]), random_seed=0).status == "pass"
    assert bz.verify(program, draws=drawn([0.3, 0.3, 0.4]), random_seed=0).status == "fail"
    assert "support" in str(bz.verify(program, draws={"z": drawn([1, 1, 1])["z"] + 1}))


def test_the_tape_with_one_input_changed_equals_pytensor(rng):
    with pm.Model() as model:
        mu = pm.Normal("mu", 0, pm.HalfNormal("tau"), shape=(3, 2))
        row, column = pm.DiscreteUniform("row", -2, 2, shape=4), pm.Bernoulli("column", 0.3)
        pm.Normal("y", mu[row, column] + mu[column].sum(), observed=[0.1, 1, 2, -1])
    program = as_program(model)
    points = program.prior_points(6, rng)
    x = program.space.encode({name: np.array([p[name] for p in points]) for name in points[0]})
    columns = np.arange(x.shape[1])
    changed = program.space.changed(x[:3], columns, x[3:])
    for at, column in np.ndindex(changed.shape):
        moved = np.where(columns == column, x[3 + at], x[at])
        point = {name: each[0] for name, each in program.space.decode(moved[None]).items()}
        assert changed[at, column] == pytest.approx(
            program.log_density(point) + np.log(point["tau"])
        )
    assert program.space.seconds < 1e-5


def test_a_funnel_whose_neck_is_never_entered(rng):
    def logp(p):
        return -(p["v"] ** 2) / 2 - 5 * p["v"] - (p["x"] ** 2).sum(-1) / 2 * np.exp(-2 * p["v"])

    def drawn(least):
        v = stats.truncnorm(least, np.inf).rvs(SHAPE, rng)
        return {"v": v, "x": np.exp(v)[..., None] * rng.normal(size=(*SHAPE, 5))}

    assert judged(logp, **drawn(-np.inf)).status == "pass"
    assert "v never go below -1.5" in str(judged(logp, **drawn(-1.5)))


def two_modes(point):
    return np.logaddexp(-((point["x"] - 8) ** 2) / 2, -((point["x"] + 12) ** 2) / 2)


@pytest.mark.parametrize(
    ("share", "words"), [(0.5, "PASS"), (0.62, "x lie too high"), (1, "second mode, near x = -12")]
)
def test_modes_are_weighed_and_looked_for(share, words, rng):
    x = np.where(rng.random(SHAPE) < share, 8, -12) + rng.normal(size=SHAPE)
    assert words in str(judged(two_modes, x=x))


def test_a_switch_that_the_rest_must_follow(rng):
    def logp(p):
        return (
            np.log(np.where(p["k"], 0.3, 0.7) * np.isin(p["k"], [0, 1]))
            - (p["x"] - 9 * p["k"]) ** 2 / 2
        )

    for share, status in ((0.3, "pass"), (0.4, "fail"), (1, "fail")):
        k = (rng.random(SHAPE) < share).astype(int)
        assert judged(logp, k=k, x=rng.normal(9 * k)).status == status


def test_a_count_alone(rng):
    def logp(p):
        return stats.poisson.logpmf(p["n"], 210)

    assert judged(logp, n=rng.poisson(210, SHAPE)).status == "pass"
    assert "n lie too high" in str(judged(logp, n=rng.poisson(213, SHAPE)))


def test_an_angle_has_one_turn(rng):
    with pm.Model() as model:
        pm.VonMises("a", 3, 2)
    program = as_program(model)
    for kappa, status in ((2, "pass"), (3, "fail")):
        draws = {"a": rng.vonmises(3, kappa, (4, 500))}
        assert bz.verify(program, draws=draws, random_seed=0).status == status


def test_switched_labels_are_no_fault(rng):
    def logp(p):
        return np.logaddexp(*(-((p["mu"] - at) ** 2).sum(-1) / 2 for at in ([9, -7], [-7, 9])))

    verdict = judged(logp, mu=rng.normal([9, -7], size=(*SHAPE, 2)))
    assert verdict.status == "pass"
    assert "relabelled" in str(verdict)


def test_rounding_is_excused_and_clipping_is_not(rng):
    def skewed(p):
        return stats.beta.logpdf(p["x"], 5, 0.2) + 1e-3 * np.sin(p["x"])

    def cut_off(p):
        return stats.logistic.logpdf(p["x"], 1)

    rounded = rng.beta(5, 0.2, SHAPE).round(6)
    assert (rounded == 1).mean() > 0.05
    assert judged(skewed, {"x": "unit"}, x=rounded).status == "pass"
    clipped = rng.logistic(1, size=SHAPE).clip(0)
    assert "exactly 0" in str(judged(cut_off, {"x": "positive"}, x=clipped))
    coarse = judged(
        lambda p: logistics({"x": (p["x"] - 1234) / 0.002}),
        x=rng.logistic(1234, 0.002, (*SHAPE, 1)).round(2),
    )
    assert coarse.status == "inconclusive"


def test_weights_are_used(rng):
    x = rng.logistic(0.8, 1.3, (*SHAPE, 1))
    log_weight = logistics({"x": x}) - stats.logistic.logpdf(x[..., 0], 0.8, 1.3)
    assert judged(logistics, x=x, log_weight=log_weight).status == "pass"
    assert judged(logistics, x=x, log_weight=log_weight / 2).status == "fail"


def test_broken_chains_never_pass(rng):
    x = rng.logistic(size=(*SHAPE, 1))
    assert "stuck" in str(judged(logistics, x=np.repeat(x[:, :1], 1000, axis=1)))
    assert "copies" in str(judged(logistics, x=x[[0, 0, 1, 2]]))
    assert judged(logistics, x=np.repeat(x[:, :40], 25, axis=1)).status == "inconclusive"
    assert "Too few draws" in str(judged(logistics, x=x[:, :5]))


def test_a_density_that_breaks_is_named(rng):
    x = rng.normal(size=SHAPE)

    def raises(point):
        if point["x"] > 3:
            raise ZeroDivisionError("no luck")
        return -(point["x"] ** 2) / 2

    verdict = bz.verify(bz.LogDensity(raises), draws={"x": x})
    assert verdict.status == "inconclusive"
    assert "ZeroDivisionError: no luck" in str(verdict)
    assert "NaN" in str(judged(lambda p: np.log(p["x"]), x=x))
    assert "outside the model's support" in str(judged(lambda p: -p["x"], {"x": "positive"}, x=x))
    with pytest.raises(bz.InputError, match="no variable 'y'"):
        judged(lambda p: -(p["x"] ** 2) - p["y"] ** 2, x=x)
    with pytest.raises(bz.InputError, match="one real number a point"):
        judged(lambda p: -(p["x"] ** 2), x=rng.normal(size=(*SHAPE, 2)))
    with pytest.raises(bz.InputError, match="support of x"):
        bz.LogDensity(raises, {"x": "postive"})


def test_a_known_posterior_is_used_too(rng):
    def logp(rate):
        return 13 * np.log(rate) - 4 * rate

    program = bz.LogDensity(lambda point: logp(**point), {"rate": "positive"})
    verdict = bz.verify(program, draws={"rate": rng.gamma(14, 0.26, SHAPE)}, random_seed=0)
    assert [check.name for check in verdict.checks] == ["balance", "mcmc"]
    assert "3.5 claimed" in str(verdict)


def test_a_function_is_checked_and_sampled_without_pymc():
    script = """
import sys, numpy as np, bayeszoo as bz, scipy.stats as st
program = bz.LogDensity(lambda p: 13 * np.log(p["rate"]) - 4 * p["rate"], {"rate": "positive"})
assert bz.verify(program, draws=500, random_seed=0).status == "pass"
assert "shape 14" in str(bz.verify(program, {"rate": st.gamma(13, scale=1 / 4)}, checks="identity"))
assert bz.verify_conditional(program, "rate", st.gamma(14, scale=1 / 4)).status == "pass"
assert "pymc" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.sampled_from(["positive", "unit", (-1, 5), (None, 2), "simplex", "covariance"]),
    st.lists(st.floats(-2, 2), min_size=3, max_size=3),
)
def test_transforms_invert_and_have_the_jacobian_of_their_differences(support, free):
    transform, u = transform_of("x", support), np.array([free])
    x, terms = transform.decode(u)
    np.testing.assert_allclose(transform.encode(x), u, atol=1e-9)
    up, down = (transform.decode(u + way * 1e-6 * np.eye(3))[0] for way in (1, -1))
    slopes = (up - down)[:, *np.tril_indices(2)] if x.ndim == 3 else (up - down)[:, :3]
    assert terms.sum() == pytest.approx(np.linalg.slogdet(slopes / 2e-6)[1], abs=1e-5)


def test_a_numpyro_model(rng):
    numpyro = pytest.importorskip("numpyro")
    from numpyro import distributions

    def model(y):
        top = numpyro.sample("top", distributions.LogNormal())
        numpyro.sample("under", distributions.Uniform(0, top))
        numpyro.sample(
            "y",
            distributions.Categorical(numpyro.sample("w", distributions.Dirichlet(np.ones(3)))),
            obs=y,
        )

    program, top = bz.from_numpyro(model, np.array([0, 2, 2])), rng.lognormal(size=SHAPE)
    draws = {"top": top, "under": top * rng.random(SHAPE), "w": rng.dirichlet([2, 1, 3], SHAPE)}
    assert bz.verify(program, draws=draws, random_seed=0).status == "pass"
    draws["under"] = top * special.expit(rng.normal(size=SHAPE))
    assert bz.verify(program, draws=draws, random_seed=0).status == "fail"


def test_a_script_that_names_only_a_program(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(
        "import bayeszoo as bz\nmodel = bz.LogDensity(lambda p: -abs(p['x']), vectorized=True)\n"
    )
    for scale, status in ((1, 0), (1.3, 1)):
        np.savez("draws.npz", x=rng.laplace(0, scale, SHAPE))
        words = ["verify", "mine.py:model", "--draws", "draws.npz", "--seed", "0"]
        result = CliRunner().invoke(main, words + ["--report", "page.html"] * status)
        assert result.exit_code == status, result.output
    page = (tmp_path / "page.html").read_text()
    assert "too wide" in page
    assert "could not be made" not in page
