"""The formulas of textbook models: found, right by SciPy and PyMC, and printed as books do."""

from functools import cache

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
import sympy as sp
from textbook_models import MODELS, build

import bayeszoo as bz
from bayeszoo.core.laws.claims.distributions import distribution_of
from bayeszoo.inference.exact.conditionals.confirming import scattered_points
from bayeszoo.inference.exact.conditionals.reading import densities

Y = np.array([0.3, -1.2, 2.5, 0.9, 1.4, -0.4])
# The benchmark has both ways of every model.
WAYS = {name: at % 2 == 1 for at, name in enumerate(MODELS)} | {"normal_sample": False}


@cache
def found_for(name):
    return bz.conditionals(build(name, WAYS[name])[0])


@pytest.mark.parametrize("name", MODELS)
def test_each_frozen_distribution_is_proportional_to_the_joint(name):
    found, rng = found_for(name), np.random.default_rng(5)
    assert {each: found[each].family for each in MODELS[name][1]} == MODELS[name][1]
    assert not any(bad in str(found) + found.latex for bad in ("1.0", "Piecewise", "**", "Dummy"))
    point = next(scattered_points(found.joint, found.formulas, rng))
    for variable, conditional in found.items():
        old = point[variable]
        if conditional.one_at_a_time:
            frozen, new = [*conditional.by_entry().values()][1](point), old.copy()
            new[1] = 1 - old[1]
            claimed = frozen.logpmf(new[1]) - frozen.logpmf(old[1])
        else:
            law = distribution_of(conditional(point), variable, old.shape)
            new = law.draw(1, rng)[0]
            claimed = law.log_density(new) - law.log_density(old)
        heights = [found.joint.evaluate(x).log_density for x in (point, point | {variable: new})]
        if np.isfinite(claimed):
            assert claimed == pytest.approx(heights[1] - heights[0], rel=1e-6, abs=1e-6), variable


PRINTED = {
    ("normal_sample", "tau"): "τ | … ~ Gamma(shape 2 + n/2, rate 3 + ½ Σᵢ (yᵢ − μ)²)",
    ("coin", "theta"): "θ | … ~ Beta(1/2 + Σᵢ yᵢ, 1/2 + Σᵢ (1 − yᵢ))",
    ("pumps", "theta"): "θᵢ | … ~ Gamma(shape α + yᵢ, rate β + tᵢ)",
    ("normal_inverse_gamma", "mu"): "Normal(mean (4 + Σᵢ yᵢ)/(4 + n), precision (4 + n)/sigma2)",
    ("eight_schools", "theta"): "(μ/τ² + yᵢ/σᵢ²)/(1/τ² + 1/σᵢ²), precision 1/τ² + 1/σᵢ²)",
    ("regression", "w"): "Λⱼₖ = δⱼₖ/100 + Σᵢ Xᵢⱼ Xᵢₖ/sigma2",
    ("indexed_weights", "w"): "Λ₀₁ = Λ₁₀ = 4 Σᵢ xᵢ",
    ("growth_curves", "a"): "τ Σ{i : ratᵢ = j} (yᵢ − ageᵢ bⱼ))/(tau_a + τ nⱼ)",
    ("lasso", "tau2"): "1/tau2ⱼ | … ~ InverseGaussian(mean √(lambda2 sigma2/βⱼ²), shape lambda2)",
    ("gaussian_mixture", "z"): "P(zᵢ = k | …) ∝ πₖ √τₖ exp(−τₖ (yᵢ − μₖ)²/2)",
    ("gaussian_mixture", "pi"): "αₖ = 1 + nₖ\n    nₖ = #{i : zᵢ = k}",
    ("poisson_mixture", "z"): "P(zᵢ = 0 | …) ∝ low^yᵢ (1 − p) exp(−low)",
    ("multivariate_mixture", "Lambda"): "Sⱼₗ = δⱼₗ + Σ{i : zᵢ = k} (yᵢⱼ − μₖⱼ) (yᵢₗ − μₖₗ)",
    ("latent_dirichlet_allocation", "z"): "P(zᵢ = k | …) ∝ φ[k, wᵢ] θ[gᵢ, k]",
    ("probit", "z"): "precision 1, lower (0 if xᵢ > 0, else −∞), upper (0 if xᵢ < 0, else ∞))",
    ("change_point", "change"): "k = 1851, …, 1890",
    ("change_point", "rate"): "rate₁ | … ~ Gamma(shape 1 + Σ{i : yearᵢ > change} yᵢ,",
}  # fmt: skip


@pytest.mark.parametrize(("name", "variable"), PRINTED)
def test_printed_as_a_book_would(name, variable):
    assert PRINTED[name, variable] in str(found_for(name)[variable])


def test_latex_and_sympy():
    tau = found_for("normal_sample")["tau"]
    assert r"\frac{1}{2}\, \sum_{i} (y_{i} - \mu)^{2}" in tau.latex
    assert tau._repr_latex_().startswith("$$")
    n, mu, y = sp.Symbol("n"), sp.Symbol("mu"), sp.IndexedBase("y")
    assert tau.parameters["shape"] == 2 + n / 2
    rate = tau.parameters["rate"].subs({n: 2, mu: 1}).doit().subs({y[0]: 4, y[1]: 0})
    assert rate == 3 + sp.Rational(9 + 1, 2)


def test_the_mean_of_a_multivariate_normal_is_an_expression_too():
    found = found_for("regression")
    formula, point = found.formulas["w"], {"sigma2": np.array(1.7)}
    outputs = [(found["w"].parameters["mean"], formula.event)]
    (mean,) = found.joint.function(outputs, formula.ranges)({"sigma2": np.array([1.7])})
    assert mean[0] == pytest.approx(found["w"](point).mean)


@pytest.mark.parametrize(("name", "variable"), [("hidden_markov", "z")])
def test_verify_conditional_takes_them(name, variable):
    found = found_for(name)
    verdict = bz.verify_conditional(
        found.joint.program.model, variable, found[variable], random_seed=0
    )
    assert verdict.status == "pass", verdict


@pytest.mark.parametrize("slip", [lambda x, t: x * densities.Log(t) - 1.0001 * t, lambda x, t: -t])
def test_a_formula_that_fails_its_check_is_never_shown(monkeypatch, slip):
    monkeypatch.setitem(densities.DENSITIES, "poisson", slip)
    found = bz.conditionals(build("pumps")[0])
    assert list(found) == ["beta"]
    assert "did not match" in found.missing["theta"]
    assert "θᵢ |" not in str(found)


def test_a_bound_that_the_formula_misses_is_caught():
    with pm.Model() as model:
        mu = pm.Normal("mu", initval=0.5)
        pm.Potential("hidden", pm.distributions.dist_math.check_parameters(0 * mu, mu < 0.8))
        pm.Normal("y", mu, observed=Y)
    assert "did not match" in bz.conditionals(model).missing["mu"]


def test_what_prevents_a_formula_is_named():
    with pm.Model() as model:
        sd, c = pm.HalfCauchy("sd", 1), pm.Normal("c", shape=6)
        pm.Normal("y", pm.Normal("mu") + pt.sort(c), sd, observed=Y)
        pm.NormalMixture("m", [0.5, 0.5], pm.Normal("centre", shape=2), 1, observed=Y)
        pm.Binomial("k", pm.Poisson("total", 9), 0.5, observed=2)
        pm.Bernoulli("b", pm.Uniform("p", 0.2, 0.7), observed=1)
    found = bz.conditionals(model)
    assert list(found) == ["mu"]
    assert "computed by the operation SortOp from c" in str(found["mu"])
    assert "HalfCauchy term of 'sd' holds log(1 + sd²)" in found.missing["sd"]
    assert "SortOp" in found.missing["c"]
    assert "pm.Categorical" in found.missing["centre"]
    assert "too many" in found.missing["total"]
    assert "bounds" in found.missing["p"]
    with pytest.raises(KeyError, match="HalfCauchy"):
        found["sd"]
    assert "sd" not in found


def test_an_ordered_transform_bounds_each_entry_by_its_neighbours():
    with pm.Model() as model:
        ordered = pm.distributions.transforms.ordered
        mu = pm.Normal("mu", shape=3, transform=ordered, initval=[-1, 0, 1])
        pm.Normal("y", mu[np.arange(6) % 3], observed=Y)
    middle = bz.conditionals(model)["mu"].by_entry()["mu[1]"]({"mu": np.array([-2, 0, 3.0])})
    assert middle.support() == pytest.approx((-2, 3))


def test_a_truncated_normaliser_cancels_only_against_its_probit():
    for has_probit in (True, False):
        with pm.Model() as model:
            w, ends = pm.Normal("w"), np.where(Y > 0, [[0], [np.inf]], [[-np.inf], [0]])
            pm.TruncatedNormal("z", w * Y, 1, lower=ends[0], upper=ends[1])
            pm.Bernoulli("y", pm.math.invprobit(w * Y * (1 if has_probit else 2)), observed=Y > 0)
        assert ("w" in bz.conditionals(model)) == has_probit


@pytest.mark.parametrize("compare", [pt.lt, pt.le])
def test_a_change_point_among_many_rows(compare):
    counts = np.random.default_rng(0).poisson(np.repeat([1, 9], 15_000))
    with pm.Model() as model:
        is_one = compare(np.arange(30_000), pm.DiscreteUniform("change", 1, 29_999))
        pm.Poisson(
            "y", pt.switch(is_one, pm.Gamma("a", 1, 1), pm.Gamma("b", 1, 1)), observed=counts
        )
    point = {"a": 1.0, "b": 9.0}
    assert bz.conditionals(model)["change"](point).mean() == pytest.approx(15_000, abs=3)


def test_a_rate_ratio_as_a_power():
    with pm.Model() as model:
        ratio = pm.Gamma("gamma", 1, 1) ** pm.Data("x", [0, 1, 1, 0])
        pm.Poisson("y", pm.Gamma("theta", 1, 1) * ratio, observed=[1, 4, 6, 2])
    assert "(shape 1 + Σᵢ xᵢ yᵢ, rate 1 + θ Σᵢ xᵢ)" in str(bz.conditionals(model)["gamma"])


def test_partial_sums_contrasts_and_offsets():
    with pm.Model() as model:
        x, a = pm.Data("x", np.arange(9.0) ** 2), pm.Normal("a", shape=2)
        pm.Normal("y", pm.Normal("b") * x[:6], observed=Y)
        effects = pt.concatenate([a, -a.sum(keepdims=True)])
        pm.Normal("v", effects[np.arange(6) % 3], observed=Y + 1)
        pm.Poisson("c", pt.exp(pt.log(pm.Gamma("rate", 1, 1)) + Y / 2), observed=np.arange(6))
    found = bz.conditionals(model)
    assert "precision 1 + Σ{i : i < n} xᵢ²)\nwhere n = 6" in str(found["b"])
    assert (found["a"].family, found["rate"].family) == ("MultivariateNormal", "Gamma")


def test_any_name_stays_text(tmp_path):
    name = "a_b {c} $%&#^~\\ <i>"
    with pm.Model() as model:
        pm.Normal("n", pm.Normal("μ", shape=6), tau=pm.Gamma(name, 1, 1), observed=Y)
    found = bz.conditionals(model)
    assert f"“{name}” | … ~ Gamma(shape 1 + m/2" in str(found)
    assert r"\text{a\_b \{c\} \$\%\&\#\textasciicircum{}" in found[name].latex
    bz.report(found, tmp_path / "page.html")
    for page in ((tmp_path / "page.html").read_text(), found._repr_html_()):
        assert "<i>" not in page
        assert "$%&amp;#^~\\&#160;&lt;i&gt;</mtext>" in page


def test_bad_points_and_programs():
    found = found_for("gaussian_mixture")
    for point, message in [
        ({}, "no value for 'z'"),
        ({"z": [0, 1]}, "shape"),
        ({"z": np.full(30, 3)}, "0 to 2"),
        ([1], "dict"),
    ]:
        with pytest.raises(bz.InputError, match=message):
            found["pi"](point)
    with pytest.raises(bz.InputError, match="Did you mean 'tau'"):
        found["tua"]
    with pytest.raises(bz.InputError, match="must be"):
        bz.conditionals("model")
