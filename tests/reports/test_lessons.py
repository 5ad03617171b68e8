"""Each lesson runs as a student would paste it, and gives the numbers of its page."""

import base64
import json
import re

import numpy as np
import pandas as pd
import pytest

from bayeszoo.core.exhibits import Example
from bayeszoo.core.fit_checks import without_fit_checks
from bayeszoo.inference.programs import as_program
from bayeszoo.models import find_model, model_names
from bayeszoo.reports.lessons import lesson_of, model_code, table_code

SUBJECTS = {
    each.slug: each if isinstance(each, Example) else each.example
    for model in map(find_model, model_names())
    for each in (*model.examples(), *model.studies())
    if isinstance(each, Example) or each.example
}
# The means that opening sentences quote: the label, and how the sentence writes it.
QUOTED = {
    "candy": {"theta": "{:.3f}"},
    "candy-bags": {"h[h5]": "{:.2f}", "h[h4]": "{:.2f}"},
    "coal-mining": {"before": "{:.1f}", "after": "{:.1f}"},
    "diabetes-ridge": {"w[bmi]": "{:.0f}", "w[s5]": "{:.0f}", "w[bp]": "{:.0f}"},
    "eight-schools": {"population_mean": "about {:.0f} points", "mu[A]": "{:.0f}"},
    "ethanol": {"noise_sd": "{:.2f}"},
    "iris": {"mu[setosa, petal_length]": "{:.2f} cm"},
    "known-noise-line": {"w[Intercept]": "{:.2f}", "w[x]": "{:.2f} x"},
    "mendel-peas": {"h[3:1]": "{:.4f}"},
    "midge": {"mu": "{:.2f} mm"},
    "nile": {"level_sd": "{:.0f} a year"},
    "penguin-groups": {"mu[Gentoo]": "{:,.0f} g", "mu[Adelie]": "{:,.0f} g"},
    "penguin-mass": {"w[flipper_length_mm]": "{:.0f} g"},
    "placenta-previa": {"theta": "{:.3f}"},
    "rat-tumours": {"theta[71]": "{:.0%}", "population_mean": "{:.0%}"},
    "sleep-study": {"w[Days]": "{:.1f} ms", "sd_Subject_Days": "{:.1f} ms"},
}


def cells_of(slug):
    """Those of the notebook that the page offers."""
    lesson = lesson_of(slug, slug, SUBJECTS[slug])
    assert lesson, f"Write models/<topic>/lessons/{slug}.md"
    notebook = json.loads(base64.b64decode(lesson.notebook_link().partition(",")[2]))
    return notebook, [x["source"] for x in notebook["cells"] if x["cell_type"] == "code"]


def pasted(*blocks):
    namespace = {}
    exec("\n".join(blocks), namespace)
    return namespace


def compare(example, data, model, closed_form):
    table = example.load()
    with without_fit_checks():
        posterior = example.model.fit(table)
    summary, answer = posterior.summary(), pasted(data, closed_form)["answer"]
    assert answer
    opening = lesson_of(example.slug, "", example).answer
    for label, written in QUOTED.get(example.slug, {}).items():
        assert written.format(summary["mean"][label]) in opening
    for label, mean in answer.items():
        allowed = 0.01 * np.nan_to_num(summary["sd"][label], posinf=0) + 1e-4 * abs(mean)
        assert mean == pytest.approx(summary["mean"][label], abs=allowed), f"The mean of {label}"
    taught, own = map(as_program, (pasted(data, model)["program"], example.model.to_pymc(table)))
    assert set(taught.variables) == set(own.variables)
    draws = posterior.draw(4, np.random.default_rng(0))
    for at in range(4):
        point = {name: draws[name][at] for name in own.variables}
        # A lesson writes its prior out to four digits or so.
        expected = pytest.approx(own.log_density(point), abs=0.005)
        assert taught.log_density(point) == expected, "The density"


@pytest.mark.parametrize("slug", SUBJECTS)
def test_the_lesson_is_the_pages_model_and_gives_its_numbers(slug):
    data, model, closed_form, _ = cells_of(slug)[1]
    assert not re.search("bayeszoo|pm.sample", data + model + closed_form)
    compare(SUBJECTS[slug], data, model, closed_form)
    call = model_code(SUBJECTS[slug].model)
    assert repr(pasted("import bayeszoo as bz", call)["model"]) == repr(SUBJECTS[slug].model)


@pytest.mark.parametrize(
    ("right", "wrong", "fault"), [("1 + lime", "lime", "mean"), ("beta=1", "beta=2", "density")]
)
def test_a_lesson_with_a_slip_is_caught(right, wrong, fault):
    blocks = [each.replace(right, wrong) for each in cells_of("candy")[1][:3]]
    with pytest.raises(AssertionError, match=f"The {fault}"):
        compare(SUBJECTS["candy"], *blocks)


def test_the_data_cell_makes_the_same_table():
    columns = {"x": [0.1 + 0.2, np.nan, 1e300], "it's": ['a, "b"', None, "c " * 60], "n": [1, 2, 2]}
    table = pd.DataFrame(columns).assign(day=pd.date_range("2020-01-01", periods=3))
    in_runs = table.loc[[0] * 30 + [1, 1] + [2] * 9].reset_index(drop=True)
    for each in (table, in_runs):
        pd.testing.assert_frame_equal(pasted(table_code(each))["table"], each, check_exact=True)
    assert "repeat" in table_code(in_runs)


def test_a_notebook_runs_in_jupyter_where_results_display_themselves(monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    # Compiling would take longer than sampling this model does.
    monkeypatch.setenv("PYTENSOR_FLAGS", "mode=FAST_COMPILE,cxx=")
    notebook = nbformat.from_dict(cells_of("candy-bags")[0])
    nbformat.validate(notebook)
    displays = {
        "round(float((draws.posterior['h'] == 4).mean()), 1)": "0.9",
        "import bayeszoo as bz\nbz": "bayeszoo",
        "(post := bz.BetaBinomial('flavor', success='lime').fit(table))": "0.9167</td>",
        "post.plot()": '<img src="data:image/svg',
        "coin = post.model.to_pymc(table)\nbz.verify(coin, post, checks='identity')": "PASS",
        "bz.conditionals(coin)": "<math",
    }
    notebook.cells += map(nbformat.v4.new_code_cell, displays)
    nbclient.NotebookClient(notebook, timeout=300).execute()
    summary, *cells = notebook.cells[-1 - len(displays) :]
    assert "r_hat" in summary.outputs[-1].data["text/html"]
    for cell, expected in zip(cells, displays.values(), strict=True):
        shown = cell.outputs[-1].data
        assert expected in shown.get("text/html", shown["text/plain"])
