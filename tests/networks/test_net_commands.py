import io
import json
import shlex
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from networks.oracles import BURGLARY, equivalence_class

import bayeszoo as bz
from bayeszoo.cli import main
from bayeszoo.models.bayes_net.examples import COMMUTE

JOURNEYS = COMMUTE.simulate(3_000, random_seed=0)
EDGES = ",".join(map("->".join, COMMUTE.edges))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("burglary.bif").write_text(BURGLARY)
    JOURNEYS.to_csv("journeys.csv", index=False)


def bayeszoo(line, status=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def document(line, status=0):
    return json.loads(bayeszoo(f"{line} --json", status).stdout, parse_constant=pytest.fail)


def test_query_a_bif_file():
    for evidence in ["john=yes,mary=yes", "john=yes --evidence 'mary = yes'"]:
        assert "0.284172" in bayeszoo(f"query burglary.bif burglary --evidence {evidence}").stdout
    both = document("query burglary.bif burglary quake")["probabilities"]
    assert both[1]["state"] == {"burglary": "yes", "quake": "no"}
    assert both[1]["probability"] == pytest.approx(0.001 * 0.998)


def test_fit_query_predict_and_export():
    bayeszoo(f"fit bayes-net journeys.csv --edges {EDGES} --save net.json")
    post, asked = bz.BayesNet(EDGES).fit(JOURNEYS), "weather --evidence 'arrival=on time'"
    expected = post.query("weather", {"arrival": "on time"}, level=0.8, random_seed=1)
    answer = document(f"query net.json {asked} --level 0.8 --seed 1")
    assert answer["interval"] == "80% equal-tailed"
    assert pd.DataFrame(answer["probabilities"])[expected.columns].to_numpy() == pytest.approx(
        expected.to_numpy()
    )
    bayeszoo("to-bif net.json --out net.bif")
    exported = [line["probability"] for line in document(f"query net.bif {asked}")["probabilities"]]
    assert exported == pytest.approx(list(expected["probability"]))
    Path("new.csv").write_text("arrival,day\non time,\n")
    predicted = pd.read_csv(
        io.StringIO(bayeszoo("predict net.json new.csv --target weather").stdout)
    )
    assert list(predicted.iloc[0])[1:] == pytest.approx(exported)


def test_evidence_whose_states_hold_commas_and_equals_signs():
    rows = {"age": ["(20, 30]", "(30, 99]"], "bp": [">=140", "<140"], "ill": ["yes", "no"]}
    bz.BayesNet("age->ill,bp->ill").fit(rows).save("net.json")
    answer = document("query net.json ill --draws 0 --evidence 'age=(20, 30],bp=>=140'")
    assert answer["evidence"] == {"age": "(20, 30]", "bp": ">=140"}
    assert answer["probabilities"][1] == {
        "state": {"ill": "yes"},
        "probability": pytest.approx(2 / 3),
        "lower": None,
        "upper": None,
    }


def test_simulate_writes_one_table_that_a_seed_repeats():
    text = bayeszoo("simulate burglary.bif --rows 50001 --seed 1").stdout
    assert text == bayeszoo("simulate burglary.bif --rows 50001 --seed 1").stdout
    rows = pd.read_csv(io.StringIO(text))
    assert rows.shape == (50_001, 5)
    assert (rows["john"] == "yes").mean() == pytest.approx(0.052139, abs=0.005)


def test_the_learned_graph_can_be_fitted_and_drawn():
    found = document("learn-structure journeys.csv --method exact --score k2")
    assert equivalence_class(found["edges"]) == equivalence_class(COMMUTE.edges)
    result = bayeszoo("learn-structure journeys.csv --score k2 --report graph.html")
    assert "transport -> arrival" in result.stdout
    assert "The learned graph" in Path("graph.html").read_text()
    (advice,) = (line for line in result.stderr.splitlines() if line.startswith("To fit it"))
    fitted = document(advice.partition("bayeszoo ")[2])
    assert fitted["log_evidence"] == pytest.approx(found["score"])


def test_check_structure_fails_a_graph_that_lacks_an_edge():
    right = document(f"check-structure journeys.csv --edges {EDGES} --significance 1e-6")
    assert right["scores"]["bic"] == pytest.approx(bz.score_structure(JOURNEYS, EDGES))
    lacking = EDGES.replace("day->traffic", "day")
    wrong = document(f"check-structure journeys.csv --edges {lacking}", status=1)
    assert (right["status"], wrong["status"]) == ("pass", "fail")
    assert (wrong["independences"][0]["x"], wrong["independences"][0]["y"]) == ("day", "traffic")
    full = bayeszoo("check-structure journeys.csv --edges day->traffic --columns day,traffic")
    assert "0 of the graph's 0" in full.stdout


def test_simulate_takes_what_a_model_conditions_on_from_a_table():
    model = bz.BetaBinomial("transport", success="bike", by="day")
    model.fit(JOURNEYS).save("rates.json")
    rows = pd.read_csv(io.StringIO(bayeszoo("simulate rates.json journeys.csv").stdout))
    assert list(rows["day"]) == list(JOURNEYS["day"])
    assert "Give DATA with the columns 'day'" in bayeszoo("simulate rates.json --rows 3", 2).stderr


@pytest.mark.parametrize("command", ["learn-structure", "fit bayes-net --edges x->y"])
def test_decimals_do_not_become_states_in_silence(command):
    Path("sizes.csv").write_text("x,y\n" + "39.1,1\n40.25,-2\n" * 20)
    warnings = bayeszoo(f"{command} sizes.csv").stderr
    assert "numbers in column 'x'" in warnings
    assert "column 'y'" not in warnings


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("query burglary.bif alarm --evidence john", "NODE=STATE"),
        ("query burglary.bif alarm --evidence john=yes,john=no", "two states"),
        ("query burglary.bif alarm --evidence jon=yes,mary=no", "Did you mean 'john'"),
        ("query burglary.bif siren", "no node 'siren'"),
        ("query journeys.csv day", "Line 1 of journeys.csv"),
        ("query other.json day", "not a Bayes net"),
        ("simulate burglary.bif", "Give --rows"),
        ("fit bayes-net journeys.csv --edges day->traffic->day", "cycle"),
        ("fit bayes-net journeys.csv --edges day --states day", "--states"),
        ("learn-structure journeys.csv --score mdl", "Unknown score"),
        ("learn-structure journeys.csv --states [1]", "dict from node"),
        ("check-structure journeys.csv --edges day->trafic", "Did you mean 'traffic'"),
    ],
)
def test_bad_input(line, message):
    bz.BetaBinomial("day", success="weekend").fit(JOURNEYS).save("other.json")
    result = bayeszoo(line, status=2)
    assert message in result.stderr
    assert not result.stdout
