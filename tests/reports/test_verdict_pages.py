"""Pages of verdicts on other people's models and samplers, the failing ones above all."""

import base64
import re

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy import stats

import bayeszoo as bz
from bayeszoo.reports.diagnostics import rank_curves
from bayeszoo.reports.sketches import Sketch
from bayeszoo.reports.verdict_page import MISSING_PART

COUNTS = np.array([3, 5, 2, 4, 6, 3, 1, 4])
STANDARD = {"x": stats.norm()}


def normal_draws(*shape):
    return np.random.default_rng(0).normal(size=shape)


@pytest.fixture(scope="module")
def wrong_derivation(report):
    with pm.Model() as program:
        pm.Poisson("y", pm.Gamma("rate", 2, 1), observed=COUNTS)
    claim = {"rate": stats.gamma(2 + COUNTS.sum(), scale=1 + len(COUNTS))}
    verdict = bz.verify(program, claim, random_seed=0)
    return report(verdict, "wrong-derivation"), verdict


@pytest.fixture(scope="module")
def hundreds(report):
    draws = normal_draws(4, 250, 400)
    draws[..., 317] += 2
    draws[..., 40] += 0.7
    return report(bz.verify_draws({"x": draws}, {"x": stats.norm(np.zeros(400))}), "hundreds")


@pytest.fixture(scope="module")
def calibration(report):
    def simulate(rng):
        mu = rng.normal()
        return {"mu": mu}, rng.normal(mu)

    def too_narrow(y, rng):
        return {"mu": rng.normal(y / 2, 0.2, 100)}

    return report(bz.calibrate(simulate, too_narrow, 200, random_seed=0), "calibration")


def test_a_failing_page_leads_with_the_fault(wrong_derivation):
    page, verdict = wrong_derivation
    assert verdict.status == "fail"
    assert page.text.index(verdict.headline) < page.text.index(page.headings[0])
    assert page.headings[0] == "Exact against sampled"
    [(label, exact, sampled, *_)] = page.rows("Side by side")
    assert (label, float(exact)) == ("rate", 30 * 9)
    assert float(sampled) == pytest.approx(30 / 9, abs=0.1)


def test_a_sound_sampler_is_called_healthy_under_a_wrong_claim(wrong_derivation):
    assert wrong_derivation[0].is_healthy("Energy")
    assert wrong_derivation[0].is_healthy("Posterior predictive")


def test_of_hundreds_of_parameters_the_worst_come_first(hundreds):
    for title in ("Side by side", "What the mcmc check compared"):
        assert [row[0] for row in hundreds.rows(title)[:2]] == ["x[317]", "x[40]"]
    assert "x[317]" in "".join(hundreds.figures[0].itertext())
    assert "These are 9 of 400 scalars" in hundreds.text
    assert "385 more rows" in hundreds.text


def test_a_wrong_conditional_shows_where_it_departs(report):
    with pm.Model() as program:
        pm.Normal("y", pm.Normal("mu"), tau=pm.Gamma("tau", 2, 2), observed=1.0)
    page = report(bz.verify_conditional(program, "mu", lambda point: stats.norm()))
    assert "<td" in page.panel("What the conditional check compared")


def test_a_calibration_shows_its_ranks(calibration):
    assert "<img" in calibration.panel("Ranks")
    assert "too narrow" in calibration.text


def test_they_work_in_a_browser(wrong_derivation, hundreds, calibration, faults_in_browser):
    for page in (wrong_derivation[0], hundreds, calibration):
        assert faults_in_browser(page.path) == []


def test_the_browser_check_can_fail(tmp_path, faults_in_browser):
    path = tmp_path / "bad.html"
    path.write_text('<p style="width: 500px"><a href="gone.html">a</a><img src="gone.png">')
    faults = "\n".join(faults_in_browser(path))
    for fault in ("at 360: overflows", "broken image", "no alt text", "gone.html", "gone.png"):
        assert fault in faults


def test_chains_that_disagree_are_not_called_healthy(report):
    apart = normal_draws(4, 500) + np.arange(4)[:, None]
    bad = report(bz.verify_draws({"x": apart}, STANDARD))
    good = report(bz.verify_draws({"x": normal_draws(4, 1000)}, STANDARD))
    for title in ("ArviZ summary", "Trace", "Rank"):
        assert (good.is_healthy(title), bad.is_healthy(title)) == (True, False)


@pytest.mark.parametrize(
    "draws",
    [np.ones((4, 100)), normal_draws(2, 3), normal_draws(1, 200), 1e200 * normal_draws(2, 50)],
    ids=["constant", "three draws", "one chain", "huge"],
)
def test_poor_draws_still_get_a_whole_page(report, draws):
    assert not report(bz.verify_draws({"x": draws}, STANDARD)).is_healthy("ArviZ summary")


def test_many_rows_make_no_larger_a_page(report):
    table = pd.DataFrame({"y": normal_draws(200_000)})
    model = bz.Normal("y")
    posterior = model.fit(table)
    program = model.to_pymc(table, collapsed=True)
    page = report(bz.verify(program, posterior, checks="mcmc", random_seed=0), "many-rows")
    assert page.path.stat().st_size < 1_000_000
    assert "1,000 evenly spaced rows of the 200,000" in page.text
    assert f"all 200,000 rows, the elpd is {posterior.loo(table).elpd:,.2f}" in page.text


def test_the_prior_is_varied_tenfold(report):
    table, model = {"won": [2], "of": [10]}, bz.BetaBinomial("won", trials="of", a=11, b=11)
    page = report(bz.verify(model.to_pymc(table), model.fit(table), checks="identity"))
    [(_, mean, _, weaker, stronger, *_)] = page.rows("Sensitivity to the prior")
    expected = [13 / 32, 3.1 / 12.2, 112 / 230]
    assert [float(each) for each in (mean, weaker, stronger)] == pytest.approx(expected, abs=1e-4)
    assert not page.is_healthy("Sensitivity to the prior")


def test_a_part_that_breaks_is_named_and_costs_only_itself(tmp_path, monkeypatch, read_page):
    monkeypatch.setattr("arviz.plot_trace", lambda *_, **__: 1 / 0)
    with pytest.warns(bz.DataWarning, match="ZeroDivisionError"):
        bz.report(bz.verify_draws({"x": normal_draws(4, 100)}, STANDARD), tmp_path / "r.html")
    assert {MISSING_PART, "Rank"} <= set(read_page(tmp_path / "r.html").headings)


def test_a_model_that_is_not_fitted_is_refused_with_advice(tmp_path):
    with pytest.raises(bz.InputError, match="posterior"):
        bz.report(bz.Normal("y"), tmp_path / "r.html")
    assert not any(tmp_path.iterdir())


def test_tied_draws_are_not_ranked_in_the_order_of_their_chains():
    rng = np.random.default_rng(0)
    healthy = (rng.random((4, 1000)) < 0.9).astype(float)
    curves, band = rank_curves(healthy, ess=4000)
    assert np.abs(curves).max() < band.max() < 0.08
    healthy[0] = rng.random(1000) < 0.5
    assert np.abs(rank_curves(healthy, ess=4000)[0]).max() > 3 * band.max()


def test_states_are_traced_by_name_and_constant_draws_get_no_r_hat(report):
    bags = {"fair": {"a": 0.5, "b": 0.5}, "loaded": {"a": 0.99, "b": 0.01}}
    posterior = bz.Hypotheses("y", bags).fit({"y": ["a"] * 20})
    verdict = bz.verify_draws({"h": np.ones((4, 200), dtype=int)}, posterior)
    page = report(verdict)
    assert verdict.status == "pass"
    assert "R-hat is at most" not in page.text
    assert page.rows("ArviZ summary") == [["h", *"–" * 7]]
    assert page.is_healthy("ArviZ summary")
    svg = base64.b64decode(re.search('base64,([^"]*)', page.panel("Trace"))[1]).decode()
    assert ">loaded<" in svg


@pytest.mark.parametrize(("low", "high"), [(0, 1), (1e9, 1e9 + 3), (-2e-7, 5e-7), (1e200, 3e200)])
def test_a_sketchs_ticks_say_where_they_stand(low, high):
    sketch = Sketch("x")
    sketch.line([low, high], [0, 1], "red")
    svg = base64.b64decode(sketch.source(is_wide=True).partition(",")[2]).decode()
    start, end = map(float, re.search(r'"M([\d.]+),\S+ ([\d.]+),\S+ " fill="none"', svg).groups())
    ticks = re.findall(r"M([\d.]+),\d+v4[^>]*><text[^>]*>([^<]*)", svg)
    assert len(ticks) > 1
    for x, label in ticks:
        share = (float(label.replace(",", "")) - low) / (high - low)
        assert float(x) == pytest.approx(start + share * (end - start), abs=0.2)
