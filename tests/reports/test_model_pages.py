"""The page of each model's first example. Exact draws stand in for the sampler's, to save time."""

import inspect
import re

import pytest

import bayeszoo as bz
from bayeszoo.models import find_model, model_names


@pytest.fixture(scope="module", params=model_names())
def shown(request, report):
    example = find_model(request.param).examples()[0]
    table = example.load()
    posterior = example.model.fit(table)
    # As many as a real page has: with fewer, PSIS is biased where each row has a latent value.
    exact = posterior.sample(4000, random_seed=0)["posterior"]
    draws = {name: each.values.reshape(4, 1000, *each.shape[2:]) for name, each in exact.items()}
    program = example.model.to_pymc(table)
    verdict = bz.verify(
        program, posterior, checks="mcmc", draws=draws, false_alarm_rate=1e-9, random_seed=0
    )
    return report(verdict, request.param), posterior, table


def test_it_has_every_part(shown):
    page, posterior, _ = shown
    parts = {"Estimates", "Graph", "Derivation", "In PyMC", "In closed form", "Side by side"}
    parts |= {"ArviZ summary", "Trace", "Rank", "Posterior predictive", "Leave-one-out"}
    assert parts <= set(page.headings)
    assert "<img" in page.source.split('id="the-')[1].split("<h3>Estimates")[0]
    has_strength = posterior.model.with_prior_strength(2) is not None
    assert ("Sensitivity to the prior" in page.headings) == has_strength
    assert "Random seed 0." in page.text


def test_bare_arrays_of_draws_take_the_claims_labels(shown):
    page, posterior, _ = shown
    labels = {label for parameter in posterior.parameters for label in parameter.labels}
    summarised = {row[0] for row in page.rows("ArviZ summary")}
    assert summarised == labels or any(parameter.states for parameter in posterior.parameters)


def test_the_code_is_that_of_the_real_files(shown):
    page, posterior, _ = shown
    for code in (posterior.model.part("program").rowwise, type(posterior)):
        assert inspect.getsource(code) in page.text


def test_no_latex_is_left_in_the_derivation(shown):
    derivation = shown[0].panel("Derivation").split("</section>")[0]
    assert "<math" in derivation
    assert re.findall(r"\\\w+|\$", derivation) == []


def test_psis_stands_beside_exact_leave_one_out(shown):
    page, posterior, table = shown
    exact, estimate = (float(row[1].replace(",", "")) for row in page.rows("Leave-one-out"))
    # Where ArviZ doubts its own estimate, that is still near for these examples.
    allowed = 0.2 * abs(exact) + 1 if "unreliable" in page.panel("Leave-one-out") else 1.5
    assert estimate == pytest.approx(exact, abs=allowed)
    elpd = posterior.loo(table).elpd
    assert exact == pytest.approx(elpd, abs=0.006) or f"elpd is {elpd:,.2f}" in page.text


def test_it_works_in_a_browser(shown, faults_in_browser):
    assert faults_in_browser(shown[0].path) == []
