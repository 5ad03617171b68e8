import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import bayeszoo as bz


def test_evidence_of_counts_includes_the_binomial_coefficient():
    counts = bz.BetaBinomial("k", trials="n").fit({"k": [2], "n": [10]})
    rows = bz.BetaBinomial("k").fit({"k": [1, 1] + [0] * 8})
    assert np.exp(counts.log_evidence) == pytest.approx(1 / 11, rel=1e-13)
    assert np.exp(rows.log_evidence) == pytest.approx(1 / 495, rel=1e-13)


def test_placenta_previa_table(reference_data):
    book = json.loads((reference_data / "textbook.json").read_text())["bda3_placenta_previa"]
    for mean, weight, *published in book["published_table_2_1"]["rows"]:
        model = bz.BetaBinomial("girls", trials="births", a=mean * weight, b=(1 - mean) * weight)
        theta = model.fit({"girls": [437], "births": [980]}).summary().loc["theta"]
        assert theta[["median", "lower", "upper"]].tolist() == pytest.approx(published, abs=1e-3)


@given(st.lists(st.booleans(), min_size=1, max_size=30), st.floats(0.1, 20), st.floats(0.1, 20))
def test_one_candy_at_a_time_is_polyas_urn(cherries, a, b):
    posterior = bz.BetaBinomial("cherry", a=a, b=b).fit({"cherry": cherries[:1]})
    for cherry in cherries[1:]:
        posterior = posterior.update({"cherry": [cherry]})
    count, total = sum(cherries), len(cherries)
    one_order = stats.betabinom.logpmf(count, total, a, b) - np.log(math.comb(total, count))
    assert posterior.log_evidence == pytest.approx(one_order, abs=1e-10)


def test_an_outcome_never_seen_keeps_its_smoothed_share():
    posterior = bz.BetaBinomial("flavor", success="cherry").fit({"flavor": ["lime"] * 3})
    assert posterior.predict({"x": [0]}).iloc[0].tolist() == pytest.approx(["lime", 0.2, 0.8])
    assert posterior.estimate("ml") == posterior.estimate("map") == {"theta": 0}


@pytest.mark.parametrize("outcomes", [[1, 1, 0], [True, True, False], ["Yes", "Yes", "No"]])
def test_the_usual_outcomes_need_no_success(outcomes):
    posterior = bz.BetaBinomial("y").fit({"y": outcomes})
    assert posterior.marginal("theta").args == (3, 2)
    assert posterior.predict({"y": outcomes})["label"].tolist() == outcomes[:1] * 3


@pytest.mark.parametrize(
    ("arguments", "table", "message"),
    [
        ({"trials": "n"}, {"y": [1, 5], "n": [2, 4]}, "index 1, but successes cannot be more"),
        ({"success": "a"}, {"y": ["a", "b", "c"]}, "takes two"),
        ({}, {"y": ["a", "b"]}, "which is the success"),
        ({}, {"y": [None, None]}, "nothing to fit"),
    ],
)
def test_bad_rows(arguments, table, message):
    with pytest.raises(bz.InputError, match=message):
        bz.BetaBinomial("y", **arguments).fit(table)


def test_a_closed_form_that_loses_one_count_is_rejected():
    model, table = bz.BetaBinomial("k", trials="n"), {"k": [437], "n": [980]}
    wrong = model.fit(table)
    wrong.b = wrong.b - 1
    program = model.to_pymc(table)
    assert bz.verify(program, model.fit(table), checks=("identity",)).status == "pass"
    assert bz.verify(program, wrong, checks=("identity",)).status == "fail"


def test_counts_beyond_32_bits_are_not_accused():
    model, table = bz.BetaBinomial("k", trials="n"), {"k": [3 * 10**9], "n": [10**10]}
    bz.verify(model.to_pymc(table), model.fit(table), checks="identity").raise_for_status()
