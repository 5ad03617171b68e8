"""Pages of verdicts on other people's models and samplers, the failing ones above all."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy import stats

import bayeszoo as bz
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
    assert f"all 200,000 rows, the exact elpd is {posterior.loo(table).elpd:,.2f}" in page.text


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


def test_a_posterior_is_refused_with_advice(tmp_path):
    with pytest.raises(bz.InputError, match=r"verify\(model.to_pymc"):
        bz.report(bz.Normal("y").fit({"y": [1.0, 2.0, 4.0]}), tmp_path / "r.html")
    assert not any(tmp_path.iterdir())
