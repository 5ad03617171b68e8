"""Check a claimed posterior against a PyMC model."""

import numpy as np

from .bridge import Bridge
from .claims import bind_claim
from .identity import check_identity
from .verdict import Verdict


def verify(
    program,
    claim,
    *,
    checks=("identity", "mcmc"),
    draws=None,
    log_evidence=None,
    false_alarm_rate=0.001,
    random_seed=None,
):
    bridge = Bridge(program)
    bound = bind_claim(claim, bridge.variables, "the model")
    evidence = bound.log_evidence if log_evidence is None else log_evidence
    check = check_identity(bridge, bound, evidence, np.random.default_rng(random_seed))
    headline = (
        "The claim matches the model."
        if check.status == "pass"
        else "The derivation does not match the model."
    )
    return Verdict(
        (check,), headline, ("Only the identity was checked.",), program, claim, exact=bound
    )
