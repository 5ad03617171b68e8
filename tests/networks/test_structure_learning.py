import json
from collections import defaultdict
from itertools import pairwise
from unittest.mock import patch

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from networks.oracles import all_graphs, equivalence_class
from scipy import stats

import bayeszoo as bz
from bayeszoo.models.bayes_net.examples import COMMUTE
from bayeszoo.models.bayes_net.structure import pc_algorithm
from bayeszoo.models.bayes_net.structure.independence import Outcome
from bayeszoo.models.bayes_net.structure.orientation import reversible
from bayeszoo.models.bayes_net.structure.rules import Rules, edges_of, matrix_of
from bayeszoo.models.bayes_net.structure.study import random_network

JOURNEYS = COMMUTE.simulate(5_000, random_seed=0)
SCORES = ["loglik", "aic", "bic", "bdeu", "k2"]
QUICKLY = {"hill-climb": {"restarts": 10}, "anneal": {"steps": 5_000}, "pc": {}, "exact": {}}
every_method = pytest.mark.parametrize("method", QUICKLY)


def learn(rows, method, **options):
    return bz.learn_structure(rows, method, **QUICKLY[method], **options)


def reference(folder, name):
    known = json.loads((folder / "bn" / "bnlearn_reference.json").read_text())[name]
    for case in known.values():
        families = (family.partition("|") for family in case["model"][1:-1].split("]["))
        case["edges"] = [(p, node) for node, _, own in families for p in own.split(":") if p]
    return pd.read_csv(folder / "bn" / f"{name}.csv"), known


@pytest.mark.parametrize("name", ["learning_test", "asia", "coronary"])
def test_scores_match_bnlearn(reference_data, name):
    rows, known = reference(reference_data, name)
    keys = {"bde_iss1": ("bdeu", 1), "bde_iss10": ("bdeu", 10)}
    for case in known.values():
        for key in ["loglik", "aic", "bic", "k2", *keys]:
            score, size = keys.get(key, (key, None))
            ours = bz.score_structure(rows, case["edges"], score, equivalent_sample_size=size)
            assert ours == pytest.approx(case[key], abs=1e-6)
    assert bz.learn_structure(rows).score >= known["tabu_bic"]["bic"] - 1e-6


@every_method
def test_each_method_recovers_learning_test(reference_data, method):
    rows, known = reference(reference_data, "learning_test")
    found = bz.learn_structure(rows, method)
    assert equivalence_class(found.edges) == equivalence_class(known["true"]["edges"])
    assert found.score == pytest.approx(known["true"]["bic"], abs=1e-6)
    assert [set(edge) for edge in found.undirected] == [{"A", "B"}]


def test_scores_are_the_likelihoods_and_evidences_of_the_fitted_net():
    rows, edges = JOURNEYS.head(40), COMMUTE.edges
    k2 = bz.BayesNet(edges).fit(rows).log_evidence
    bdeu = bz.BayesNet(edges, equivalent_sample_size=7).fit(rows).log_evidence
    assert bz.score_structure(rows, edges, "k2") == pytest.approx(k2)
    assert bz.score_structure(rows, edges, "BDeu", equivalent_sample_size=7) == pytest.approx(bdeu)
    pair = rows[["day", "weather"]]
    loglik = -40 * stats.entropy(pair.value_counts())
    expected = {"loglik": loglik, "aic": loglik - 5, "bic": loglik - 2.5 * np.log(40)}
    for score, value in expected.items():
        assert bz.score_structure(pair, "day->weather", score) == pytest.approx(value)


@every_method
def test_each_method_recovers_the_commute_whatever_the_column_order(method):
    strict = {"significance": 1e-4} if method == "pc" else {}
    found = learn(JOURNEYS, method, **strict)
    assert equivalence_class(found.edges) == equivalence_class(COMMUTE.edges)
    assert learn(JOURNEYS.iloc[::-1, ::-1], method, **strict) == found


@pytest.mark.parametrize("score", SCORES)
def test_exact_search_finds_the_best_of_all_graphs(score):
    rng = np.random.default_rng(5)
    rows = random_network(3, rng).simulate(150, rng)
    scores = {edges: bz.score_structure(rows, edges, score) for edges in all_graphs(rows.columns)}
    assert bz.learn_structure(rows, "exact", score).score == pytest.approx(max(scores.values()))
    need, ban = ("x0", "x1"), ("x1", "x2")
    found = bz.learn_structure(rows, "exact", score, required=[need], forbidden=[ban])
    allowed = [value for edges, value in scores.items() if need in edges and ban not in edges]
    assert found.score == pytest.approx(max(allowed))


def test_exact_search_on_fifteen_nodes_is_at_least_as_good_as_any_other():
    rng = np.random.default_rng(0)
    truth = random_network(15, rng)
    rows = truth.simulate(500, rng)
    best = bz.learn_structure(rows, "exact").score
    assert best >= bz.score_structure(rows, truth)
    assert all(best >= learn(rows, how).score - 1e-6 for how in ("hill-climb", "anneal", "pc"))


def test_plain_climbing_ends_where_no_single_move_helps():
    rng = np.random.default_rng(2)
    rows = random_network(5, rng).simulate(400, rng)
    found = bz.learn_structure(rows, tabu=0, restarts=0)
    edges = set(found.edges)
    for a, b in ((a, b) for a in rows for b in rows if a != b):
        moved = edges - {(a, b)} if (a, b) in edges else edges - {(b, a)} | {(a, b)}
        if nx.is_directed_acyclic_graph(nx.DiGraph(list(moved))):
            assert bz.score_structure(rows, moved) <= found.score + 1e-6


def test_a_tabu_list_restarts_and_annealing_get_off_the_first_peak():
    rng = np.random.default_rng(0)
    samples = [random_network(8, rng).simulate(1_000, rng) for _ in range(8)]

    def total(**how):
        return sum(bz.learn_structure(rows, **how).score for rows in samples)

    plain = total(tabu=0, restarts=0)
    assert plain + 1 < total(tabu=10, restarts=0)
    assert plain + 1 < total(tabu=0, restarts=10)
    assert plain + 1 < total(method="anneal", steps=5_000)


def test_climbing_starts_from_a_guess():
    rows = JOURNEYS[["traffic", "arrival"]]
    for edge in [("traffic", "arrival"), ("arrival", "traffic")]:
        assert bz.learn_structure(rows, start=[edge]).edges == [edge]


@pytest.mark.parametrize("method", ["hill-climb", "anneal", "exact"])
def test_the_likelihood_alone_ends_fully_connected(method):
    assert len(learn(JOURNEYS, method, score="loglik").edges) == 10


@every_method
@settings(max_examples=6)
@given(st.integers(0, 2**32 - 1), st.integers(1, 3))
@pytest.mark.filterwarnings("ignore:The tests link")
def test_every_method_keeps_the_rules(method, seed, most):
    rng = np.random.default_rng(seed)
    truth = random_network(6, rng)
    required = set(pairwise(rng.permutation(truth.nodes)[:3].tolist()))
    forbidden = {*truth.edges[::2], truth.edges[0][::-1]} - required
    rules = {"required": required, "forbidden": forbidden, "max_parents": most}
    found = learn(truth.simulate(500, rng), method, **rules)
    graph = nx.DiGraph(found.edges)
    assert nx.is_directed_acyclic_graph(graph)
    assert required <= set(found.edges)
    assert not forbidden & set(found.edges)
    assert max(count for _, count in graph.in_degree) <= most


def test_an_edge_is_undirected_if_an_equivalent_graph_turns_it():
    nodes, classes = tuple("abcd"), defaultdict(list)
    for edges in all_graphs(nodes):
        classes[equivalence_class(edges)].append(set(edges))
    assert len(classes) == 185
    rules = Rules.of(nodes, None, None, None)
    for graphs in classes.values():
        turned = edges_of(reversible(matrix_of(graphs[0], nodes), rules), nodes)
        assert set(turned) == graphs[0] - set.intersection(*graphs)


@given(st.integers(0, 2**32 - 1))
def test_pc_recovers_any_graph_when_no_test_errs(seed):
    rng = np.random.default_rng(seed)
    truth = random_network(7, rng)
    graph = nx.DiGraph(truth.edges)

    def oracle(data, x, y, given):
        names = {node for at, node in enumerate(data.nodes) if given >> at & 1}
        return Outcome(0, 0, float(nx.is_d_separator(graph, data.nodes[x], data.nodes[y], names)))

    with patch.multiple(pc_algorithm, g_test=oracle, _ROWS_A_DEGREE_OF_FREEDOM=1e-9):
        found = bz.learn_structure(truth.simulate(20, rng), "pc")
    assert equivalence_class(found.edges) == equivalence_class(truth.edges)


def test_the_default_search_beats_the_true_graph_of_alarm(reference_data):
    truth = bz.read_bif(reference_data / "bn" / "alarm.bif")
    rows = truth.simulate(5_000, random_seed=0)
    assert bz.learn_structure(rows).score >= bz.score_structure(rows, truth)


def test_the_result_feeds_a_net_and_keeps_lone_nodes():
    rows = JOURNEYS.assign(coin=np.random.default_rng(0).integers(2, size=5_000))
    found = bz.learn_structure(rows, score="k2", max_parents=0)
    assert bz.BayesNet(found).nodes == bz.BayesNet(found.edges).nodes == tuple(sorted(rows))
    found = bz.learn_structure(rows, score="k2")
    assert bz.BayesNet(found.edges).fit(rows).log_evidence == pytest.approx(found.score)


def test_the_g_test_agrees_with_scipy():
    rows = JOURNEYS[["weather", "transport", "day"]]
    tests = bz.check_independences(rows, "day->weather, day->transport").iloc[0]
    parts = [
        stats.chi2_contingency(pd.crosstab(part["weather"], part["transport"]), False, 0)
        for _, part in rows.groupby("day")
    ]
    assert (tests["x"], tests["y"], tests["given"]) == ("transport", "weather", ("day",))
    assert tests["df"] == sum(part.dof for part in parts)
    # Williams' correction is of the order of 1 / rows.
    assert tests["statistic"] == pytest.approx(sum(part.statistic for part in parts), rel=2e-3)


def test_a_missing_edge_is_found_out():
    assert bz.check_independences(JOURNEYS, COMMUTE, 1e-6)["holds"].all()
    edges = [edge for edge in COMMUTE.edges if edge != ("day", "traffic")]
    tests = bz.check_independences(JOURNEYS, edges, 1e-6)
    assert tests.loc[~tests["holds"], ["x", "y"]].to_numpy().tolist() == [["day", "traffic"]]


def test_the_true_graph_is_rejected_no_more_often_than_stated():
    rng = np.random.default_rng(0)
    checks = (bz.check_independences(COMMUTE.simulate(300, rng), COMMUTE) for _ in range(100))
    rejections = sum(not tests["holds"].all() for tests in checks)
    assert stats.binomtest(rejections, 100, 0.05, "greater").pvalue > 1e-4


def test_rows_with_a_missing_value_are_counted():
    rows = JOURNEYS.head(100).copy()
    rows.loc[:2, "day"] = None
    with pytest.warns(bz.DataWarning, match=r"Left out 3 of 100.*index 0"):
        assert bz.learn_structure(rows, "exact").rows == 97


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "hillclimb"}, "Did you mean 'hill-climb'"),
        ({"score": "mdl"}, "Unknown score"),
        ({"equivalent_sample_size": 5}, "belongs to the bdeu score"),
        ({"method": "pc", "tabu": 5}, "tabu has no meaning"),
        ({"method": "pc", "significance": 5}, "between 0 and 1"),
        ({"restarts": -1}, "restarts must be a whole number"),
        ({"columns": ["day", "wether"]}, "Did you mean 'weather'"),
        ({"required": "day->wether"}, "Did you mean 'weather'"),
        ({"required": "day->weather->day"}, "cycle"),
        ({"required": "day->weather", "forbidden": "day->weather"}, "also forbidden"),
        ({"required": "day->weather", "max_parents": 0}, "max_parents is 0"),
        ({"forbidden": ("day", "weather")}, "'day' is not an edge"),
        ({"required": "day,weather"}, "'day' is not an edge"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(bz.InputError, match=message):
        bz.learn_structure(JOURNEYS.head(50), **options)


def test_tables_that_cannot_be_searched():
    with pytest.raises(bz.InputError, match=r"21 columns.*another method"):
        bz.learn_structure({f"x{n}": [0, 1] for n in range(21)}, "exact")
    with pytest.raises(bz.InputError, match="'id' has 100 different values"):
        bz.learn_structure(JOURNEYS.head(100).assign(id=range(100)))
    with pytest.raises(bz.InputError, match="'notes' lacks the most"):
        bz.learn_structure(JOURNEYS.head(9).assign(notes=None))
    with pytest.raises(bz.InputError, match="no rows"):
        bz.learn_structure(JOURNEYS.head(0))
