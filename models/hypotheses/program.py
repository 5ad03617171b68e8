"""Finite hypotheses in PyMC, which gives the categorical variable a Gibbs step."""

import pymc as pm

from ...core.statistics.tally import Tally
from ...core.types import Coords, Rows
from . import Hypotheses


def rowwise(model: Hypotheses, rows: Rows, coords: Coords) -> pm.Model:
    with pm.Model(coords=coords) as program:
        outcome = pm.Data("outcome", rows["outcome"], dims="row")
        likelihoods = pm.Data("likelihoods", model.likelihood_matrix)
        h = pm.Categorical("h", p=pm.Data("prior", model.prior_vector))
        pm.Categorical("y", p=likelihoods[h], observed=outcome, dims="row")
    return program


def collapsed(model: Hypotheses, statistics: Tally, coords: Coords) -> pm.Model:
    with pm.Model(coords=coords) as program:
        counts = pm.Data("counts", statistics.sums)
        likelihoods = pm.Data("likelihoods", model.likelihood_matrix)
        h = pm.Categorical("h", p=pm.Data("prior", model.prior_vector))
        chances = pm.math.switch(counts > 0, likelihoods[h], 1.0)
        pm.Potential("likelihood", (counts * pm.math.log(chances)).sum())
    return program
