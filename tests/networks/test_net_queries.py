import json
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from networks.oracles import enumerated, joint
from scipy import stats
from scipy.special import expit

import bayeszoo as bz
from bayeszoo.cli import main
from bayeszoo.models.bayes_net import query
from bayeszoo.models.bayes_net.structure.study import random_network

CANDIES = pd.DataFrame(
    [("cherry", "red")] * 6 + [("cherry", "green")] * 2 + [("lime", "red"), ("lime", "green")] * 2,
    columns=["flavor", "wrapper"],
)
seeds = st.integers(0, 2**32 - 1)


def test_the_burglary_network(burglary):
    answer = burglary.query("burglary", evidence={"john": "yes", "mary": "yes"})
    assert list(answer.index) == ["yes", "no"]
    assert list(answer.loc["yes"]) == pytest.approx([0.284172] * 3, abs=5e-7)


@pytest.mark.parametrize("name", ["asia", "alarm"])
def test_the_reference_queries(reference_data, name):
    case = json.loads((reference_data / "bn" / "bif_queries.json").read_text())[name]
    network = bz.read_bif(reference_data / "bn" / f"{name}.bif")
    assert (len(network.nodes), len(network.edges)) == (case["nodes"], case["arcs"])
    answer = network.query(case["query"], case["evidence"])["probability"]
    assert answer.to_dict() == pytest.approx(case["posterior"], abs=1e-7)


@given(seeds, st.integers(1, 2), st.integers(0, 6), st.booleans())
def test_elimination_equals_enumeration(seed, targets, observed, with_zeros):
    rng = np.random.default_rng(seed)
    network = random_network(6, rng)
    for table in network.tables.values() if with_zeros else ():
        table[table < 0.2] = 0
        table /= table.sum(axis=-1, keepdims=True)
    targets = rng.permutation(network.nodes)[:targets].tolist()
    evidence = {n: rng.choice(network.states[n]) for n in rng.permutation(network.nodes)[:observed]}
    expected = enumerated(joint(network), targets, evidence)
    if expected.isna().any():
        with pytest.raises(bz.InputError, match="probability zero"):
            network.query(targets, evidence)
    else:
        answer = network.query(targets, evidence)["probability"]
        assert answer.to_dict() == pytest.approx(expected.to_dict(), abs=1e-12)


def test_impossible_evidence_is_an_error_even_far_from_the_target(read_text):
    network = read_text("""
        variable a { type discrete [2] { y, n }; }  probability (a) { table 1, 0; }
        variable b { type discrete [2] { y, n }; }  probability (b) { table 0.5, 0.5; }
    """)
    with pytest.raises(bz.InputError, match=r"probability zero.*a=n"):
        network.query("b", {"a": "n"})


def test_much_evidence_does_not_underflow():
    signs = [f"s{number}" for number in range(1_201)]
    rows = pd.DataFrame({node: ["a", "b"] for node in ["cause", *signs]})
    post = bz.BayesNet([("cause", sign) for sign in signs]).fit(rows)
    answer = post.query("cause", dict(zip(signs, "ab" * 601, strict=False)), draws=0)
    # Each sign is worth odds of 2, and all but one cancel.
    assert answer.loc["a", "probability"] == pytest.approx(expit(np.log(2)))


def test_the_interval_of_a_table_entry_is_its_betas():
    post = bz.BayesNet("flavor->wrapper").fit(CANDIES)
    answer = post.query("wrapper", {"flavor": "cherry"}, level=0.9, draws=40_000, random_seed=0)
    belief = stats.beta(7, 3)
    assert answer.loc["red", "probability"] == pytest.approx(0.7)
    assert belief.cdf(answer.loc["red", ["lower", "upper"]]) == pytest.approx(
        [0.05, 0.95], abs=5 * np.sqrt(0.05 * 0.95 / 40_000)
    )
    assert answer.attrs["interval"] == "90% equal-tailed"


@pytest.mark.parametrize("alpha", [1, 0.3])
def test_the_interval_of_a_diagnosis_follows_bayes_rule_on_beta_draws(alpha):
    post = bz.BayesNet("flavor->wrapper", alpha=alpha).fit(CANDIES)
    answer = post.query("flavor", {"wrapper": "red"}, draws=40_000, random_seed=0).loc["cherry"]
    rng = np.random.default_rng(1)
    cherry, red_cherry, red_lime = (
        rng.beta(a + alpha, b + alpha, 400_000) for a, b in [(8, 4), (6, 2), (2, 2)]
    )
    both, red = cherry * red_cherry, cherry * red_cherry + (1 - cherry) * red_lime
    assert answer["probability"] == pytest.approx(both.mean() / red.mean(), abs=2e-3)
    below = [(both / red < answer[end]).mean() for end in ("lower", "upper")]
    assert below == pytest.approx([0.025, 0.975], abs=5.5 * np.sqrt(0.025 / 40_000))


def test_a_seed_repeats_an_interval_and_a_tiny_prior_gives_no_nan():
    states = {"flavor": ["cherry", "lime", "plum"], "wrapper": ["red", "green", "blue"]}
    post = bz.BayesNet("flavor->wrapper", states, alpha=1e-6).fit(CANDIES)
    first, second = (post.query("flavor", {"wrapper": "blue"}, random_seed=3) for _ in range(2))
    assert first.equals(second)
    assert ((first >= 0) & (first <= 1)).all(axis=None)


def test_evidence_may_be_typed_as_text():
    post = bz.BayesNet("ill->stars").fit({"ill": [True, False, True], "stars": [1, 2, 2]})
    typed = post.query("ILL", {"stars": "2"}, draws=0)
    assert typed.equals(post.query("ill", {"stars": 2.0}, draws=0))
    assert typed["probability"].to_dict() == pytest.approx({False: 8 / 17, True: 9 / 17})


def test_a_query_too_wide_for_memory_is_refused():
    roots = [f"r{number}" for number in range(30)]
    edges = [(root, a + b) for a, b in combinations(roots, 2) for root in (a, b)]
    model = bz.BayesNet(edges)
    post = model.fit(dict.fromkeys(model.nodes, (0, 1)))
    with pytest.raises(bz.InputError, match="too wide for memory"):
        post.query("r0", {child: 0 for _, child in edges})
    with pytest.raises(bz.InputError, match="too wide for memory"):
        post.query(roots)
    with pytest.raises(bz.InputError, match="too wide for 100,000 draws"):
        post.query(roots[:12], draws=100_000)


def test_a_long_chain_is_not_wide():
    nodes = [f"n{number}" for number in range(1_100)]
    post = bz.BayesNet(list(pairwise(nodes))).fit(dict.fromkeys(nodes, (0, 1)))
    assert list(post.query(nodes[-1], draws=0)["probability"]) == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize(
    ("target", "evidence", "message"),
    [
        ("burglar", None, "Did you mean 'burglary'"),
        ("alarm", {"jon": "yes"}, "no node 'jon'"),
        ("alarm", {"john": "maybe"}, "no state 'maybe'.*'yes', 'no'"),
        ("alarm", {"john": "yes", "JOHN": "no"}, "two states of 'john'"),
        ("alarm", ["john"], "dict from node to state"),
        (["alarm", "alarm"], None, "different nodes"),
    ],
)
def test_bad_queries(burglary, target, evidence, message):
    with pytest.raises(bz.InputError, match=message):
        burglary.query(target, evidence)


def test_simulated_rows_follow_the_joint_distribution():
    network = random_network(4, np.random.default_rng(0))
    expected = joint(network).set_index(list(network.nodes))["p"]
    counts = network.simulate(50_000, random_seed=0).value_counts().reindex(expected.index)
    for count, chance in zip(counts.fillna(0), expected, strict=True):
        assert stats.binomtest(int(count), 50_000, chance).pvalue > 1e-8


@given(seeds, st.integers(0, 3), st.integers(0, 2))
def test_interventions_and_likeliest_states_equal_enumeration(seed, observed, forced):
    rng = np.random.default_rng(seed)
    network = random_network(6, rng)
    states = [(n, rng.choice(network.states[n])) for n in rng.permutation(network.nodes).tolist()]
    evidence, do = dict(states[:observed]), dict(states[observed : observed + forced])
    target = str(rng.choice(network.nodes))
    answer = network.query(target, evidence, do=do)["probability"]
    best = network.most_probable(evidence, do=do)
    for node in do:
        network.tables[node][:] = 1
    table = joint(network)
    expected = enumerated(table, [target], evidence | do)
    assert answer.to_dict() == pytest.approx(expected.to_dict(), abs=1e-12)
    assert best.keys() == set(network.nodes) - {*evidence, *do}
    chances = enumerated(table, list(best), evidence | do)
    assert chances.loc[*best.values()] == pytest.approx(chances.max())


def test_an_intervention_says_nothing_of_a_cause():
    post = bz.BayesNet("flavor->wrapper").fit(CANDIES)
    answer = post.query("flavor", do={"wrapper": "red"}, draws=40_000, random_seed=0).loc["cherry"]
    assert list(answer) == pytest.approx([9 / 14, *stats.beta(9, 5).interval(0.95)], abs=0.01)
    assert list(post.query("flavor", do={"flavor": "lime"}).loc["lime"]) == [1, 1, 1]
    assert post.most_probable({"wrapper": "red"}) == {"flavor": "cherry"}
    with pytest.raises(bz.InputError, match="two states of 'flavor'"):
        post.query("wrapper", {"flavor": "lime"}, do={"flavor": "cherry"})


def test_the_flags_for_interventions_and_likeliest_states(burglary, tmp_path):
    burglary.to_bif(path := str(tmp_path / "net.bif"))

    def ask(*words):
        return json.loads(CliRunner().invoke(main, ["query", path, *words, "--json"]).stdout)

    assert ask("quake", "--do", "alarm=yes")["probabilities"][0]["probability"] == pytest.approx(
        2e-3
    )
    calls = "--most-probable", "--evidence", "john=yes,mary=yes"
    assert ask(*calls)["most_probable"] == {"burglary": "no", "quake": "no", "alarm": "yes"}
    assert ask("alarm", *calls)["most_probable"] == {"alarm": "yes"}
    assert CliRunner().invoke(main, ["query", path]).exit_code == 2


def test_only_the_default_number_of_draws_is_lowered_for_a_wide_query(monkeypatch):
    monkeypatch.setattr(query, "_QUICK_CELLS", 1)
    post = bz.BayesNet("flavor->wrapper").fit(CANDIES)
    assert post.query("wrapper").attrs["draws"] == 400
    assert post.query("wrapper", draws=4_001).attrs["draws"] == 4_001


def test_states_with_commas_keep_their_own_labels():
    post = bz.BayesNet("p->q").fit({"p": ["a, b", "a", "a"], "q": ["c", "b, c", "b, c"]})
    assert post.summary().index.is_unique
    assert post.marginal('q["a, b", c]').args == (2, 1)
    assert post.marginal('q[a, "b, c"]').args == (3, 1)
    plain = bz.BayesNet("p->q").fit({"p": ["(0, 1]", "(1, 2]"], "q": ["u", "v"]})
    assert "q[(0, 1], u]" in plain.summary().index


def test_draws_of_a_large_sparse_table_are_its_betas():
    states = {"a": list(range(60)), "b": list(range(60))}
    post = bz.BayesNet("a->b", states).fit({"a": [0] * 9, "b": [1] * 9})
    drawn = post.draw(500, np.random.default_rng(0))["b"]
    assert stats.kstest(drawn[:, 0, 1], stats.beta(10, 59).cdf).pvalue > 1e-6
    assert stats.kstest(drawn[:, 0, 0], stats.beta(1, 68).cdf).pvalue > 1e-6
