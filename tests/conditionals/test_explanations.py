"""Where formulas appear: in a failed verdict, on a page, and on the command line."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats
from textbook_models import build

import bayeszoo as bz
from bayeszoo.cli import main
from bayeszoo.inference.exact.conditionals.wording.derivation import derivation
from bayeszoo.inference.exact.conditionals.wording.styles import TEXT

SCRIPT = """
import pymc as pm
with pm.Model() as model:
    pm.Poisson("y", pm.Gamma("rate", 2, pm.HalfCauchy("b", 1)), observed=[3, 4])
number = 3
"""


def test_the_three_steps():
    formula = bz.conditionals(build("normal_sample")[0]).formulas["tau"]
    terms, collected, family = derivation(formula, TEXT)
    assert terms.lines == [
        ("tau (Gamma)", "log τ − 3 τ"),
        ("y (Normal)", "½ n log τ − ½ τ Σᵢ (yᵢ − μ)²"),
    ]
    assert collected.lines == [("", "(1 + n/2) log τ − (3 + ½ Σᵢ (yᵢ − μ)²) τ")]
    assert "(shape − 1) log x − rate x" in family.about


def test_a_wrong_step_is_shown_the_right_formula(tmp_path):
    verdict = bz.verify_conditional(build("pumps")[0], "beta", stats.gamma(3), random_seed=0)
    assert "the model implies Gamma(" in str(verdict)
    assert "β | … ~ Gamma(shape 1/10 + 9 n/5, rate 1 + Σᵢ θᵢ)" in str(verdict)
    bz.report(verdict, tmp_path / "page.html")
    assert "The full conditional of beta" in (tmp_path / "page.html").read_text()


def test_a_wrong_posterior_is_shown_the_right_formulas():
    claim = {"sigma2": stats.invgamma(9, scale=30), "mu": stats.norm(3, 1)}
    verdict = bz.verify(build("normal_inverse_gamma")[0], claim, checks="identity", random_seed=0)
    marginal = "InverseGamma(shape 3 + n/2, scale 2 + 2 (μ̂ − 1)² + ½ Σᵢ (yᵢ − μ̂)²)"
    assert f"sigma2 | data ~ {marginal}" in str(verdict)
    assert "μ | sigma2, data ~ Normal(mean (4 + Σᵢ yᵢ)/(4 + n)" in str(verdict)


@pytest.mark.parametrize(
    ("name", "other_way", "start"),
    [
        ("normal_inverse_gamma", True, "sigma2 | data ~ InverseGamma(shape n/2 − 1/2"),
        ("normal_inverse_wishart", False, "Σ | data ~ InverseWishart(df 7 + n − J"),
        ("regression", True, "sigma2 | data ~ InverseGamma(shape 2 + n/2"),
        ("normal_sample", False, ""),
    ],
)
def test_only_a_conjugate_model_has_a_posterior_in_formulas(name, other_way, start):
    lines = bz.conditionals(build(name, other_way)[0]).posterior()
    assert lines.startswith(start)
    assert bool(lines) == bool(start)


def test_a_zoo_page_derives_its_posterior(tmp_path):
    model, table = bz.GammaPoisson("y"), {"y": np.array([1, 4, 2])}
    bz.report(
        bz.verify(model.to_pymc(table), model.fit(table), checks="identity"), tmp_path / "p.html"
    )
    text = re.sub("<[^>]*>", "", (tmp_path / "p.html").read_text())
    assert "The posterior in formulas" in text
    assert "The same terms, collected" in text


def test_command(tmp_path):
    (script := tmp_path / "counts.py").write_text(SCRIPT)

    def run(*words):
        return CliRunner().invoke(main, ["conditionals", *words], catch_exceptions=False)

    shown = run(f"{script}:model")
    assert shown.exit_code == 0
    assert shown.stdout.startswith("rate | … ~ Gamma(shape 2 + Σᵢ yᵢ, rate b + n)")
    assert "b has no formula" in shown.stdout
    assert r"\sum_{i} y_{i}" in run(f"{script}:model", "--latex").stdout
    assert (
        json.loads(run(f"{script}:model", "--json").stdout)["conditionals"]["rate"]["family"]
        == "Gamma"
    )
    assert run(f"{script}:number").exit_code == 2


def test_sympy_loads_only_for_formulas():
    code = (
        "import sys, bayeszoo as bz; bz.sample, bz.verify, bz.report; print('sympy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
