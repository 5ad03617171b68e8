"""What every model owes its users, checked on every example that the zoo holds."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from guests import GUESTS, visiting
from pymc.model.transform.conditioning import remove_value_transforms
from pytensor.compile import Mode
from scipy import stats
from scipy.special import logsumexp, softmax

import bayeszoo as bz
from bayeszoo.core.tables import table as tables
from bayeszoo.core.tables.files import delimited
from bayeszoo.inference.programs.pymc.interpreter import without_c_compiler
from bayeszoo.models import find_model, model_names
from bayeszoo.reports import panels, verdict_page

EXAMPLES = {each.slug: each for name in model_names() for each in find_model(name).examples()}
RELEASED = {
    json.loads(path.read_text())["model"]
    for path in Path(__file__).parents[1].glob("saved/version-*/*.json")
}
# The chance that one statistical assertion accuses a right model.
ALPHA = 1e-6


@pytest.fixture(scope="module", params=[*EXAMPLES, *(f"guest:{name}" for name in GUESTS)])
def example(request):
    if request.param in EXAMPLES:
        yield EXAMPLES[request.param]
        return
    with visiting(request.param.removeprefix("guest:")) as guest:
        yield guest.examples()[0]


def fitted(example, *abilities):
    """A test of an ability is skipped, in the product's words, for a model that lacks it."""
    for ability in abilities:
        if not example.model.can(ability):
            pytest.skip(str(example.model.inability(ability)))
    table = example.load()
    return example.model.fit(table), table


def points(posterior, count):
    draws = posterior.draw(count, np.random.default_rng(1))
    return [{name: values[at] for name, values in draws.items()} for at in range(count)]


@without_c_compiler()
def log_joint(program):
    return remove_value_transforms(program).compile_logp(mode=Mode("py", None))


def target_of(posterior):
    """Keyword arguments that name a column, for a model that has no response of its own."""
    return {} if posterior.model.response else {"target": posterior.model.columns[0]}


def slack(*posteriors):
    """Five times the errors that numerical posteriors state, in sds or logs. Closed forms get 0."""
    return 5 * sum(each.error + each.log_evidence_error for each in posteriors)


def assert_same(ours, theirs):
    found, expected, allowed = ours.summary(), theirs.summary(), slack(ours, theirs)
    if allowed:
        widths = expected["sd"].where(np.isfinite, expected["upper"] - expected["lower"])
        found = found.mask((found - expected).abs().le(allowed * widths, axis=0), expected)
    pd.testing.assert_frame_equal(found, expected, rtol=1e-9, atol=1e-12)
    assert ours.rows == theirs.rows
    evidences = [each.log_evidence or 0 for each in (ours, theirs)]
    assert evidences[0] == pytest.approx(evidences[1], rel=1e-9, abs=1e-12 + allowed)


def test_every_model_has_an_example_with_its_own_slug():
    counts = [len(find_model(name).examples()) for name in model_names()]
    assert min(counts) >= 1
    assert sum(counts) == len(EXAMPLES)


def test_both_programs_have_the_closed_forms_density(example):
    posterior, table = fitted(example)
    rowwise = log_joint(posterior.model.to_pymc(table))
    collapsed = log_joint(posterior.model.to_pymc(table, collapsed=posterior.model.can("collapse")))
    constants = []
    for point in points(posterior, 4):
        assert collapsed(point) == pytest.approx(rowwise(point), rel=1e-10)
        constants.append(rowwise(point) - posterior.logpdf(point))
    expected = constants[0] if posterior.log_evidence is None else posterior.log_evidence
    assert constants == pytest.approx([expected] * 4, rel=1e-10, abs=1e-12 + slack(posterior))


def test_other_rows_can_be_put_into_the_program(example):
    posterior, table = fitted(example, "stream")
    rows = posterior.model.encode(bz.read_table(table).whole(), posterior.statistics)
    assert set(rows) <= {each.name for each in posterior.model.to_pymc(table).data_vars}


def test_draws_follow_the_marginals_and_the_summary(example):
    posterior, _ = fitted(example)
    draws = posterior.sample(20_000, random_seed=0).posterior
    summary = posterior.summary()
    for parameter in posterior.parameters:
        assert draws[parameter.name].dims[2:] == tuple(parameter.coords)
        columns = draws[parameter.name].to_numpy().reshape(20_000, -1).T
        for state, name in enumerate(parameter.states):
            chance = summary.loc[f"{parameter.name}[{name}]", "mean"]
            assert stats.binomtest(int((columns == state).sum()), 20_000, chance).pvalue > ALPHA
        for entry, values in enumerate(() if parameter.states else columns):
            row = summary.loc[parameter.labels[entry]]
            assert abs(values.mean() - row["mean"]) < 5 * row["sd"] / np.sqrt(20_000)
            assert values.std() == pytest.approx(row["sd"], rel=0.1)
            if parameter.has_marginal[entry]:
                marginal = posterior.marginal(parameter.labels[entry])
                assert stats.kstest(values, marginal.cdf).pvalue > ALPHA
                assert marginal.cdf(row[["lower", "upper"]]) == pytest.approx([0.025, 0.975])


def test_draws_follow_the_joint_density(example):
    """E_p[√(q/p)] = E_q[√(p/q)] holds only if each side's draws come from its own density."""
    posterior, table = fitted(example)
    scalars = len(posterior.summary())
    nearby = posterior.update(table.sample(max(1, len(table) // (2 * scalars)), random_state=0))
    if len(nearby.summary()) != scalars:
        # Each row has a parameter of its own, so one outcome is changed and none added.
        outcomes = table[posterior.model.response]
        low = outcomes.drop_duplicates().nsmallest(2)
        moved = outcomes.mask(table.index == low.index[0], low.iloc[1])
        nearby = posterior.model.fit(table.assign(**{outcomes.name: moved}))
    roots = [
        np.exp([(q.logpdf(point) - p.logpdf(point)) / 2 for point in points(p, 300)])
        for p, q in ((posterior, nearby), (nearby, posterior))
    ]
    error = np.sqrt(sum(each.var() for each in roots) / 300)
    assert abs(roots[0].mean() - roots[1].mean()) <= 5 * error + 1e-3 * bool(
        posterior.parameters[0].states
    )


def test_the_map_estimate_is_the_highest_point(example):
    posterior, _ = fitted(example, "map")
    mode = posterior.estimate("map")
    height = posterior.logpdf(mode)
    for point in points(posterior, 10):
        # The supports are convex, so a small step from the mode stays inside them.
        step = 1 if posterior.parameters[0].states else 1e-3
        near = point if step == 1 else {k: mode[k] + step * (point[k] - mode[k]) for k in mode}
        assert posterior.logpdf(near) <= height + 1e-10


def test_updating_in_pieces_equals_one_fit(example):
    posterior, table = fitted(example)
    order = -1 if posterior.model.can("stream") else 1
    doubled = pd.concat([table, table.iloc[::order]], ignore_index=True)
    pieces = posterior
    for rows in np.array_split(np.arange(len(table)), min(3, len(table))):
        pieces = pieces.update(table.iloc[rows, ::-1])
    assert_same(pieces, posterior.model.fit(doubled))


def test_streaming_a_file_equals_fitting_in_memory(example, tmp_path, monkeypatch):
    posterior, table = fitted(example)
    # Sorted, so that some categories first appear in a late chunk.
    copies = 6_000 // len(table) + 1 if posterior.model.can("stream") else 2
    long = pd.concat([table] * copies).sort_values(list(table.columns[::-1]))
    long = long.astype(dict.fromkeys(long.select_dtypes("category"), object))
    expected = example.model.fit(long)
    long.to_csv(tmp_path / "data.csv", index=False)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1)
    monkeypatch.setattr(tables, "CHUNK_CELLS", 1)
    assert_same(example.model.fit(tmp_path / "data.csv"), expected)
    assert_same(example.model.fit(long), expected)
    assert posterior.rows < expected.rows


def test_a_prediction_is_a_ratio_of_evidences(example):
    posterior, table = fitted(example, "predict", "score")
    point = points(posterior, 1)[0]
    row, keywords = table.iloc[[len(table) // 2]], target_of(posterior)

    def log_ratio(new):
        """p(new | data) = p(new | θ) p(θ | data) / p(θ | data, new), whatever the prior."""
        if posterior.log_evidence is not None:
            return posterior.update(new).log_evidence - posterior.log_evidence
        after = log_joint(posterior.model.to_pymc(pd.concat([table, new])))(point)
        likelihood = after - log_joint(posterior.model.to_pymc(table))(point)
        return likelihood + posterior.logpdf(point) - posterior.update(new).logpdf(point)

    predicted = posterior.predict(row, **keywords).iloc[0]
    expected, allowed = log_ratio(row), slack(posterior, posterior.update(row))
    if "label" in predicted:
        target = posterior.model.response or keywords["target"]
        chances = predicted.drop("label").astype(float)
        ratios = [log_ratio(row.assign(**{target: name[2:]})) for name in chances.index]
        assert chances.tolist() == pytest.approx(softmax(ratios), abs=1e-9 + allowed)
        expected -= logsumexp(ratios)
    assert posterior.log_predictive(row, **keywords) == pytest.approx(
        [expected], abs=1e-8 + allowed
    )


def test_simulated_rows_follow_the_predictions(example):
    posterior, _ = fitted(example, "simulate", "predict")
    keywords = target_of(posterior)
    rows = posterior.simulate(4_000, random_seed=0)
    target = rows[posterior.model.response or keywords["target"]]
    predicted = posterior.predict(rows, **keywords)
    if "label" in predicted:
        for name in predicted.columns[1:]:
            errors = (target.astype(str) == name[2:]) - predicted[name]
            variance = (predicted[name] * (1 - predicted[name])).sum()
            assert abs(errors.sum()) < 5 * np.sqrt(variance) + 3
        return
    scores = (target - predicted["mean"]) / predicted["sd"]
    assert abs(scores.mean()) < 5 / np.sqrt(4_000)
    assert abs((scores**2).mean() - 1) < 5 * (scores**2).std() / np.sqrt(4_000)
    slack = 5 * np.sqrt(0.025 / 4_000)
    for outside, at_most in (
        (target < predicted["lower"], target <= predicted["lower"]),
        (target > predicted["upper"], target >= predicted["upper"]),
    ):
        assert outside.mean() - slack < 0.025 < at_most.mean() + slack


def test_leave_one_out_equals_refitting(example):
    posterior, table = fitted(example, "leave one out", "score")
    table = pd.concat([table, table.head(3)], ignore_index=True)
    keywords = target_of(posterior)
    longer = posterior.model.fit(table)
    loo = longer.loo(table, **keywords)
    for row in np.linspace(0, len(table) - 1, 6).astype(int):
        refit = posterior.model.fit(table.drop(index=row))
        expected = refit.log_predictive(table.iloc[[row]], **keywords)
        assert [loo.elpd_i[row]] == pytest.approx(expected, abs=1e-8 + slack(longer, refit))
    with pytest.raises(bz.InputError, match="not the same"):
        posterior.loo(table, **keywords)


def test_a_saved_posterior_is_the_same_posterior(example, tmp_path):
    posterior, table = fitted(example)
    posterior.save(tmp_path / "saved.json")
    loaded = bz.load(tmp_path / "saved.json")
    keywords = target_of(posterior)
    assert_same(loaded, posterior)
    assert_same(loaded.update(table), posterior.update(table))
    assert loaded.model.prior_kind == posterior.model.prior_kind
    if posterior.model.can("predict"):
        pd.testing.assert_frame_equal(
            loaded.predict(table, **keywords), posterior.predict(table, **keywords)
        )
    if not posterior.model.can("stream"):
        return

    def numbers(path):
        found = []
        json.loads(path.read_text(), parse_float=found.append, parse_int=found.append)
        return len(found)

    loaded.update(pd.concat([table] * 5)).save(tmp_path / "longer.json")
    assert numbers(tmp_path / "longer.json") == numbers(tmp_path / "saved.json")


def test_predictions_keep_the_rows_and_their_order(example):
    posterior, table = fitted(example, "predict")
    shuffled = table.sample(frac=1, random_state=0)
    keywords = target_of(posterior)
    expected = posterior.predict(table, **keywords).loc[shuffled.index]
    pd.testing.assert_frame_equal(posterior.predict(shuffled, **keywords), expected)
    assert list(posterior.predict(table.iloc[:0], **keywords)) == list(expected)


def test_a_row_with_nothing_in_it_is_left_out_and_counted(example):
    posterior, table = fitted(example)
    with pytest.warns(bz.DataWarning, match="Left out 1 of"):
        padded = example.model.fit(table.reindex([*table.index, -1]))
    assert padded.dropped_rows == 1
    assert_same(padded, posterior)


def test_whole_rows_left_out_are_ratios_of_evidences(example):
    """This is the score that a page sets beside the program's own likelihood."""
    posterior, table = fitted(example, "leave one out")
    table = pd.concat([table, table.head(1)], ignore_index=True)
    longer = posterior.model.fit(table)
    scores = longer.score_whole_left_out(bz.read_table(table).whole())
    assert np.isfinite(scores[-1])
    if posterior.log_evidence is not None:
        expected = longer.log_evidence - posterior.log_evidence
        assert scores[-1] == pytest.approx(expected, abs=1e-8 + slack(longer, posterior))


def test_its_page_lacks_no_part(example, tmp_path, monkeypatch):
    posterior, table = fitted(example)
    if example.model.name in RELEASED:
        pytest.skip("a page is slow to make, and tests/reports makes this model's")
    # Neither the chains' panels nor the rendering runs a model's code, and both are slow.
    monkeypatch.setattr(verdict_page, "scalars_of", lambda *_: [])
    monkeypatch.setattr(panels, "image_source", lambda figure: "")
    exact = posterior.sample(400, random_seed=0)["posterior"]
    draws = {name: each.values.reshape(2, 200, *each.shape[2:]) for name, each in exact.items()}
    verdict = bz.verify(
        example.model.to_pymc(table), posterior, checks="mcmc", draws=draws, random_seed=0
    )
    with warnings.catch_warnings(action="error", category=bz.DataWarning):
        bz.report(verdict, tmp_path / "page.html")
    assert "<h3>Leave-one-out" in (tmp_path / "page.html").read_text()
