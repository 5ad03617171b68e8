"""A numerical claim whose integral is wrong still has the model's shape."""

from mutations import stated_case

import bayeszoo as bz

TABLE = {"g": [*"abcd"], "k": [1, 4, 2, 9], "n": [12, 15, 20, 18]}
MODEL = bz.BetaBinomial("k", trials="n", by="g", pool=True, a=2, b=3, prior_spread=0.7)


def judged(posterior):
    return bz.verify(MODEL.to_pymc(TABLE), posterior, checks="identity", random_seed=0)


def test_solve_witnesses_a_right_integral():
    verdict = judged(MODEL.fit(TABLE))
    assert verdict.status == "pass"
    assert "of solve's" in verdict.checks[0].message


def test_an_integral_that_is_one_percent_off_fails(monkeypatch):
    posterior = MODEL.fit(TABLE)
    kind, evidence = type(posterior), posterior.log_evidence
    right = MODEL.fit(TABLE)
    density, claimed = kind.log_density, evidence + 0.01
    monkeypatch.setattr(kind, "log_density", lambda _, point: density(right, point) - 0.01)
    monkeypatch.setattr(
        kind, "log_evidence", property(lambda self: evidence if self is right else claimed)
    )
    assert judged(posterior).checks[0].fault == "integral"


def test_a_far_point_where_both_beta_functions_have_lost_their_digits_accuses_no_one():
    posterior, model, table = stated_case("pooled shares")
    assert bz.verify(model.to_pymc(table), posterior, checks="identity", random_seed=1005)
