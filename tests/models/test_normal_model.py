import json
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import bayeszoo as bz
from bayeszoo.core.tables import table as tables

D = bz.NormalInverseGamma(0, 1, 1, 1)
TABLE = pd.DataFrame({"y": [4.1, 5.3, 2.2, 6.0, 9.4, 7.7, 8.1, 12.0, 9.9], "g": list("aaaabbbbb")})
MODELS = {
    "default": bz.Normal("y", by="g"),
    "stated": bz.Normal("y", by="g", prior=bz.NormalInverseGamma(3, 0.4, 2.5, 1.7)),
    "reference": bz.Normal("y", by="g", prior="reference"),
    "known, default": bz.Normal("y", by="g", noise_sd=1.7),
    "known, stated": bz.Normal("y", prior=stats.norm(3, 2), noise_sd=1.7),
    "known, flat": bz.Normal("y", by="g", prior="reference", noise_sd=1.7),
}


def test_the_small_cases_that_other_libraries_got_wrong():
    posterior = bz.Normal("y", prior=D).fit({"y": [1, 2, 3]})
    assert posterior.distribution == bz.NormalInverseGamma(1.5, 4, 2.5, 3.5)
    assert posterior.estimate("map") == {"mu": 1.5, "sigma2": 0.875}
    assert posterior.estimate("ml") == pytest.approx({"mu": 2, "sigma2": 2 / 3})
    student = stats.t(5, 1.5, 1.75**0.5)
    expected = [1.5, (35 / 12) ** 0.5, *student.interval(0.95)]
    assert posterior.predict({"y": [0]}).iloc[0].tolist() == pytest.approx(expected)
    assert posterior.log_predictive({"y": [7]}) == pytest.approx(student.logpdf([7]))
    far = bz.Normal("y", prior=bz.NormalInverseGamma(1e9 + 2, 1, 1, 1))
    assert far.fit({"y": 1e9 + np.array([1, 2, 3])}).distribution.scale == 2


def test_midge_wings_as_hoff_has_them():
    example = bz.Normal.examples()[0]
    posterior = example.model.fit(example.load())
    joint = posterior.distribution
    assert (joint.precision, 2 * joint.shape) == (10, 10)
    assert (joint.mean, joint.scale / joint.shape) == pytest.approx((1.814, 0.015324))
    assert posterior.marginal("mu").interval(0.95) == pytest.approx((1.72677754, 1.90122246))


@pytest.mark.parametrize("name", [f"NumAcc{number}" for number in range(1, 5)])
def test_nist_numerical_accuracy(reference_data, name):
    """The sd is as near the certified one as that of the values, once rounded to doubles, is."""
    sets = json.loads((reference_data / "nist" / "certified.json").read_text())
    known = next(part[name] for part in sets.values() if isinstance(part, dict) and name in part)
    path = reference_data / "nist" / f"{name}.csv"
    values = [Fraction(float(line)) for line in path.read_text().split()[1:]]
    mean = sum(values) / len(values)
    ceiling = float(sum((x - mean) ** 2 for x in values) / (len(values) - 1)) ** 0.5
    joint = bz.Normal("y", prior="reference").fit(path).distribution
    assert joint.mean == pytest.approx(float(known["mean"]), rel=1e-15)
    assert (joint.scale / joint.shape) ** 0.5 == pytest.approx(ceiling, rel=1e-14)
    assert (joint.scale / joint.shape) ** 0.5 == pytest.approx(float(known["sd"]), rel=1e-8)


def test_evidence_against_the_joint_law_of_all_rows():
    def among(rows, prior_rows):
        return np.eye(rows) + 1 / prior_rows

    expected = sum(
        stats.multivariate_t.logpdf(y, [3] * len(y), 1.7 / 2.5 * among(len(y), 0.4), df=5)
        for _, y in TABLE.groupby("g")["y"]
    )
    assert MODELS["stated"].fit(TABLE).log_evidence == pytest.approx(expected, abs=1e-10)
    known = stats.multivariate_normal.logpdf(TABLE["y"], [3] * 9, 1.7**2 * among(9, 0.85**2))
    assert MODELS["known, stated"].fit(TABLE).log_evidence == pytest.approx(known, abs=1e-10)


def test_the_reference_prior_gives_the_classical_intervals():
    values = TABLE["y"][:4]
    posterior = MODELS["reference"].fit(TABLE)
    classical = stats.ttest_1samp(values, 0).confidence_interval()
    assert posterior.marginal("mu[a]").interval(0.95) == pytest.approx(tuple(classical))
    assert posterior.log_evidence is None
    known = MODELS["known, flat"].fit(TABLE).marginal("mu[a]")
    assert (known.mean(), known.std()) == pytest.approx((values.mean(), 0.85))


def test_groups_compare_as_their_means_differ():
    compared = MODELS["known, flat"].fit(TABLE).compare_groups()
    difference = stats.norm(9.42 - 4.4, 1.7 * np.sqrt(1 / 4 + 1 / 5))
    assert compared.loc["a", "p_best"] == pytest.approx(difference.cdf(0), rel=1e-6)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("change", [0, 1e11, [1e7] + [0] * 8], ids=["plain", "far", "outlier"])
def test_leave_one_out_equals_refitting(name, change):
    table = TABLE.assign(y=TABLE["y"] + change)
    posterior = MODELS[name].fit(table)
    refits = [
        posterior.model.fit(table.drop(index=row)).log_predictive(table.loc[[row]])[0]
        for row in table.index
    ]
    assert posterior.loo(table).elpd_i == pytest.approx(refits, rel=1e-12, abs=1e-8)


def test_an_outlier_that_cannot_be_scored_afresh_is_warned_of(monkeypatch):
    table = {"y": np.r_[np.linspace(0, 1, 3_000), 1e12]}
    monkeypatch.setattr(tables, "CHUNK_CELLS", 1)
    with pytest.warns(bz.DataWarning, match="index 3000 has lost digits"):
        bz.Normal("y", prior=D).fit(table).loo(table)


@given(st.floats(-30, 30), st.floats(-100, 100))
def test_a_change_of_unit_changes_no_conclusion(exponent, zero):
    unit = 10.0**exponent
    plain = MODELS["default"].fit(TABLE).predict(TABLE)["upper"]
    converted = MODELS["default"].fit(TABLE.assign(y=(TABLE["y"] + zero) * unit)).predict(TABLE)
    assert (converted["upper"] / unit - zero).tolist() == pytest.approx(plain.tolist())


def test_the_default_prior_leaves_unlike_groups_their_own_spread():
    noise = stats.zscore(np.random.default_rng(0).normal(size=30))
    table = {"y": np.r_[1e-3 * noise, 1e6 + 1e3 * noise], "g": ["tight"] * 30 + ["wide"] * 30}
    medians = bz.Normal("y", by="g").fit(table).summary()["median"]
    assert medians[["sigma2[tight]", "sigma2[wide]"]].tolist() == pytest.approx([1e-6, 1e6], 0.2)


@pytest.mark.parametrize("values", [[5.0], [0.0], [0.1] * 7])
def test_values_that_do_not_vary(values):
    summary = bz.Normal("y").fit({"y": values}).summary()
    assert summary.loc["mu", "median"] == values[0]
    assert 0 < summary.loc["sigma2", "median"] < np.inf
    with pytest.raises(bz.InputError, match="needs two different values"):
        bz.Normal("y", prior="reference").fit({"y": values})


def test_update_takes_in_a_new_group():
    first = MODELS["default"].fit(TABLE.tail(5))
    updated = first.update(TABLE.head(4))
    pd.testing.assert_frame_equal(updated.summary(), first.model.fit(TABLE).summary())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"noise_sd": 0}, "noise_sd must be a positive"),
        ({"by": "y"}, "both the target and the groups"),
        ({"prior": stats.norm(0, 1)}, "Without noise_sd"),
        ({"prior": D, "noise_sd": 1}, "With known noise"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(bz.InputError, match=message):
        bz.Normal("y", **arguments)


@pytest.mark.parametrize("name", ["reference", "known, stated", "known, flat"])
@pytest.mark.parametrize("collapsed", [False, True])
def test_the_programs_that_no_example_shows(name, collapsed):
    program = MODELS[name].to_pymc(TABLE, collapsed)
    assert bz.verify(program, MODELS[name].fit(TABLE), checks=("identity",)).status == "pass"


def test_a_closed_form_that_adds_n_to_the_shape_is_rejected():
    def claim(shape):
        return {
            "sigma2": stats.invgamma(shape, scale=3.5),
            "mu": lambda sigma2: stats.norm(1.5, np.sqrt(sigma2 / 4)),
        }

    program = bz.Normal("y", prior=D).to_pymc({"y": [1, 2, 3]})
    assert bz.verify(program, claim(1 + 3 / 2), checks=("identity",)).status == "pass"
    assert bz.verify(program, claim(1 + 3), checks=("identity",)).status == "fail"
