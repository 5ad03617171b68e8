"""A solved model in verdicts, on the command line and on a page."""

import json

import numpy as np
import pymc as pm
import pytest
import solve_models as models
from click.testing import CliRunner
from scipy import special, stats

import bayeszoo as bz
from bayeszoo.cli import main

COUNTS = np.array([4, 5, 3, 6, 1, 0, 2, 0])


@pytest.fixture(scope="module")
def schools():
    program = models.eight_schools()
    return program, bz.solve(program)


def test_its_draws_pass_the_balance_check_and_a_missed_neck_does_not(schools):
    program, truth = schools
    draws = {name: x.to_numpy() for name, x in truth.sample(1500, 0)["posterior"].items()}
    verdict = bz.verify(program, draws=draws, random_seed=0)
    verdict.raise_for_status()
    assert verdict.exact.log_evidence == truth.log_evidence
    short = {name: x[:, draws["tau"][0] > 0.5] for name, x in draws.items()}
    assert bz.verify_draws(short, truth, random_seed=0).status == "fail"


def test_it_is_a_claim_for_its_own_model_only(schools):
    program, truth = schools
    bz.verify(program, truth, checks="identity", random_seed=0).raise_for_status()
    other = models.eight_schools(y=models.EFFECTS + 0.01)
    assert bz.verify(other, truth, checks="identity", random_seed=0).status == "fail"
    with pytest.raises(bz.InputError, match="different observations"):
        truth.log_bayes_factor(bz.solve(other))
    with pytest.raises(bz.NotConjugate, match=r"bz\.solve"):
        bz.derive(program)


@pytest.mark.parametrize(("shift", "status"), [(0, "pass"), (0.002, "fail")])
def test_marginals_are_checked_exactly(shift, status):
    with pm.Model() as program:
        variance = pm.InverseGamma("variance", 2, 1)
        pm.Normal("y", pm.Normal("mu", 0, variance**0.5), variance**0.5, observed=[1, 2, 3])
    claim = {"mu": stats.t(7, 1.5 + shift, 0.5), "variance": stats.invgamma(3.5, scale=3.5)}
    assert bz.verify(program, bz.Marginals(claim), checks="marginals").status == status


@pytest.mark.parametrize(("slip", "status"), [(0, "pass"), (0.01, "fail")])
def test_a_collapsed_step(slip, status):
    with pm.Model() as program:
        change, rate = pm.DiscreteUniform("change", 1, 7), pm.Exponential("rate", 1)
        means = pm.Exponential("means", rate, shape=2)
        pm.Poisson("y", means[(np.arange(8) >= change).astype(int)], observed=COUNTS)

    def step(point):
        sizes, sums = np.arange(1, 8), np.cumsum(COUNTS)[:-1]
        logs = sum(
            special.gammaln(1 + s) - (1 + s) * np.log(point["rate"] + n + slip)
            for s, n in [(sums, sizes), (COUNTS.sum() - sums, 8 - sizes)]
        )
        return stats.rv_discrete(values=(sizes, special.softmax(logs)))

    verdict = bz.verify_conditional(program, "change", step, random_seed=0)
    assert verdict.status == status
    assert "integrates out 'means'" in str(verdict)


def test_the_command(tmp_path):
    script, page = tmp_path / "models.py", tmp_path / "page.html"
    script.write_text(
        "import pymc as pm\n"
        "with pm.Model() as pooled:\n"
        "    s = pm.Uniform('s', 1, 1 + 1e-6)\n"
        "    pm.Normal('y', pm.Normal('<a>', 0, s, shape=2), observed=[1, 2])\n"
        "with pm.Model() as shared:\n"
        "    pm.Normal('y', pm.Normal('a'), observed=[1, 2])\n"
    )
    flags = ["--json", "--against", f"{script}:shared", "--report", str(page)]
    result = CliRunner().invoke(main, ["solve", f"{script}:pooled", *flags])
    found = json.loads(result.stdout)
    evidences = [
        stats.multivariate_normal(cov=c).logpdf([1, 2]) for c in (2 * np.eye(2), 1 + np.eye(2))
    ]
    assert found["log_bayes_factor"] == pytest.approx(evidences[0] - evidences[1], abs=1e-5)
    assert found["summary"]["<a>[1]"]["mean"] == pytest.approx(1, abs=1e-5)
    assert "&lt;a&gt;[1]" in page.read_text() and "<a>[1]" not in page.read_text()
