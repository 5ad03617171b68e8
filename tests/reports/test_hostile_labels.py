"""Users' names and labels stay text: in pages, in figures and in notebooks."""

import numpy as np
import pandas as pd
import pytest

import bayeszoo as bz
from bayeszoo.core.exhibits.plotting import style
from bayeszoo.reports.panels import panel

# To matplotlib, the second is a formula with an error, and the last is no entry for a legend.
LABELS = ["<script>", r"$\x$", "50%", "日本語", "_a"]
GROUP, X, Y, COUNT = "<b>g</b>", "$x^$", "体重 50%", "{{n}}&amp;"


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    x = rng.normal(size=60)
    columns = {GROUP: LABELS * 12, X: x, Y: x + rng.normal(size=60), COUNT: rng.poisson(3, 60)}
    return pd.DataFrame(columns).assign(flag=rng.choice(LABELS[:2], 60))


MODELS = [
    lambda: bz.BetaBinomial("flag", success=LABELS[1], by=GROUP),
    lambda: bz.GammaPoisson(COUNT, by=GROUP),
    lambda: bz.Normal(X, by=GROUP),
    lambda: bz.Normal(X),
    lambda: bz.LinearRegression(f"`{Y}` ~ `{X}` + `{GROUP}`"),
    lambda: bz.Ridge(f"`{Y}` ~ `{X}` + `{COUNT}`", penalty=1),
    lambda: bz.GaussianClassifier(GROUP, features=[X, Y]),
    lambda: bz.NaiveBayes(GROUP, features=[X, "flag"]),
    lambda: bz.BayesNet([(GROUP, "flag")]),
    lambda: bz.Hypotheses(
        "flag",
        {name: {LABELS[0]: p / 6, LABELS[1]: 1 - p / 6} for p, name in enumerate(LABELS, 1)},
    ),
]


@pytest.mark.parametrize("make", MODELS, ids=lambda make: make().name)
def test_every_models_figures_show_them_as_typed(make, table, tmp_path, read_page):
    posterior = make().fit(table)
    with style():
        images = [panel(each).image for each in posterior.model.part("figures").exhibits(posterior)]
    (tmp_path / "figures").write_text('"'.join(images))
    text = read_page(tmp_path / "figures").figure_text
    assert LABELS[1] in text or X in text
    assert r"\$" not in text
    if LABELS[3] in text:
        assert all(label in text for label in LABELS)
    assert "<script>" not in posterior._repr_html_()
    assert "<b>g" not in posterior._repr_html_()


@pytest.fixture(scope="module")
def page(table, report):
    model = bz.NaiveBayes(GROUP, features=[X, Y, "flag"])
    return report(bz.verify(model.to_pymc(table), model.fit(table), random_seed=0), "hostile")


def test_a_page_shows_them_as_typed(page):
    for name in (*LABELS, X, Y, GROUP):
        assert name in page.text
        assert name in page.figure_text
    assert "<script" not in page.source
    assert "<b>g" not in page.source


def test_a_comparison_shows_them_as_typed(table, report):
    models = {"<script>": bz.LinearRegression(f"`{Y}` ~ `{X}`"), X: bz.Normal(Y)}
    comparison = bz.compare(models, table[[X, Y]])
    page = report(comparison, "comparison")
    for name in models:
        assert name in page.text
        assert name in page.figure_text
    assert "<script" not in page.source + comparison._repr_html_()


def test_the_page_works_in_a_browser(page, faults_in_browser):
    assert faults_in_browser(page.path) == []


def test_a_very_long_label_does_not_widen_the_page(report, faults_in_browser):
    table = {"y": [1, 0, 1, 1], "g": ["x" * 300, "x" * 300, "\x07bell", "\x07bell"]}
    model = bz.BetaBinomial("y", by="g")
    page = report(bz.verify(model.to_pymc(table), model.fit(table), checks="identity"), "long")
    assert faults_in_browser(page.path) == []
