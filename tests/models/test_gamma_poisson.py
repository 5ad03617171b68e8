import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import bayeszoo as bz

TABLE = pd.DataFrame({"k": [3, 0, 7, 0], "t": [1.5, 0.2, 4.0, 0.0], "g": list("aabb")})
MODEL = bz.GammaPoisson("k", exposure="t", shape=2.5, rate=0.7)


def test_evidence_and_mean_against_quadrature():
    def joint(rate):
        likelihood = stats.poisson.pmf(TABLE["k"], rate * TABLE["t"]).prod()
        return likelihood * stats.gamma.pdf(rate, 2.5, scale=1 / 0.7)

    evidence = integrate.quad(joint, 0, 30, epsabs=0)[0]
    mean = integrate.quad(lambda rate: rate * joint(rate), 0, 30, epsabs=0)[0] / evidence
    posterior = MODEL.fit(TABLE)
    assert posterior.log_evidence == pytest.approx(np.log(evidence), abs=1e-9)
    assert posterior.marginal("rate").mean() == pytest.approx(mean, rel=1e-9)
    assert posterior.estimate("ml")["rate"] == pytest.approx(10 / 5.7)


def test_no_exposure_predicts_no_events():
    predicted = MODEL.fit(TABLE).predict({"t": [0.0, None]})
    assert predicted.iloc[0].tolist() == [0, 0, 0, 0]
    assert predicted.iloc[1].isna().all()


@given(st.floats(1e-6, 1e6))
def test_the_unit_of_exposure_changes_no_conclusion(unit):
    model = bz.GammaPoisson("k", exposure="t", by="g")
    plain, rescaled = model.fit(TABLE), model.fit(TABLE.assign(t=TABLE["t"] * unit))
    assert rescaled.model.prior_kind == "data-dependent"
    assert rescaled.log_evidence == pytest.approx(plain.log_evidence, abs=1e-9)
    assert (rescaled.summary() * unit).to_numpy() == pytest.approx(plain.summary().to_numpy())


@pytest.mark.parametrize(("k", "t", "message"), [(1, 0, "exposure of 0"), (1, -2, "negative")])
def test_impossible_exposures(k, t, message):
    with pytest.raises(bz.InputError, match=message):
        MODEL.fit({"k": [k], "t": [t]})


def test_a_closed_form_that_counts_rows_for_exposure_is_rejected():
    wrong = MODEL.fit(TABLE)
    wrong.rate = np.array([0.7 + len(TABLE)])
    program = MODEL.to_pymc(TABLE)
    assert bz.verify(program, MODEL.fit(TABLE), checks=("identity",)).status == "pass"
    assert bz.verify(program, wrong, checks=("identity",)).status == "fail"


def test_counts_beyond_32_bits_are_not_accused():
    model, table = bz.GammaPoisson("k", shape=1, rate=1e-9), {"k": [3 * 10**9]}
    bz.verify(model.to_pymc(table), model.fit(table), checks="identity").raise_for_status()
