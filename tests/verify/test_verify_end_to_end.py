"""verify with real sampling: who is blamed, when it samples longer, and large data."""

import json
from functools import cache, partial

import numpy as np
import pymc as pm
import pytest
import xarray as xr
from click.testing import CliRunner
from scipy import stats

import bayeszoo as bz
from bayeszoo.cli import main
from bayeszoo.inference.calls import sample as sampling
from bayeszoo.inference.programs.pymc import rowwise
from bayeszoo.models import find_model, model_names

EXAMPLES = {each.slug: each for name in model_names() for each in find_model(name).examples()}
RATE = stats.gamma(14, scale=1 / 4)
SCRIPT = """
import pymc as pm
from scipy import stats

def claiming(scale):
    print("building")
    with pm.Model() as program:
        pm.Poisson("y", pm.Gamma("rate", 2, 1), observed=[3, 4, 5])
    return program, {"rate": stats.gamma(14, scale=scale)}

def right():
    return claiming(1 / 4)

def wrong():
    return claiming(4)

def broken():
    return 1 / 0

def incomplete():
    return right()[1]
"""

# So strict that no seed accuses a right claim.
verify = partial(bz.verify, false_alarm_rate=1e-7)


@cache
def counts():
    with pm.Model() as program:
        rate = pm.Gamma("rate", 2, 1)
        pm.Deterministic("wait", 1 / rate)
        pm.Poisson("y", rate, observed=[3, 4, 5])
    return program


def exact_draws(distribution, length=1000):
    values = distribution.rvs((4, length), random_state=0)
    return xr.DataTree.from_dict({"posterior": xr.Dataset({"rate": (("chain", "draw"), values)})})


def test_a_right_claim_passes_both_checks():
    verdict = verify(counts(), {"rate": RATE}, random_seed=5)
    verdict.raise_for_status()
    assert [check.name for check in verdict.checks] == ["identity", "mcmc"]
    assert verdict.draws["posterior"].sizes["chain"] == 4
    assert 0.05 < verdict.detectable_shift < 0.4
    assert json.loads(json.dumps(verdict.to_dict(), allow_nan=False))["random_seed"] == 5


def test_the_derivation_is_blamed_when_the_identity_fails():
    verdict = verify(counts(), {"rate": stats.gamma(14, scale=4)}, draws=exact_draws(RATE))
    assert [check.status for check in verdict.checks] == ["fail", "fail"]
    assert verdict.headline == "The derivation does not match the model."
    assert "Gamma(shape 14, rate 0.25); the model implies Gamma(shape 14, rate 4)" in str(verdict)


def test_the_sampler_is_blamed_when_the_identity_holds():
    verdict = verify(counts(), {"rate": RATE}, draws=exact_draws(stats.gamma(14, scale=4)))
    assert [check.status for check in verdict.checks] == ["pass", "fail"]
    assert verdict.headline.startswith("The sampler is at fault")


def test_marginals_of_a_deterministic_say_what_was_left_unchecked():
    verdict = verify(counts(), bz.Marginals({"wait": stats.invgamma(14, scale=4)}))
    verdict.raise_for_status()
    assert "identity was left unchecked" in str(verdict)
    assert "says nothing of them: 'rate'" in str(verdict)
    verify(counts(), {"wait": stats.invgamma(14, scale=4)}).raise_for_status()


def test_marginals_passed_as_a_joint_are_recognised():
    with pm.Model() as program:
        pm.Normal("b", pm.Normal("a"))
    verdict = verify(program, {"a": stats.norm(), "b": stats.norm(0, 2**0.5)})
    assert verdict.status == "fail"
    assert "marginals agree with the draws" in str(verdict)
    assert "bz.Marginals" in str(verdict)


@pytest.mark.parametrize(
    ("runs", "status"),
    [
        (["short", "right"], "pass"),
        (["short", "short", "short"], "inconclusive"),
        (["wrong"], "fail"),
        (["short", "wrong"], "fail"),
    ],
)
def test_only_an_inconclusive_run_earns_a_longer_one(monkeypatch, runs, status):
    trees = {
        "short": exact_draws(RATE, 30),
        "right": exact_draws(RATE),
        "wrong": exact_draws(stats.gamma(14, scale=0.3)),
    }
    lengths = []

    def sample(program, draws, **settings):
        lengths.append(draws)
        return trees[runs[len(lengths) - 1]]

    monkeypatch.setattr(sampling, "sample", sample)
    assert verify(counts(), {"rate": RATE}, checks="mcmc").status == status
    assert len(lengths) == len(runs)
    assert lengths == sorted(set(lengths))


@pytest.mark.parametrize("slug", [x for x in EXAMPLES if EXAMPLES[x].model.can("collapse")])
def test_every_example_passes_collapsed_with_its_rows_summed_over_chunks(slug, monkeypatch):
    model, table = EXAMPLES[slug].model, EXAMPLES[slug].load()
    monkeypatch.setattr(rowwise, "_BLOCK_ROWS", len(table) // 2 + 1)
    posterior = model.fit(table)
    verdict = verify(model.to_pymc(table, collapsed=True), posterior, checks="identity")
    verdict.raise_for_status()
    assert f"all {posterior.rows:,} rows, summed over chunks" in str(verdict)


def test_statistics_that_both_forms_get_wrong_are_caught_by_the_rows(monkeypatch):
    model, table = bz.BetaBinomial("y"), {"y": np.arange(1000) % 3 == 0}
    honest = bz.BetaBinomial.statistics

    def first_row_lost(self, chunk):
        return honest(self, chunk.take(slice(1, None)))

    monkeypatch.setattr(bz.BetaBinomial, "statistics", first_row_lost)
    verdict = verify(model.to_pymc(table, collapsed=True), model.fit(table), checks="identity")
    assert verdict.status == "fail"
    assert "sufficient statistics" in verdict.headline


def test_many_rows_are_sampled_collapsed_and_the_verdict_says_so():
    model, table = bz.BetaBinomial("y"), {"y": np.arange(100_000) % 3 == 0}
    verdict = verify(model.to_pymc(table), model.fit(table))
    verdict.raise_for_status()
    assert "collapsed" in str(verdict)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "homework.py").write_text(SCRIPT)
    for name, length in (("draws.csv", 1000), ("few.csv", 20)):
        exact_draws(RATE, length)["posterior"].to_dataset().to_dataframe().to_csv(name)
    return lambda line: CliRunner().invoke(main, ["verify", *line.split()], catch_exceptions=False)


@pytest.mark.parametrize(
    ("line", "code", "status"),
    [
        ("homework.py:right --checks identity", 0, "pass"),
        ("homework.py:wrong --checks identity", 1, "fail"),
        ("homework.py:right --draws draws.csv --false-alarm-rate 1e-7", 0, "pass"),
        ("homework.py:right --draws few.csv --false-alarm-rate 1e-7", 3, "inconclusive"),
        ("beta-binomial --checks identity", 0, "pass"),
    ],
)
def test_the_exit_status_and_the_json_give_the_verdict(run, line, code, status):
    result = run(f"{line} --json")
    assert result.exit_code == code
    printed = json.loads(result.stdout)
    assert printed["status"] == status
    assert status in [check["status"] for check in printed["checks"]]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("homework.py", "homework.py:NAME"),
        ("absent.py:right", "no file absent.py"),
        ("homework.py:rihgt", "Did you mean 'right'"),
        ("homework.py:broken", "homework.py, line 18 raised ZeroDivisionError"),
        ("homework.py:incomplete", "must return (program, claim)"),
        ("homework.py:right --draws absent.nc", "absent.nc"),
        ("beta-binomial --draws draws.csv", "no variable 'theta'"),
    ],
)
def test_a_bad_script_or_file_gets_exit_status_2(run, line, words):
    result = run(line)
    assert result.exit_code == 2
    assert words in result.stderr
