"""A model uses the abilities that it has, and says plainly which it lacks."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from guests import visiting
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

import bayeszoo as bz
from bayeszoo.baselines import ZooEstimator
from bayeszoo.cli import main
from bayeszoo.cli.programs import program_of
from bayeszoo.core.model.abilities import HOOKS
from bayeszoo.core.posterior import saved
from bayeszoo.inference.samplers.large_data import collapsed_form
from bayeszoo.models import find_model

SAVED = Path(__file__).parents[1] / "saved/guests/tiny-process.json"


@pytest.fixture(scope="module")
def process():
    with visiting("tiny-process") as cls:
        (example,) = cls.examples()
        yield example.model, example.load()


def least(model):
    """The same model with nothing but its columns, its program and its posterior."""
    hooks = [hook.member for hook in HOOKS.values() if hook.owner == "posterior"]
    bare = type("Bare", (model.posterior_type(),), {x: getattr(bz.Posterior, x) for x in hooks})

    @dataclass(frozen=True)
    class Least(type(model)):
        def posterior_type(self):
            return bare

    return Least(model.target, model.place)


@pytest.mark.parametrize("name", ["bayes-net", "gamma-poisson", "naive-bayes", "ridge"])
def test_a_conjugate_model_has_every_ability(name):
    find_model(name).examples()[0].model.require(*HOOKS)


def test_kept_rows_give_the_answer_of_scikit_learn_and_survive_in_a_file(process):
    model, table = process
    kernel = kernels.RBF(1.0) + kernels.WhiteKernel(0.251)
    peer = GaussianProcessRegressor(kernel, optimizer=None).fit(table[["x"]], table["y"])
    new = pd.DataFrame({"x": [0.5, 9.0]})
    for posterior in (model.fit(table), model.fit(table[:2]).update(table[2:]), bz.load(SAVED)):
        assert posterior.log_evidence == pytest.approx(peer.log_marginal_likelihood())
        predicted = posterior.predict(new)[["mean", "sd"]].to_numpy().T
        assert predicted == pytest.approx(np.array(peer.predict(new, return_std=True)))
    assert bz.load(SAVED).loo(table).elpd == pytest.approx(model.fit(table).loo(table).elpd)
    with pytest.raises(bz.InputError, match="not the same"):
        model.fit(table).loo(table[::-1])


def test_labels_dates_and_gaps_survive_among_kept_rows():
    frame = pd.DataFrame(
        {
            "size": pd.Categorical(["small", None], ["small", "large"]),
            "day": pd.to_datetime(["2020-01-31", "2020-02-01"]),
            "x": [0.1, np.nan],
            "paid": [True, False],
        }
    )
    back = saved._decode(saved._encode(frame))
    pd.testing.assert_frame_equal(back, frame.assign(day=["2020-01-31", "2020-02-01"]))


def test_a_bad_cell_among_kept_rows_is_named_by_its_row(process, tmp_path):
    (tmp_path / "data.csv").write_text("x,y\n1,2\n2,3\n3,inf\n4,1\n")
    with pytest.raises(bz.InputError, match="row 4 of"):
        process[0].fit(tmp_path / "data.csv")


def test_the_least_model_verifies_and_its_page_says_what_it_lacks(process, tmp_path):
    model, table = least(process[0]), process[1]
    assert not any(map(model.can, HOOKS))
    posterior = model.fit(table)
    draws = {"f": posterior.draw(2_000, np.random.default_rng(0))["f"].reshape(2, 1_000, -1)}
    verdict = bz.verify(model.to_pymc(table), posterior, draws=draws, random_seed=0)
    assert [check.status for check in verdict.checks] == ["pass", "pass"]
    bz.report(verdict, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "could not be made" not in page
    assert "cannot score by exact leave-one-out" in page
    assert "<h3>Posterior predictive" in page
    other = process[0].fit(table.assign(y=table["y"] + 0.01))
    assert bz.verify(model.to_pymc(table), other, checks="identity").status == "fail"


@pytest.mark.parametrize(
    ("call", "lack"),
    [
        (lambda model, table: model.to_pymc(table, collapsed=True), "collapse"),
        (lambda model, table: model.fit(table).predict(table), "predict"),
        (lambda model, table: model.fit(table).log_predictive(table), "score new rows"),
        (lambda model, table: model.fit(table).loo(table), "score by exact leave-one-out"),
        (lambda model, table: model.fit(table).simulate(3), "simulate"),
        (lambda model, table: model.fit(table).estimate("map"), "give the joint mode"),
        (lambda model, table: model.fit(table).estimate("ml"), "give a maximum-likelihood"),
        (
            lambda model, table: bz.compare({"a": model}, table, folds=2),
            "score by exact leave-one-out",
        ),
        (lambda model, table: bz.calibrate(model, table), "simulate"),
        (lambda model, table: ZooEstimator(model).fit(table[["x"]], table["y"]), "predict"),
    ],
)
def test_a_call_that_needs_a_missing_ability_says_so(process, call, lack):
    with pytest.raises(bz.InputError, match=f"The tiny-process model cannot {lack}"):
        call(least(process[0]), process[1])


def test_a_model_that_keeps_its_rows_can_be_compared(process):
    model, table = process
    result = bz.compare({"curve": model}, table, folds=len(table), baselines=False)
    assert result.table.elpd_loo["curve"] == pytest.approx(model.fit(table).loo(table).elpd)


def test_many_rows_stay_row_wise_without_a_collapsed_form():
    table = pd.DataFrame({"days": np.arange(1.0, 6_001), "failed": 1})
    with visiting("censored-waits") as cls:
        model = cls("days", "failed")
        assert collapsed_form(program_of(model.fit(table), table)) is None


def test_commands_use_what_a_model_has(process, tmp_path):
    def run(*words):
        return CliRunner().invoke(main, list(map(str, words)))

    data, file = tmp_path / "data.csv", tmp_path / "saved.json"
    process[1].to_csv(data, index=False)
    fitted = run("fit", "tiny-process", "--loo", "--save", file).stdout
    assert "f[5]" in fitted
    assert "map" not in fitted
    assert "f[11]" in run("update", file, data).stdout
    assert len(run("predict", file, data).stdout.splitlines()) == 7
    refused = run("simulate", file, "--rows", 3)
    assert refused.exit_code == 2
    assert "cannot simulate rows" in refused.stderr
