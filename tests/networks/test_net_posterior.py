import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from networks.oracles import enumerated, joint
from scipy import stats
from scipy.special import betaln

import bayeszoo as bz
from bayeszoo.models.bayes_net.exact import BayesNetPosterior
from bayeszoo.models.bayes_net.examples import COMMUTE
from bayeszoo.models.bayes_net.structure.study import random_network

CANDIES = pd.DataFrame(
    [("cherry", "red")] * 6
    + [("cherry", "green")] * 2
    + [("lime", "red")]
    + [("lime", "green")] * 3,
    columns=["flavor", "wrapper"],
)
WRAPPER = bz.BayesNet("flavor->wrapper")
JOURNEYS = COMMUTE.simulate(60, random_seed=1)


def test_the_wrapper_posterior_is_three_independent_betas():
    post = WRAPPER.fit(CANDIES)
    betas = {"flavor[cherry]": (9, 5), "wrapper[cherry, red]": (7, 3), "wrapper[lime, red]": (2, 4)}
    for label, shapes in betas.items():
        assert post.marginal(label).args == shapes
        interval = post.summary().loc[label, ["lower", "upper"]]
        assert list(interval) == pytest.approx(stats.beta(*shapes).interval(0.95))
    assert post.log_evidence == pytest.approx(sum(betaln(*shapes) for shapes in betas.values()))
    point = {"flavor": [0.6, 0.4], "wrapper": [[0.3, 0.7], [0.8, 0.2]]}
    expected = stats.beta(*zip(*betas.values(), strict=True)).logpdf([0.6, 0.7, 0.2]).sum()
    assert post.logpdf(point) == pytest.approx(expected)


def test_the_point_estimates():
    post = bz.BayesNet("flavor->wrapper", alpha=2).fit(CANDIES)
    assert post.estimate("ml")["wrapper"][:, 1] == pytest.approx([6 / 8, 1 / 4])
    assert post.estimate("map")["wrapper"][:, 1] == pytest.approx([7 / 10, 2 / 6])


def test_tables_and_evidence_match_bnlearn(reference_data):
    reference = json.loads((reference_data / "bn" / "bnlearn_reference.json").read_text())
    known, data = reference["learning_test"]["true"], reference_data / "bn" / "learning_test.csv"
    edges = "A->B->E, A->D, C->D, F->E"
    post = bz.BayesNet(edges, equivalent_sample_size=10).fit(data)
    assert post.log_evidence == pytest.approx(known["bde_iss10"], abs=1e-6)
    assert bz.BayesNet(edges).fit(data).log_evidence == pytest.approx(known["k2"], abs=1e-6)
    means = post.summary()["mean"]
    for node, entries in known["cpt_bayes_iss10"].items():
        for entry in entries:
            parents = [entry[each] for each in sorted(entry.keys() - {"p", "Var1", node})]
            label = ", ".join([*parents, entry.get(node) or entry["Var1"]])
            assert means[f"{node}[{label}]"] == pytest.approx(entry["p"], abs=1e-12)


def test_the_admissions_example_has_the_published_totals_and_their_reversal():
    (example,) = (each for each in bz.BayesNet.examples() if each.slug == "admissions")
    rows = example.load()
    totals = pd.crosstab(rows["gender"], rows["admitted"])
    assert totals.to_numpy().tolist() == [[1278, 557], [1493, 1198]]
    post = example.model.fit(rows)
    women, men = (
        [
            post.query("admitted", {"gender": gender, **where}, random_seed=0).loc["yes"]
            for where in ({}, {"department": "A"})
        ]
        for gender in ("female", "male")
    )
    assert women[0]["upper"] < men[0]["lower"]
    assert women[1]["lower"] > men[1]["upper"]


def test_the_order_of_edges_columns_and_rows_changes_nothing():
    expected = bz.BayesNet(COMMUTE.edges).fit(JOURNEYS).summary()
    backwards = bz.BayesNet(COMMUTE.edges[::-1]).fit(JOURNEYS.iloc[:1, ::-1])
    pd.testing.assert_frame_equal(backwards.update(JOURNEYS.iloc[:0:-1]).summary(), expected)


@pytest.mark.parametrize(
    "edges",
    [
        "a->b->c, d",
        " b -> c,\na→b,d,",
        [("a", "b"), ["b", "c"], "d"],
        '[["a", "b"], ["b", "c"], ["d"]]',
        nx.DiGraph({"a": ["b"], "b": ["c"], "d": []}),
    ],
)
def test_the_ways_to_write_a_graph(edges):
    model = bz.BayesNet(edges)
    assert (model.nodes, model.edges) == (tuple("abcd"), (("a", "b"), ("b", "c")))


@pytest.mark.parametrize("how", ["declared", "categorical"])
def test_states_keep_their_order_and_unseen_parents_keep_the_prior(how, tmp_path):
    order = ["plum", "lime", "cherry"]
    if how == "declared":
        post = bz.BayesNet("flavor->wrapper", {"flavor": order}, alpha=2).fit(CANDIES)
    else:
        rows = CANDIES.assign(flavor=pd.Categorical(CANDIES["flavor"], order))
        post = bz.BayesNet("flavor->wrapper", alpha=2).fit(rows)
    post.save(tmp_path / "post.json")
    post = bz.load(tmp_path / "post.json").update(CANDIES)
    assert list(post.query("flavor", draws=0).index) == order
    assert post.marginal("flavor[plum]").args == (2, 28)
    assert post.marginal("wrapper[plum, red]").args == (2, 2)
    assert np.isnan(post.estimate("ml")["wrapper"][0]).all()


def test_a_new_state_extends_the_model_unless_the_states_were_declared():
    plum = {"flavor": ["plum"], "wrapper": ["red"]}
    assert WRAPPER.fit(CANDIES).update(plum).marginal("wrapper[plum, red]").args == (2, 1)
    declared = bz.BayesNet("flavor->wrapper", {"flavor": ["cherry", "lime"]}).fit(CANDIES)
    with pytest.raises(bz.InputError, match=r"'plum'.*'cherry', 'lime'"):
        declared.update(plum)


@settings(max_examples=10)
@given(st.integers(0, 2**32 - 1))
def test_predictions_sum_out_missing_cells(seed):
    rng = np.random.default_rng(seed)
    truth = random_network(6, rng)
    post = bz.BayesNet(truth, truth.states).fit(truth.simulate(30, rng))
    table, target = joint(post.network), str(rng.choice(truth.nodes))
    rows = truth.simulate(12, rng).mask(rng.random((12, 6)) < 0.4)
    predicted = post.predict(rows, target=target)
    for index, row in rows.iterrows():
        expected = enumerated(table, [target], row.drop(target).dropna().to_dict())
        assert list(predicted.loc[index])[1:] == pytest.approx(list(expected), abs=1e-12)
        assert predicted.loc[index, "p_" + predicted.loc[index, "label"]] > expected.max() - 1e-12


def test_the_column_that_is_absent_is_the_one_predicted():
    post = WRAPPER.fit(CANDIES)
    cherry, lime = 9 / 14 * 7 / 10, 5 / 14 * 2 / 6
    assert post.predict({"wrapper": ["red"]}).loc[0, "p_cherry"] == pytest.approx(
        cherry / (cherry + lime)
    )
    with pytest.raises(bz.InputError, match="Say which node"):
        post.predict(CANDIES)
    with pytest.warns(bz.DataWarning, match="no column for 'wrapper'.*'wraper'"):
        post.predict({"wraper": ["red"]}, target="flavor")


@pytest.mark.parametrize("target", [None, "weather", "traffic", "arrival"])
@pytest.mark.parametrize("prior", [{"alpha": 0.5}, {"equivalent_sample_size": 3}])
def test_leave_one_out_equals_refitting_and_enumerating(target, prior):
    model = bz.BayesNet(COMMUTE, COMMUTE.states, **prior)
    loo = model.fit(JOURNEYS).loo(JOURNEYS, target=target)
    for index in range(0, 60, 15):
        table, row = joint(model.fit(JOURNEYS.drop(index)).network), JOURNEYS.loc[index]
        if target is None:
            expected = table.set_index(list(row.index))["p"][tuple(row)]
        else:
            expected = enumerated(table, [target], row.drop(target).to_dict())[row[target]]
        assert loo.elpd_i[index] == pytest.approx(np.log(expected), abs=1e-10)


def test_a_column_with_one_state_has_nothing_to_learn():
    post = bz.BayesNet("shop->flavor->wrapper, flavor->size").fit(CANDIES.assign(shop=1, size="S"))
    plain = WRAPPER.fit(CANDIES)
    assert post.log_evidence == pytest.approx(plain.log_evidence)
    ours, theirs = (each.query("flavor", {"wrapper": "red"}, draws=9) for each in (post, plain))
    assert list(ours["probability"]) == pytest.approx(list(theirs["probability"]))
    assert list(post.query("size").loc["S"]) == [1, 1, 1]
    assert set(post.simulate(5)["size"]) == {"S"}


def test_any_column_name_reaches_pymc():
    names = ["draw", "km/h", "x__", "km_h", "km_h_state"]
    rows = JOURNEYS.set_axis(names, axis=1).assign(shop="one")
    model = bz.BayesNet("draw->km/h->x__, shop->km_h->x__, km_h_state", equivalent_sample_size=4)
    program = model.to_pymc(rows, collapsed=True)
    assert bz.verify(program, model.fit(rows), checks=("identity",)).status == "pass"


def test_a_closed_form_that_swaps_the_parents_states_is_rejected():
    class Swapped(BayesNetPosterior):
        def log_density(self, point):
            return super().log_density({**point, "wrapper": point["wrapper"][::-1]})

    program, post = WRAPPER.to_pymc(CANDIES), WRAPPER.fit(CANDIES)
    assert bz.verify(program, post, checks=("identity",)).status == "pass"
    assert bz.verify(program, Swapped(WRAPPER, post.digest), checks=("identity",)).status == "fail"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"edges": "a->b,b->c,c->a"}, "cycle: a -> b -> c -> a"),
        ({"edges": "a->a"}, "cycle: a -> a"),
        ({"edges": "a->"}, "not an edge"),
        ({"edges": [("a", "b", "c")]}, "not an edge"),
        ({"edges": {"a": "b"}}, "not a list of edges"),
        ({"edges": nx.Graph([("a", "b")])}, "no direction"),
        ({"edges": ""}, "at least one node"),
        ({"edges": [(f"p{n}", "a") for n in range(25)]}, "more than 24 parents"),
        ({"edges": "a", "alpha": 0}, "alpha must be a positive"),
        ({"edges": "a", "alpha": 2, "equivalent_sample_size": 1}, "not both"),
        ({"edges": "a", "states": {"a": "xy"}}, "list of labels"),
        ({"edges": "a", "states": {"a": ["x", "x"]}}, "repeat"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(bz.InputError, match=message):
        bz.BayesNet(**arguments)


def test_columns_that_are_not_categories():
    rows = pd.DataFrame({"id": range(200), "y": ["a", "b"] * 100, "x": [0.5, 1.25] * 100})
    with pytest.raises(bz.InputError, match="'id' has 200 different values"):
        bz.BayesNet("id->y").fit(rows)
    with pytest.warns(bz.DataWarning, match="'x' is taken as an unrelated state"):
        bz.BayesNet("x->y").fit(rows)
    with pytest.raises(bz.InputError, match="no column 'z'"):
        bz.BayesNet("z->y").fit(rows)
    with pytest.raises(bz.InputError, match="8,000,000 cells"):
        bz.BayesNet("a->c,b->c").fit(dict.fromkeys("abc", [*range(200)] * 2))
