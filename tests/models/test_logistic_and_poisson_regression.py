"""Regressions with a link, against SciPy's integrals, published fits and each other."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from glm_cases import simulated
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import bayeszoo as bz
from bayeszoo.cli import main
from bayeszoo.core.formulas.offsets import split_offsets
from bayeszoo.core.laws.peaked import by_importance, effort
from bayeszoo.core.tables.chunk import Chunk
from bayeszoo.models.logistic_regression.likelihood import Binomial
from bayeszoo.models.poisson_regression.likelihood import NegativeBinomial
from bayeszoo.reports.candidates import candidates

Logistic, Poisson = bz.LogisticRegression, bz.PoissonRegression
FLIGHTS, QUINE = (cls.examples()[0].load() for cls in (Logistic, Poisson))
COUNTS = simulated(60, 1, "poisson", 1).assign(t=np.linspace(1, 1.2, 60), g=list("abc") * 20)
CELLS = pd.DataFrame({"g": list("abcde"), "y": [0, 1, 3, 12, 40], "n": [9, 30, 3, 20, 400]})


def failed(posterior):
    return [check.name for check in posterior.fit_checks() if not check.passed]


@pytest.fixture(scope="module")
def cells():
    """With a weight a cell the posterior is a product, each factor of which fits on a fine grid."""
    with pytest.warns(bz.DataWarning, match=r"separation.*'g\[a\]', 'g\[c\]' would.*prior"):
        posterior = Logistic("y ~ 0 + g", trials="n", prior_sd=5).fit(CELLS)
    grid = np.linspace(-40, 40, 16_001)[:, None]
    joint = stats.binom.pmf(CELLS.y, CELLS.n, special.expit(grid)) * stats.norm.pdf(grid, 0, 5)
    return posterior, grid, joint / joint.sum(0), np.log(joint.sum(0) * 0.005)


def test_importance_sampling_is_within_its_stated_error_under_separation(cells):
    posterior, grid, masses, evidences = cells
    means, summary = (grid * masses).sum(0), posterior.summary()
    sds = np.sqrt(((grid - means) ** 2 * masses).sum(0))
    assert np.abs((summary["mean"] - means) / sds).max() < posterior.error < 0.01
    assert summary["sd"].tolist() == pytest.approx(sds, rel=0.01)
    lower = grid[(masses.cumsum(0) > 0.025).argmax(0), 0]
    assert np.abs((summary["lower"] - lower) / sds).max() < 0.05
    assert abs(posterior.log_evidence - evidences.sum()) < posterior.log_evidence_error
    assert posterior.pareto_k < 0.7
    best = [np.nan, np.log(1 / 29), np.nan, np.log(1.5), np.log(1 / 9)]
    assert posterior.estimate("ml")["w"] == pytest.approx(best, nan_ok=True)
    drawn = posterior.draw(20_000, np.random.default_rng(0))["w"][:, 0]
    cdf = masses[:, 0].cumsum()
    assert stats.kstest(drawn, lambda x: np.interp(x, grid[:, 0], cdf)).pvalue > 1e-6


def test_predicted_counts_are_those_of_the_grid(cells):
    posterior, grid, masses, _ = cells
    predicted = posterior.predict(CELLS.assign(n=50))
    chances = special.expit(grid[::10])
    cdfs = stats.binom.cdf(np.arange(51), 50, chances).T @ masses[::10] * 10
    assert predicted["mean"].tolist() == pytest.approx(500 * chances[:, 0] @ masses[::10], abs=0.1)
    assert np.abs(predicted["upper"] - (cdfs >= 0.975).argmax(0)).max() <= 1


def test_a_row_that_alone_decides_a_weight_is_left_out_by_a_refit():
    table, grid = CELLS[3:], np.linspace(-30, 30, 6_001)[:, None]
    loo = Logistic("y ~ 0 + g", trials="n", prior_sd=5).fit(table).loo(table)
    joint = stats.binom.pmf(table.y, table.n, special.expit(grid)) * stats.norm.pdf(grid, 0, 5)
    assert loo.elpd_i == pytest.approx(np.log(joint.sum(0) * 0.01), abs=1e-6)


def test_quadrature_equals_a_grid_and_solve():
    model = Logistic("damage ~ I(temperature - 70)", prior_sd=5)
    posterior = model.fit(FLIGHTS)
    a, b = np.meshgrid(np.linspace(-12, 6, 181), np.linspace(-2.5, 0.7, 161))
    chances = special.expit(a[..., None] + b[..., None] * (FLIGHTS.temperature.to_numpy() - 70))
    joint = stats.bernoulli.pmf(FLIGHTS.damage == "yes", chances).prod(-1)
    joint *= stats.norm.pdf(a, 0, 5) * stats.norm.pdf(b, 0, 5)
    means = [np.average(x, weights=joint) for x in (a, b)]
    assert posterior.summary()["mean"].tolist() == pytest.approx(means, abs=1e-7)
    assert posterior.log_evidence == pytest.approx(np.log(joint.sum() * 0.1 * 0.02), abs=1e-7)
    assert bz.solve(model.to_pymc(FLIGHTS)).summary()["mean"].tolist() == pytest.approx(means, 1e-5)
    # Dalal, Fowlkes and Hoadley (1989).
    best = Logistic("damage ~ temperature").fit(FLIGHTS).estimate("ml")["w"]
    assert best == pytest.approx([15.043, -0.2322], abs=5e-4)


def test_the_negative_binomial_covers_quine_and_the_poisson_points_to_it():
    with pytest.warns(bz.DataWarning, match="overdispersed=True"):
        plain = Poisson("Days ~ .").fit(QUINE)
    posterior = Poisson("Days ~ .", overdispersed=True).fit(QUINE)
    predicted = posterior.predict(QUINE)
    assert QUINE.Days.between(predicted["lower"], predicted["upper"]).mean() > 0.9
    assert not failed(posterior)
    # R's glm and MASS::glm.nb.
    assert plain.estimate("ml")["w"][:2] == pytest.approx([2.71538, -0.53360], abs=1e-5)
    best = posterior.estimate("ml")
    assert [*best["w"][:2], 1 / best["dispersion"]] == pytest.approx(
        [2.89458, -0.56937, 1.27489], 1e-4
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("model", "table", "likelihood"),
    [
        (Logistic("y ~ 1 + offset(log(n) / 9)", trials="n"), CELLS, Binomial),
        (Poisson("y ~ x0 + g", "t", overdispersed=True), COUNTS, NegativeBinomial),
    ],
)
def test_the_identity_passes_and_catches_a_slip(model, table, likelihood, monkeypatch):
    def status():
        return bz.verify(program, model.fit(table), checks="identity", random_seed=0).status

    program, kernel = model.to_pymc(table), likelihood.kernel
    assert status() == "pass"
    monkeypatch.setattr(likelihood, "kernel", lambda *given: kernel(*given) + given[1] / 1000)
    assert status() == "fail"


@settings(max_examples=3, deadline=None, derandomize=True)
@given(st.integers(-9, 9), st.floats(-1e4, 1e4), st.integers(-9, 9))
def test_the_default_prior_knows_no_units(power, zero, exposure_power):
    model = Poisson("y ~ x0 * g", exposure="t")
    moved = COUNTS.assign(x0=(COUNTS.x0 + zero) * 10.0**power, t=COUNTS.t * 10.0**exposure_power)
    ours, theirs = (model.fit(table).predict(table[:3]) for table in (COUNTS, moved))
    assert theirs["mean"].tolist() == pytest.approx(ours["mean"].tolist(), rel=0.003)


def test_an_outlying_predictor_does_not_pin_the_slope():
    table = simulated(300, 1, seed=3)
    table.loc[0, ["x0", "y"]] = 1e5, int(table.x0.corr(table.y) > 0)
    with_it, without = (Logistic("y ~ x0").fit(x).summary().iloc[1] for x in (table, table[1:]))
    assert abs(with_it["mean"] - without["mean"]) < 0.2 * without["sd"]


def test_offsets_exposure_and_trials_are_other_spellings():
    counts = COUNTS.drop(columns="g")
    by_offset = Poisson("y ~ offset(log(t)) + .").fit(counts).summary()
    pd.testing.assert_frame_equal(by_offset, Poisson("y ~ .", "t").fit(counts).summary())
    flights = FLIGHTS.assign(hit=FLIGHTS.damage == "yes", n=1)
    grouped = flights.groupby("temperature", as_index=False)[["hit", "n"]].sum()
    expected = Logistic("hit ~ temperature", trials="n").fit(grouped).summary()["mean"]
    turned = Logistic("damage ~ temperature", success="no").fit(flights)
    assert (-turned.summary()["mean"]).tolist() == pytest.approx(expected.tolist())
    assert turned.predict({"temperature": [50, None]})["label"].fillna("").tolist() == ["yes", ""]


@pytest.mark.parametrize(
    ("formula", "plain"),
    [
        ("y ~ offset(t)", "y ~ 1"),
        ("y~offset(a)+offset(log(`b c`))-1+x", "y~ -1+x"),
        ("y ~ 0 + offset((a + b) / 2) + x", "y ~ 0 + x"),
    ],
)
def test_offsets_leave_the_other_terms_as_they_are(formula, plain):
    rest, offsets = split_offsets(formula)
    assert (rest, len(offsets)) == (plain, formula.count("offset"))


@pytest.mark.filterwarnings("ignore")
def test_each_check_of_fit_sees_its_fault():
    table, rng = simulated(400, 1, "poisson", 1), np.random.default_rng(1)
    bent = table.assign(y=rng.random(400) < special.expit(table.x0**2 - 1))
    assert failed(Logistic("y ~ x0").fit(bent)) == ["linearity"]
    assert failed(Poisson("y ~ 1").fit({"y": [0, 0, 2, 2, 2] * 200})) == ["zeros"]
    assert failed(Logistic("y ~ 1", trials="n").fit(CELLS)) == ["dispersion"]
    assert not failed(Poisson("y ~ x0").fit(table))
    with pytest.warns(bz.DataWarning, match="overrules"):
        Poisson("y ~ x0", prior_sd=0.01).fit(table)
    with pytest.warns(bz.DataWarning, match="'x0', 'z' are collinear"):
        Poisson("y ~ x0 + z").fit(table.assign(z=2 * table.x0))


@pytest.mark.parametrize("model", [Logistic("y ~ x0"), Poisson("y ~ x0")])
@pytest.mark.parametrize("rows", [1, 30])
def test_no_event_at_all_gives_a_small_finite_answer(model, rows):
    table = COUNTS[:rows].assign(y=0)
    posterior = model.fit(table)
    assert np.isfinite(posterior.summary()).all(axis=None)
    assert posterior.predict(table, kind="mean")["mean"].mean() < 0.5 / rows


@pytest.mark.parametrize(
    ("make", "table", "message"),
    [
        (lambda: Logistic("g ~ x0"), COUNTS, "takes two"),
        (lambda: Logistic("Sex ~ Days"), QUINE, "Say which is the success"),
        (lambda: Logistic("Sex ~ Days", success="W"), QUINE, "neither is the success"),
        (lambda: Logistic("n ~ 1", trials="y"), CELLS, "more than the trials"),
        (lambda: Logistic("cbind(y, n) ~ g"), CELLS, "trials="),
        (lambda: Poisson("x0 ~ t"), COUNTS, "must be a count"),
        (lambda: Poisson("y ~ 1", "x0"), COUNTS, "exposure must be positive"),
        (lambda: Poisson("y ~ x0:offset(t)"), COUNTS, "added with"),
        (lambda: Poisson("y ~ offset(n)"), CELLS, r"write offset\(log"),
        (lambda: Poisson("y ~ offset()"), CELLS, "Cannot read the offset"),
        (lambda: Poisson("y ~ ."), simulated(5, 100), "limit for poisson-regression is 100"),
    ],
)
def test_bad_input_is_refused_with_its_cause(make, table, message):
    with pytest.raises(bz.InputError, match=message):
        make().fit(table)


def test_an_answer_that_cannot_be_trusted_is_refused(monkeypatch):
    monkeypatch.setattr(effort, "_STEPS", ())
    monkeypatch.setattr(effort, "_MOST_POINTS", 10_000)
    with pytest.raises(bz.InputError, match=r"Pareto k is .* too far from a normal"):
        Logistic("y ~ .", prior_sd=50).fit(simulated(30, 20))


@pytest.mark.parametrize("shape", [0.2, 0.9])
def test_pareto_k_finds_a_known_shape(shape):
    weights = stats.genpareto.ppf((np.arange(40_000) + 0.5) / 40_000, shape)
    assert by_importance.pareto_k(weights) == pytest.approx(shape, abs=0.02)


def test_fit_prints_ratios_at_the_level_asked():
    words = ["fit", "logistic-regression", "--level", "0.5"]
    assert "Odds ratios" in CliRunner().invoke(main, words).stdout
    document = json.loads(CliRunner().invoke(main, [*words, "--json"]).stdout)
    ((term, ratio),) = document["odds_ratios"].items()
    assert np.log(ratio["upper"]) == pytest.approx(document["parameters"][f"w[{term}]"]["upper"])


def test_compare_is_offered_what_suits_the_target():
    assert "logistic-regression" in candidates(Chunk(QUINE), "Sex", ["Days"], True)
    assert "logistic-regression" not in candidates(Chunk(QUINE), "Age", ["Days"], True)
    assert "poisson-regression" in candidates(Chunk(QUINE), "Days", ["Age"], False)
    assert "poisson-regression" not in candidates(Chunk(COUNTS), "x0", ["g"], False)


def test_wide_tails_cover_the_funnel_of_a_dispersion_and_match_a_grid():
    counts = np.array([[0, 0, 1], [4, 0, 9], [2, 0, 0]])
    table = {"g": list("aaabbbccc"), "y": counts.ravel()}
    posterior = Poisson("y ~ 0 + g", overdispersed=True, prior_sd=3).fit(table)
    w, u = np.linspace(-18, 18, 241), np.linspace(-14, 9, 116)[:, None]
    each = stats.nbinom.pmf(counts[..., None, None], np.exp(-u), special.expit(-w - u))
    joint = each.prod(axis=1) * stats.norm.pdf(w, 0, 3) * 0.15
    by_u = joint.sum(axis=2).prod(axis=0) * stats.norm.pdf(u[:, 0], -2, 2.5) * 0.2
    means, summary = (joint @ w / joint.sum(axis=2)) @ by_u / by_u.sum(), posterior.summary()[:3]
    assert posterior.answer.is_wide
    assert np.abs((summary["mean"] - means) / summary["sd"]).max() < posterior.error < 0.01
    assert abs(posterior.log_evidence - np.log(by_u.sum())) < posterior.log_evidence_error
