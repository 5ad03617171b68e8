"""Samplers as people write them, for models with no closed form, each with slips to switch on."""

from .case import Case
from .gibbs import EightSchools, Pumps, Regression, StateSpace
from .labels import ChangePoint, Mixture
from .metropolis import GammaShape, Logistic, PoissonHMC, StudentT

CASES: list[Case] = [
    Pumps(),
    EightSchools(),
    Regression(),
    StateSpace(),
    Mixture(),
    ChangePoint(),
    Logistic(),
    StudentT(),
    GammaShape(),
    PoissonHMC(),
]
