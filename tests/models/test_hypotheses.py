import json
import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayeszoo as bz
from bayeszoo.models.hypotheses import arguments, figures
from bayeszoo.models.hypotheses.exact import HypothesesPosterior

LIME = np.array([0, 0.25, 0.5, 0.75, 1])
PRIOR = [0.1, 0.2, 0.4, 0.2, 0.1]
NAMES = ["h1", "h2", "h3", "h4", "h5"]
BAGS = {name: {"cherry": 1 - lime, "lime": lime} for name, lime in zip(NAMES, LIME, strict=True)}
COLUMNS = {"cherry": 1 - LIME, "lime": LIME}
MODEL = bz.Hypotheses("flavor", BAGS, PRIOR)


def candies(limes, cherries=0):
    return {"flavor": ["lime"] * limes + ["cherry"] * cherries}


def test_three_limes():
    post = MODEL.fit(candies(3))
    assert post.summary()["mean"].tolist() == pytest.approx([0, 1 / 76, 4 / 19, 27 / 76, 8 / 19])
    assert post.predict(candies(1))["p_lime"].item() == pytest.approx(121 / 152, rel=1e-14)
    assert post.log_evidence == pytest.approx(math.log(19 / 80))
    assert post.logpdf({"h": "h5"}) == post.logpdf({"h": 4}) == pytest.approx(math.log(8 / 19))
    assert post.logpdf({"h": -1}) == post.logpdf({"h": 0}) == post.logpdf({"h": 1.5}) == -np.inf


def test_history_sets_the_three_predictions_side_by_side():
    steps = MODEL.fit(candies(3)).history(candies(3))
    assert steps["posterior"].loc[0].tolist() == pytest.approx(PRIOR)
    assert steps["posterior"].loc[2].tolist() == pytest.approx([0, 1 / 26, 4 / 13, 9 / 26, 4 / 13])
    assert steps["bayes", "lime"].tolist() == pytest.approx([1 / 2, 13 / 20, 19 / 26, 121 / 152])
    assert steps["map", "lime"].tolist() == [0.5, 0.5, 0.75, 1]
    np.testing.assert_equal(steps["ml", "lime"].to_numpy(), [np.nan, 1, 1, 1])


def test_map_has_the_shortest_description():
    post = MODEL.fit(candies(2))
    bits = post.description_lengths()
    assert bits.loc["h3"].tolist() == pytest.approx([math.log2(2.5), 2, math.log2(10)])
    assert bits.loc["h1", "total_bits"] == np.inf
    assert bits["total_bits"].argmin() == post.estimate("map")["h"] == 3
    assert bits["data_bits"].argmin() == post.estimate("ml")["h"] == 4


@given(st.integers(0, 40), st.integers(1, 40))
def test_agrees_with_rational_arithmetic(limes, cherries):
    def weights(limes, cherries):
        pairs = zip(PRIOR, map(Fraction, LIME), strict=True)
        return [Fraction(p) * share**limes * (1 - share) ** cherries for p, share in pairs]

    post = MODEL.fit(candies(limes, cherries))
    evidence = sum(weights(limes, cherries))
    exact = [float(weight / evidence) for weight in weights(limes, cherries)]
    assert post.summary()["mean"].tolist() == pytest.approx(exact, rel=1e-11)
    # Without its only cherry, the all-lime bag is possible again.
    left_out = math.log(evidence / sum(weights(limes, cherries - 1)))
    assert post.loo(candies(limes, cherries)).elpd_i[-1] == pytest.approx(left_out, abs=1e-11)


def test_a_million_observations():
    limes, cherries = 630_930, 369_070
    post = MODEL.fit({"flavor": np.repeat(["lime", "cherry"], [limes, cherries])})
    log_odds = math.log(0.5) + limes * math.log(1.5) + cherries * math.log(0.5)
    assert post.logpdf({"h": "h4"}) - post.logpdf({"h": "h3"}) == pytest.approx(log_odds, abs=1e-8)
    assert 0.1 < post.summary().loc["h[h3]", "mean"] < 0.9
    assert np.isfinite(post.logpdf({"h": "h2"}))


def test_data_that_no_hypothesis_allows():
    model = bz.Hypotheses("flavor", {"red": {"cherry": 1}, "green": {"lime": 1}})
    for attempt in (model.fit, model.to_pymc, model.fit(candies(2)).update):
        with pytest.raises(bz.InputError, match=r"No hypothesis allows.*'red' gives.*'lime'"):
            attempt(candies(1, 1))
    with pytest.raises(bz.InputError, match="'green' has prior probability 0"):
        bz.Hypotheses("flavor", model.likelihoods, [1, 0]).fit(candies(1))
    with pytest.raises(bz.InputError, match="'mint' in the row with index 1"):
        model.fit({"flavor": ["lime", "mint"]})


@pytest.mark.parametrize(
    ("likelihoods", "prior"),
    [
        (pd.DataFrame(COLUMNS, index=NAMES), pd.Series(PRIOR, NAMES)[::-1]),
        (pd.DataFrame({"bag": NAMES, **COLUMNS}), pd.Series(PRIOR)),
        (COLUMNS, np.array(PRIOR)),
        (list(BAGS.values()), dict(zip(NAMES, PRIOR, strict=True))),
        (BAGS | {"h1": {"cherry": 1}, "h2": {"lime": "1/4", "cherry": "3/4"}}, PRIOR),
        (arguments.parse_likelihoods(json.dumps(BAGS)), arguments.parse_prior(".1,.2,2/5,.2,.1")),
    ],
)
def test_spellings_give_one_model(likelihoods, prior):
    assert bz.Hypotheses("flavor", likelihoods, prior) == MODEL


def test_a_file_of_likelihoods_with_numbers_for_names_and_outcomes(tmp_path):
    (tmp_path / "coins.csv").write_text("bias,0,1\n0.5,1/2,1/2\n0.9,0.1,0.9\n")
    post = bz.Hypotheses("toss", tmp_path / "coins.csv").fit({"toss": [1, 1, 0]})
    assert post.summary()["mean"].to_dict() == pytest.approx(
        {"h[0.5]": 125 / 206, "h[0.9]": 81 / 206}
    )
    post.save(tmp_path / "post.json")
    assert bz.load(tmp_path / "post.json").model == post.model


@pytest.mark.parametrize(
    ("likelihoods", "prior", "message"),
    [
        ({}, None, "no hypotheses"),
        ({"a": 0.5, "b": 0.5}, None, "not a table"),
        ({"a": {"x": 0.5, "y": 0.6}}, None, "'a'.*sum to 1.1"),
        ({"a": {"x": -0.5, "y": 1.5}}, None, "'x' has probability -0.5"),
        ({"a": {"x": "half", "y": 0.5}}, None, "'x' has probability half"),
        (pd.DataFrame({"x": [1, 1]}, index=["a", "a"]), None, "hypotheses repeat: 'a'"),
        (BAGS, [0.5, 0.5], "each of the 5 hypotheses"),
        (BAGS, 1, "each of the 5 hypotheses"),
        (BAGS, [1, 2, 4, 2, 1], "'h2' has probability 2"),
        (BAGS, [0.1] * 5, "prior.*sum to 0.5"),
        (BAGS, dict.fromkeys([*NAMES[:4], "h6"], 0.2), "'h5', 'h6'"),
    ],
)
def test_bad_arguments(likelihoods, prior, message):
    with pytest.raises(bz.InputError, match=message):
        bz.Hypotheses("flavor", likelihoods, prior)


@pytest.mark.parametrize(("rows", "count"), [(5, 2), (3000, 1)])
def test_figures_cope_with_many_hypotheses_and_odd_names(rows, count):
    shares = np.linspace(0, 1, 301)
    grid = pd.DataFrame({"$x": shares, "_y": 1 - shares}, index=[f"${p}$" for p in shares])
    post = bz.Hypotheses("v", grid).fit({"v": np.resize(["$x", "_y", "$x"], rows)})
    drawn = figures.exhibits(post)
    assert len(drawn) == count
    for exhibit in drawn:
        exhibit.figure.draw_without_rendering()


def test_a_closed_form_that_forgets_the_prior_is_rejected():
    class WithoutPrior(HypothesesPosterior):
        def __init__(self, model, digest):
            super().__init__(bz.Hypotheses(model.target, model.likelihoods), digest)

    program, post = MODEL.to_pymc(candies(3)), MODEL.fit(candies(3))
    assert bz.verify(program, post, checks=("identity",)).status == "pass"
    wrong = WithoutPrior(MODEL, post.digest)
    assert bz.verify(program, wrong, checks=("identity",)).status == "fail"


def test_a_constant_chain_passes_only_where_the_posterior_is_certain():
    constant = {"h": np.full((4, 1000), 4)}
    assert bz.verify_draws(constant, MODEL.fit(candies(200))).status == "pass"
    assert bz.verify_draws(constant, MODEL.fit(candies(3))).status == "fail"
