import subprocess
import sys
from textwrap import dedent

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import stats

import bayeszoo as bz
from bayeszoo.reports.tables import number, tabulate


@pytest.fixture
def posterior():
    return bz.BetaBinomial("won", trials="of").fit({"won": [2], "of": [10]})


def test_a_posterior_is_a_table(posterior):
    assert '<td class="number">0.2500</td>' in posterior._repr_html_()
    assert "95% equal-tailed" in posterior._repr_html_()


def test_a_verdict_is_a_table():
    draws = {"x": np.random.default_rng(0).normal(3, 1, (4, 200))}
    shown = bz.verify_draws(draws, {"x": stats.norm()})._repr_html_()
    assert "FAIL" in shown
    assert '<td class="word">mcmc</td>' in shown


def test_a_plot_is_a_figure_that_draws_itself_and_saves(posterior, tmp_path):
    figure = posterior.plot()
    assert isinstance(figure, Figure)
    assert figure._repr_html_().startswith('<img src="data:image/svg')
    figure.savefig(tmp_path / "plot.png")


def test_a_loaded_posterior_plots_without_its_rows(tmp_path):
    table = {"x": [1.0, 2.0, 3.0, 5.0], "y": [1.0, 2.5, 2.9, 5.2]}
    bz.LinearRegression("y ~ x").fit(table).save(tmp_path / "saved.json")
    assert bz.load(tmp_path / "saved.json").plot().axes


def test_a_table_needs_no_matplotlib_and_a_report_of_draws_no_pymc(tmp_path):
    script = """
        import sys, scipy.stats as st, bayeszoo as bz
        bz.Normal("y").fit({"y": [1.0, 2.0, 4.0]})._repr_html_()
        assert "matplotlib" not in sys.modules
        bz.report(bz.verify_draws({"x": st.norm.rvs(size=(2, 50))}, {"x": st.norm()}), "r.html")
        assert "pymc" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", dedent(script)], cwd=tmp_path, check=True)


@given(st.floats(allow_nan=False, min_value=-1e300, max_value=1e300))
def test_a_number_keeps_three_digits_at_any_size(value):
    assert float(number(value).replace(",", "")) == pytest.approx(value, rel=5e-3, abs=0)


def test_a_mean_keeps_the_digits_that_its_sd_resolves():
    table = {"mean": 1e9 + 2.25, "sd": [0.5, np.inf], "lower": 1e9, "upper": 1e9 + 4}
    means = [row[0] for row in tabulate(pd.DataFrame(table)).rows]
    assert means == ["1,000,000,002.250", "1,000,000,002.25"]
