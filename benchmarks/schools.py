"""Rubin's (1981) eight schools, with a half-Cauchy prior on the spread between them."""

import pymc as pm

EFFECTS, ERRORS = [28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]


def eight_schools(centred):
    with pm.Model() as program:
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
        theta = (
            pm.Normal("theta", mu, tau, shape=8) if centred else mu + tau * pm.Normal("z", shape=8)
        )
        pm.Normal("y", theta, ERRORS, observed=EFFECTS)
    return program
