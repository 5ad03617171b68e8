"""Rows with missing cells, against sums over every way to fill them in."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from networks.oracles import enumerated, joint
from scipy import stats
from scipy.special import gammaln, logsumexp, softmax

import bayeszoo as bz
from bayeszoo.cli import main
from bayeszoo.core.tables import table as tables
from bayeszoo.models.bayes_net import figures
from bayeszoo.models.bayes_net.gaps import chains, circuit, moves
from bayeszoo.models.bayes_net.structure.study import random_network

CHAIN = bz.BayesNet("a->b->c, a->c", {node: ["x", "y"] for node in "abc"})
FEW = pd.DataFrame(
    map(list, ["xxx", "xxx", "xxy", "yyy", "yyy", "yxx", "xyy", "yyx", "x-x", "--y", "-yy", "y--"]),
    columns=list("abc"),
).replace("-", None)


def survey(rows=2_000):
    """Only those who smoke, 249 in 1,000, are asked how much."""
    counts = np.array([751, 120, 80, 49]) * rows // 1_000
    smokes, amount = ["no", "yes", "yes", "yes"], [None, "few", "some", "many"]
    return pd.DataFrame({"smokes": np.repeat(smokes, counts), "amount": np.repeat(amount, counts)})


def fillings(rows):
    """For CHAIN, a row for each way to fill the gaps: the Dirichlets' shapes, and the evidence."""
    codes = rows.map({"x": 0, "y": 1}.get).to_numpy(dtype=float)
    shapes = []
    for filling in product([0, 1], repeat=np.isnan(codes).sum()):
        full, counts = codes.copy(), np.zeros((2, 2, 2))
        full[np.isnan(codes)] = filling
        np.add.at(counts, tuple(full.astype(int).T), 1)
        shapes.append(1 + np.vstack([counts.sum((1, 2)), counts.sum(2), counts.reshape(4, 2)]))
    shapes = np.array(shapes)
    return shapes, (gammaln(shapes).sum(2) - gammaln(shapes.sum(2))).sum(1)


def evidence(*frames):
    return logsumexp(fillings(pd.concat(frames))[1])


@pytest.fixture(scope="module")
def few():
    return CHAIN.fit(FEW)


@pytest.fixture(scope="module")
def backwards():
    return bz.BayesNet("amount->smokes").fit(survey())


def test_a_question_asked_of_some_is_exact_when_the_arrow_leads_to_it():
    post = bz.BayesNet("smokes->amount").fit(survey())
    assert (post.rows, post.dropped_rows, post.error) == (2_000, 0, 0)
    assert post.marginal("smokes[yes]").args == (499, 1503)
    assert post.marginal("amount[yes, few]").args == (241, 260)
    assert post.marginal("amount[no, few]").args == (1, 2)


def test_the_other_arrow_gives_the_same_share_of_smokers(backwards):
    answer = backwards.query("smokes", random_seed=0).loc["yes"]
    assert answer["probability"] == pytest.approx(0.249, abs=0.002)
    assert list(answer[1:]) == pytest.approx(stats.beta(499, 1503).interval(0.95), abs=0.003)
    assert backwards.network.query("smokes").iloc[1, 0] == pytest.approx(0.249, abs=0.002)
    assert (backwards.simulate(4_000, 0)["smokes"] == "yes").mean() == pytest.approx(0.25, abs=0.03)


def test_what_only_the_prior_decides_matches_a_sum_over_the_counts(backwards):
    """The 1,502 who were not asked are shared among the three amounts in every way."""
    seen, (few, many) = np.array([240, 98, 160]), np.indices((1_503, 1_503)).reshape(2, -1)
    unseen = np.column_stack([few, many, 1_502 - few - many])[few + many <= 1_502]
    # Of all the gamma functions, only this depends on the sharing.
    logs = -np.log(seen + unseen + 1).sum(axis=1)
    means = softmax(logs) @ (seen + unseen + 1) / 2_003
    found = backwards.summary().iloc[:3]
    assert 0 < backwards.error < 0.05
    assert (abs(found["mean"] - means) < 4 * backwards.error * found["sd"]).all()
    constant = gammaln([1_503, 3, *(seen + 1)]).sum() - gammaln(2_003)
    assert abs(backwards.log_evidence - logsumexp(logs) - constant) < (
        4 * backwards.log_evidence_error
    )
    assert backwards.log_evidence_error < 0.2


def test_a_small_prior_count_matches_the_reversed_net():
    """Under BDeu both arrows are one model, and the other one is exact."""
    ours, exact = (
        bz.BayesNet(edges, equivalent_sample_size=1).fit(survey(100_000))
        for edges in ("amount->smokes", "smokes->amount")
    )
    found = ours.query("amount", random_seed=0)
    gaps = (found - exact.query("amount", random_seed=0)).abs()
    assert (gaps["probability"] < 4 * ours.error * ours.summary()["sd"].iloc[0]).all()
    assert abs(ours.log_evidence - exact.log_evidence) < 4 * ours.log_evidence_error < 2


def test_linked_gaps_match_enumeration(few):
    shapes, logs = fillings(FEW)
    a, total = shapes.reshape(len(logs), -1), shapes.sum(2).repeat(2, axis=1)
    mean = softmax(logs) @ (a / total)
    sd = np.sqrt(softmax(logs) @ (a * (a + 1) / total / (total + 1)) - mean**2)
    found = few.summary()
    assert (abs(found["mean"] - mean) < 4 * few.error * sd).all()
    assert list(found["sd"]) == pytest.approx(sd, rel=0.02)
    assert abs(few.log_evidence - logsumexp(logs)) < 4 * few.log_evidence_error < 0.05
    exact = softmax(logs) @ stats.beta.cdf(0.5, *shapes[:, 0].T)
    assert few.marginal("a[x]").cdf(0.5) == pytest.approx(exact, abs=2 * few.error)


def test_queries_predictions_and_scores_are_ratios_of_evidences(few):
    new = pd.DataFrame({"a": ["x", "y"], "b": None, "c": "y"})
    logs = np.array([evidence(FEW, new[at : at + 1]) for at in range(2)])
    close = {"abs": few.error}
    answer = few.query("a", {"c": "y"}, draws=0)["probability"]
    assert list(answer) == pytest.approx(softmax(logs), **close)
    assert list(few.predict(new, target="a").iloc[0, 1:]) == pytest.approx(list(answer))
    assert few.log_predictive(new) == pytest.approx(logs - evidence(FEW), **close)
    assert few.log_predictive(new, target="a") == pytest.approx(np.log(answer.to_numpy()))


@pytest.mark.parametrize("rows", [FEW, FEW.drop([8, 9, 10])], ids=["numerical", "exact"])
@pytest.mark.parametrize("target", [None, "a", "c"])
def test_leave_one_out_is_a_ratio_of_evidences(rows, target):
    post, expected = CHAIN.fit(rows), []
    for at in rows.index if target is None else rows[target].dropna().index:
        rest = rows.loc[[at]].assign(**dict.fromkeys([target] if target else "abc"))
        expected.append(evidence(rows) - evidence(rows.drop(at), rest))
    assert post.loo(rows, target=target).elpd_i == pytest.approx(
        expected, abs=1e-9 + 5 * post.error
    )
    with pytest.raises(bz.InputError, match="not the same"):
        post.loo(rows.assign(c="x"))


@settings(max_examples=10)
@given(st.integers(0, 2**32 - 1))
def test_any_gaps_in_new_rows_are_summed_out(seed):
    rng = np.random.default_rng(seed)
    truth = random_network(6, rng)
    post = bz.BayesNet(truth, truth.states).fit(truth.simulate(30, rng))
    rows = truth.simulate(10, rng).mask(rng.random((10, 6)) < 0.5).dropna(how="all")
    table, expected = joint(post.network), []
    for _, row in rows.iterrows():
        seen = row.dropna()
        expected.append(enumerated(table, list(seen.index), {}).loc[*seen])
    assert post.log_predictive(rows) == pytest.approx(np.log(expected), abs=1e-10)


def test_pieces_chunks_and_files_give_the_same_answer(tmp_path, monkeypatch):
    model = bz.BayesNet(CHAIN.edges)
    whole = model.fit(FEW)
    model.fit(FEW[:2]).update(FEW[:8:-1]).save(tmp_path / "net.json")
    pieces = bz.load(tmp_path / "net.json").update(FEW[2:9])
    pd.testing.assert_frame_equal(pieces.summary(), whole.summary())
    monkeypatch.setattr(tables, "CHUNK_CELLS", 1)
    many = pd.concat([FEW] * 500).sort_values(["b", "a"], ascending=False, na_position="first")
    streamed = model.fit(many).statistics
    assert (streamed.open_rows == whole.statistics.open_rows).all()
    assert (streamed.open_counts == 500 * whole.statistics.open_counts).all()


@pytest.mark.parametrize(("rows", "collapsed"), [(FEW, True), (FEW.drop([8, 9, 10]), False)])
def test_the_identity_holds_and_rejects_the_complete_rows_alone(rows, collapsed):
    program = CHAIN.to_pymc(rows, collapsed=collapsed)
    for fitted, status in ((rows, "pass"), (rows.dropna(), "fail")):
        verdict = bz.verify(program, CHAIN.fit(fitted), checks="identity", random_seed=0)
        assert verdict.status == status


def test_nuts_agrees_with_the_chains_and_catches_wrong_ones(monkeypatch):
    rows = pd.concat([FEW, *[FEW[8:]] * 5])
    program = CHAIN.to_pymc(rows)
    verdict = bz.verify(program, CHAIN.fit(rows), random_seed=0)
    assert verdict.status == "pass"
    filled = chains.Joint.filled
    monkeypatch.setattr(chains.Joint, "filled", lambda self, shares, _=None: filled(self, shares))
    wrong = bz.verify(program, CHAIN.fit(rows), checks="mcmc", draws=verdict.draws, random_seed=0)
    assert wrong.status == "fail"


@pytest.mark.filterwarnings("ignore:Left out")
def test_what_cannot_be_trusted_is_refused_with_its_cause(monkeypatch):
    with pytest.raises(bz.InputError, match="'a' is never observed"):
        CHAIN.fit(FEW.assign(a=None))
    with pytest.raises(bz.InputError, match="'c' is never observed"):
        bz.BayesNet("a->c").fit(FEW.assign(c=None).dropna(how="all", subset="a"))
    monkeypatch.setattr(chains, "_MOST_WORK", 0)
    monkeypatch.setattr(moves, "_SLOW", np.inf)
    with pytest.raises(bz.InputError, match="the chains disagree"):
        bz.BayesNet("amount->smokes").fit(survey(20_000)).summary()
    monkeypatch.setattr(circuit, "MAX_TERMS", 3)
    with pytest.raises(bz.InputError, match="too many to sum out"):
        CHAIN.fit(FEW).summary()


def test_the_command_and_the_figure_say_what_was_done(few, tmp_path):
    FEW.to_csv(tmp_path / "few.csv", index=False)
    words = ["fit", "bayes-net", str(tmp_path / "few.csv"), "--edges", "a->b->c"]
    text = " ".join(CliRunner().invoke(main, words).output.split())
    assert "Numerical: the means" in text
    assert "a saved file holds 3 of them" in text
    assert "3 rows show a node but not its parent" in text
    dots = figures.exhibits(few)[-1].figure.axes[0].lines[0].get_xdata()
    assert list(dots) == pytest.approx(list(few.summary()["mean"][::2]))


def test_methods_that_leave_rows_out_say_what_that_does():
    with pytest.warns(bz.DataWarning, match="biased sample"):
        bz.learn_structure(survey())
    with pytest.warns(bz.DataWarning, match="biases the classes' shares"):
        bz.NaiveBayes("amount").fit(survey())
