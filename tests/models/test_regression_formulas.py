"""Formulas mean what they mean to formulaic, stream from files, and are never run."""

import json
import warnings

import formulaic
import numpy as np
import pandas as pd
import pytest

import bayeszoo as bz
from bayeszoo.core.formulas import design
from bayeszoo.core.tables import table as tables
from bayeszoo.core.tables.files import delimited
from bayeszoo.models.linear_regression import formula_model


def simulated(rows=60):
    rng = np.random.default_rng(0)
    numbers = {name: rng.uniform(1, 3, rows) for name in ("y", "x", "z", "body mass")}
    labels = {"g": list("abc"), "h": ["u", "v"], "k": [1, 2, 3]}
    return pd.DataFrame(numbers | {name: rng.choice(each, rows) for name, each in labels.items()})


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1)
    monkeypatch.setattr(tables, "CHUNK_CELLS", 1)


@pytest.mark.parametrize(
    "terms",
    [
        "x * g",
        "0 + g + h",
        "g:h",
        "g * h * x - g:h",
        "g / x",
        "(x + z + g)**2",
        "x + `body mass`:h - 1",
        "C(k) + C(g, contr.sum)",
        "C(g, contr.treatment(base='b'))",
        "C(g, levels=['c', 'a', 'b'])",
        "np.log(x) + I(x**2) + {x / z}",
        "center(x):scale(z)",
        "poly(x, 3) * h",
        "poly(x, 2, raw=True)",
        "bs(x, df=6)",
        "bs(x, knots=[1.5, 2], degree=2)",
    ],
)
def test_the_design_is_formulaics(terms):
    table = simulated()
    expected = formulaic.model_matrix(terms, table)
    model = bz.LinearRegression(f"y ~ {terms}").fit(table).model
    assert model.design.labels == list(expected.columns)
    # A few rows alone are coded with what was learned from all of them.
    found = model.design.matrix(model.open(table.tail(3)).whole())[:, :-1]
    assert found == pytest.approx(expected.tail(3).to_numpy(dtype=float))


def test_a_dot_stands_for_the_other_columns_whatever_their_names():
    table = simulated()[["y", "x", "z", "body mass", "k"]].set_axis(
        ["y", "class", "Sepal.Length", "体重 (kg)", "ID"], axis=1
    )
    labels = bz.LinearRegression("y ~ . - id").fit(table).model.design.labels
    assert labels == ["Intercept", "class", "Sepal.Length", "体重 (kg)"]


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x * g",
        "y ~ C(g, Treatment('c')) + z",
        "scale(y) ~ poly(x, 4) * h + center(z)",
        "y ~ bs(x, df=5) + scale(log(scale(z) + 5))",
    ],
)
def test_streaming_gives_the_posterior_of_one_fit(formula, tmp_path, small_chunks, monkeypatch):
    table = simulated(9_000).sort_values(["g", "x"])
    table.iloc[::50, 2] = np.nan
    table.to_csv(tmp_path / "sorted.csv", index=False)
    with warnings.catch_warnings(action="ignore", category=bz.DataWarning):
        streamed = bz.LinearRegression(formula).fit(tmp_path / "sorted.csv")
        monkeypatch.undo()
        whole = bz.LinearRegression(formula).fit(table)
    pd.testing.assert_frame_equal(streamed.summary(), whole.summary(), rtol=1e-9, atol=1e-12)
    assert streamed.log_evidence == pytest.approx(whole.log_evidence, rel=1e-9)


def test_categories_cost_no_second_pass_unless_a_label_is_late(small_chunks, monkeypatch):
    passes, reduce = [], tables.Table.reduce
    monkeypatch.setattr(tables.Table, "reduce", lambda *given: passes.append(1) or reduce(*given))
    bz.LinearRegression("y ~ x * g").fit(simulated(5_000))
    assert len(passes) == 1


def test_an_undefined_term_deep_in_a_file_names_its_row(tmp_path, small_chunks):
    table = simulated(6_000)
    table.loc[5_000, "x"] = -1
    table.to_csv(tmp_path / "data.csv", index=False)
    with pytest.raises(bz.InputError, match=r"log\(x\) is undefined in row 5,002"):
        bz.LinearRegression("y ~ log(x) + g").fit(tmp_path / "data.csv")


def test_a_new_label_is_refused_unless_it_was_declared():
    table = simulated()
    early, late = table[table.g != "c"], table[table.g == "c"]
    with pytest.raises(bz.InputError, match="no weight for a new label"):
        bz.LinearRegression("y ~ g").fit(early).update(late)
    post = bz.LinearRegression("y ~ C(g, levels=['a', 'b', 'c'])").fit(early).update(late)
    assert post.predict({"g": ["c"]})["mean"].item() == pytest.approx(late.y.mean(), rel=0.01)


@pytest.mark.parametrize(
    "term",
    [
        "open({path!r}, 'w')",
        "I(x + (open({path!r}, 'w') is None))",
        "{{__import__('pathlib').Path({path!r}).touch()}}",
        "np.savetxt({path!r}, x)",
        "x.to_csv({path!r})",
        "poly(x, open({path!r}, 'w'))",
        "C(g, levels=[open({path!r}, 'w')])",
        "I([open({path!r}, 'w') for each in x])",
    ],
)
def test_a_saved_formula_is_never_run(term, tmp_path):
    witness, saved = tmp_path / "witness", tmp_path / "saved.json"
    bz.LinearRegression("y ~ x").fit(simulated()).save(saved)
    edited = json.dumps("y ~ " + term.format(path=str(witness)))
    for count in (1, -1):  # The model's own copy of the formula, and then its coding's too.
        copy = tmp_path / "edited.json"
        copy.write_text(saved.read_text().replace('"y ~ x"', edited, count))
        with pytest.raises(bz.InputError, match="formula"):
            bz.load(copy).predict(simulated())
    assert not witness.exists()


def test_a_saved_coding_keeps_what_its_transforms_learned(tmp_path):
    table = simulated()
    post = bz.LinearRegression("log(y) ~ poly(x, 2) * g + bs(z, df=4) + scale(k)").fit(table)
    post.save(tmp_path / "saved.json")
    loaded = bz.load(tmp_path / "saved.json")
    pd.testing.assert_frame_equal(loaded.predict(table.head(2)), post.predict(table).head(2))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("~ x", "names no response"),
        ("y + z ~ x", "one numeric response"),
        ("g ~ x", "holds labels"),
        ("y ~ y", "both sides"),
        ("y ~ 0", "no weight to fit"),
        ("y ~ body mass", "backticks"),
        ("y ~ xx", "Did you mean 'x'"),
        ("y ~ x^2", r"I\(x\*\*2\)"),
        ("y ~ I(x - x.mean())", r"center\(x\)"),
        ("y ~ C(g, Treatment('q'))", "base level 'q'"),
        ("y ~ poly(k, 3)", "3 distinct values"),
        ("y ~ bs(x, knots=2)", "as a list"),
        ("y ~ I(x * 1e200)", "too large"),
        ("y ~ poly(x, 1000000)", "limit on a degree"),
        ("y ~ C(x):C(z)", "more than 2,000 columns"),
        pytest.param("y ~ " + "*".join(f"I(x + {n})" for n in range(40)), "2,000", id="product"),
        pytest.param("y ~ " + "x + " * 30_000 + "z", "limit is 100,000", id="length"),
    ],
)
def test_a_bad_formula_is_refused_with_its_cause(formula, message):
    with pytest.raises(bz.InputError, match=message):
        bz.LinearRegression(formula).fit(simulated())


@pytest.mark.parametrize(
    ("labels", "message"), [([f"id{n}" for n in range(60)], "If it is an ID"), ("a", "one label")]
)
def test_a_useless_category_is_pointed_out(labels, message):
    with pytest.warns(bz.DataWarning, match=message):
        bz.LinearRegression("y ~ x + g").fit(simulated().assign(g=labels))


def test_a_design_too_wide_to_build_at_once_is_built_in_parts(monkeypatch):
    table, model = simulated(500), bz.LinearRegression("y ~ x * g + bs(z, df=4)")
    whole = model.fit(table)
    expected = whole.predict(table)
    monkeypatch.setattr(formula_model, "_MOST_CELLS", 700)
    monkeypatch.setattr(design, "_BLOCK_CELLS", 1)
    pd.testing.assert_frame_equal(model.fit(table).predict(table), expected, rtol=1e-10)
