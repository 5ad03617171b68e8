"""Structural time series against dense normal algebra, statsmodels, the calendar and PyMC."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg, stats

import bayeszoo as bz
from bayeszoo.cli import main
from bayeszoo.core.laws.quadrature.mixtures import NORMAL
from bayeszoo.models.time_series.smoothing import StateSpace

LEVEL = {"level_sd": 0.5, "noise_sd": 1.0}
FULL = LEVEL | {"trend": True, "season": 4, "trend_sd": 0.1, "season_sd": 0.3}
START = {"initial_level": 45.0, "initial_sd": 3.0}
NILE = bz.TimeSeries.examples()[0]


def walk(steps=30, seed=0):
    rng = np.random.default_rng(seed)
    y = 50 + rng.normal(0, 0.5, steps).cumsum() + rng.normal(size=steps)
    return pd.DataFrame({"t": np.arange(steps), "y": y})


def dense_curve(steps, level_sd, trend_sd, season_sd, **_):
    """The covariance of level plus season under FULL and START, from powers of the transition."""
    move = linalg.block_diag([[1, 1], [0, 1]], [[-1, -1, -1], [1, 0, 0], [0, 1, 0]])
    seen = [np.array([1, 0, 1, 0, 0]) @ np.linalg.matrix_power(move, k) for k in range(steps)]
    sds = [np.full(5, 3.0), *[np.array([level_sd, trend_sd, season_sd, 0, 0])] * (steps - 1)]
    root = np.block([[seen[t - u] * sds[u] * (u <= t) for u in range(steps)] for t in range(steps)])
    return root @ root.T


@settings(max_examples=10)
@given(st.lists(st.integers(0, 11), max_size=14), st.sampled_from([0, 1e-9, 0.3]))
def test_gaps_repeats_and_any_order_give_the_dense_normal(times, small):
    times, arguments = np.array([*times, 0, 1]), FULL | {"level_sd": small, "season_sd": small}
    table = walk(len(times)).assign(t=times)
    posterior = bz.TimeSeries("y", "t", **arguments, **START).fit(table)
    prior, y = dense_curve(15, **arguments), table["y"].to_numpy() - 45
    total = prior[np.ix_(times, times)] + np.eye(len(times))
    gain, inverse = np.linalg.solve(total, prior[times]).T, np.linalg.inv(total)
    expected = [45 + gain @ y, np.sqrt(np.diag(prior - gain @ prior[times]) + 1)]
    found = posterior.predict({"t": np.arange(15)})[["mean", "sd"]].to_numpy().T
    np.testing.assert_allclose(found, expected, rtol=1e-9)
    assert posterior.log_evidence == pytest.approx(stats.multivariate_normal.logpdf(y, cov=total))
    left_out = stats.norm.logpdf(inverse @ y / inverse.diagonal(), scale=inverse.diagonal() ** -0.5)
    np.testing.assert_allclose(posterior.loo(table).elpd_i, left_out, rtol=1e-8)


@pytest.mark.parametrize("start", [{}, START])
@pytest.mark.parametrize("arguments", [LEVEL, FULL, FULL | {"noise_sd": 0.0, "trend_sd": 0.0}])
def test_given_sds_give_the_answer_of_statsmodels(arguments, start):
    structural = pytest.importorskip("statsmodels.tsa.statespace.structural")
    y = walk()["y"].mask(lambda y: y.index.isin([0, 7, 8, 29])).to_numpy()
    posterior = bz.TimeSeries("y", **arguments, **start).fit({"y": y})
    kind, parts = "lltrend" if "trend" in arguments else "llevel", posterior.model.parts
    peer = structural.UnobservedComponents(
        y, kind, seasonal=arguments.get("season"), use_exact_diffuse=True, tolerance=0
    )
    if start:
        peer.ssm.initialize_known(45 * np.eye(peer.k_states)[0], 9 * np.eye(peer.k_states))
    result = peer.smooth([arguments[f"{part}_sd"] ** 2 for part in ("noise", *parts)])
    summary, ahead = posterior.summary(), result.get_forecast(6)
    variances = np.diagonal(result.smoothed_state_cov).T[: len(parts)].ravel()
    close = {"rtol": 0, "atol": 1e-8}
    np.testing.assert_allclose(
        summary["mean"], result.smoothed_state[: len(parts)].ravel(), **close
    )
    np.testing.assert_allclose(summary["sd"] ** 2, variances, **close)
    found = posterior.forecast(6)[["mean", "sd"]].T
    np.testing.assert_allclose(found, [ahead.predicted_mean, ahead.se_mean], **close)
    width = 0 if start else peer.k_states * np.log(posterior.model.initial_sd)
    assert posterior.log_evidence + width == pytest.approx(result.llf, abs=1e-8)


def test_the_nile_has_the_published_forecast():
    """Durbin and Koopman (2012), chapter 2: a steady-state variance of 5,501 a year ahead."""
    model = bz.TimeSeries("flow", "year", level_sd=1469.1**0.5, noise_sd=15099**0.5)
    ahead = model.fit(NILE.load()).forecast(1).loc[1971]
    assert [ahead["mean"], ahead["sd"] ** 2 - 15099] == pytest.approx([798.4, 5501.3], abs=0.1)


def test_draws_of_every_part_follow_the_smoother():
    posterior = bz.TimeSeries("y", "t", **FULL).fit(walk(12).drop(index=[3, 4]))
    drawn = np.hstack(list(posterior.draw(4_000, np.random.default_rng(0)).values()))
    z = (drawn - posterior.summary()["mean"].to_numpy()) / posterior.summary()["sd"].to_numpy()
    assert np.abs(z.mean(axis=0)).max() < 5 / np.sqrt(4_000)
    assert np.abs(z.std(axis=0) - 1).max() < 5 / np.sqrt(8_000)


def test_the_identity_holds_and_sees_a_wrong_mean_or_evidence(monkeypatch):
    table = pd.concat([walk(14).drop(index=[3, 4]), walk(3, seed=1)])
    model = bz.TimeSeries("y", "t", **FULL | {"level_sd": None})
    program = model.to_pymc(table)
    assert bz.verify(program, model.fit(table), checks="identity").status == "pass"
    for member, slip in (
        ("smooth", lambda found, given: found + 0.01),
        ("log_likelihood", lambda found, given: found + 0.01 * np.log(given["level_sd"])),
    ):
        with monkeypatch.context() as patch:
            right = getattr(StateSpace, member)
            patch.setattr(StateSpace, member, lambda *a, f=right, g=slip: g(f(*a), a[1]))
            assert bz.verify(program, model.fit(table), checks="identity").status == "fail"


@pytest.mark.parametrize("frequency", ["D", "B", "W", "MS", "ME", "QE", "QS", "YS", "YE", "15min"])
def test_a_forecast_continues_the_calendar(frequency):
    dates = pd.date_range("2019-11-28", periods=24, freq=frequency)
    table = walk(20).assign(t=dates[:20]).drop(index=[2, 9])[::-1]
    ahead = bz.TimeSeries("y", "t", **LEVEL).fit(table).forecast(4)
    assert list(ahead.index) == list(dates[20:])
    numbered = bz.TimeSeries("y", "t", **LEVEL).fit(walk(20).drop(index=[2, 9])).forecast(4)
    np.testing.assert_allclose(ahead, numbered)


def test_the_command_line_forecasts_and_empty_cells_are_gaps(tmp_path):
    def run(*words):
        return CliRunner().invoke(main, list(map(str, words)))

    data, saved = tmp_path / "sales.csv", tmp_path / "saved.json"
    data.write_text("month,y\n2020-10,3\n2020-11,\n2020-12,4\n2021-01,\n")
    flags = "--target", "y", "--time", "month", "--level-sd", 1, "--noise-sd", 0, "--save", saved
    assert "level[2020-11-01]" in run("fit", "time-series", data, *flags).stdout
    header, first = run("forecast", saved, "--steps", 1).stdout.splitlines()
    assert (header, first[:10]) == ("month,mean,sd,lower,upper", "2021-02-01")
    assert list(map(float, first.split(",")[1:3])) == pytest.approx([4, 2**0.5])
    assert run("forecast", saved, "--steps", 0).exit_code == 2


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_a_change_of_units_changes_no_conclusion(unit):
    table, model = walk(), bz.TimeSeries("y", "t")
    other = model.fit(table.assign(y=unit * table["y"], t=1990 + table["t"] / 12)).forecast(3)
    np.testing.assert_allclose(other / unit, model.fit(table).forecast(3), rtol=1e-4)


def test_checks_of_fit_name_what_is_missing():
    table = walk(120)
    for y, fault in (
        (table["y"] + 6 * (table["t"] % 7 == 0), "season=7"),
        (table["y"] + 2 * table["t"], "trend=True"),
        (table["y"].mask(table["t"] == 60, 90), "outliers"),
    ):
        with pytest.warns(bz.DataWarning, match=fault):
            bz.TimeSeries("y", "t").fit(table.assign(y=y))


@pytest.mark.parametrize(
    ("times", "arguments", "message"),
    [
        ([0.1, 1.0, 2.45, 3.3], {}, "irregular times"),
        ([1, 2, 3, 10**9], {}, "stray time"),
        ([202011, 202012, 202101, 202102], {}, "look like dates"),
        ([202051, 202052, 202101, 202102], {}, "look like dates"),
        ([1, 2, 3, 4], {"step": "month"}, "needs dates"),
        ([1, 2, 2, 3], {"noise_sd": 0}, "two measurements"),
        ([1, 2, 3, 4], {"season": 1}, "at least 2"),
        ([1, 2, 3, 4], {"trend_sd": 1}, "needs trend"),
        ([1, 2, 3, 9_000], {"trend": True, "season": 365}, "would take about"),
    ],
)
def test_bad_input_is_refused(times, arguments, message):
    with pytest.raises(bz.InputError, match=message):
        bz.TimeSeries("y", "t", **arguments).fit(walk(4).assign(t=times))


def test_the_coordinates_for_nuts_are_standard_normal_given_the_rest():
    table = pd.concat([walk(7).drop(index=[3]), walk(2, seed=1)])
    program = bz.TimeSeries("y", "t", noise_sd=1).to_pymc(table)
    logp, scores = program.compile_logp(mode="FAST_COMPILE"), np.linspace(-1, 2, 7)
    sd = {"level_sd_log__": 0.3}
    at_zero, away = (logp(sd | {"level_affine__": x}) for x in (0 * scores, scores))
    assert at_zero - away == pytest.approx(scores @ scores / 2)


def test_a_draw_past_the_last_node_is_wild_only_if_far_past():
    model = bz.TimeSeries("y", "t", noise_sd=1)
    posterior, program = model.fit(walk()), model.to_pymc(walk())
    draws = posterior.draw(400, np.random.default_rng(0))
    last = 1.05 * posterior.marginal("level_sd").ppf(1 - 1e-9)
    assert posterior.marginal("level_sd").sf(last) == 0
    for value, is_wild in ((last, False), (100 * last, True)):
        draws["level_sd"][5] = value
        chains = {name: each[np.newaxis] for name, each in draws.items()}
        verdict = bz.verify(program, posterior, checks="mcmc", draws=chains, random_seed=0)
        assert ("too far out" in str(verdict)) == is_wild


def test_many_values_of_a_mixtures_cdf_keep_the_step_of_a_narrow_node():
    means, sds = np.array([[0, 0.3]]), np.array([[1, 1e-3]])
    x = np.random.default_rng(0).normal(size=4_000)
    found = NORMAL.mixed(np.array([0.99, 0.01]), means, sds).cdf(x, np.zeros(len(x), int))
    np.testing.assert_allclose(
        found, stats.norm.cdf(x[:, None], means, sds) @ [0.99, 0.01], atol=1e-5
    )
