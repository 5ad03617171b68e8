"""Slips in the posteriors of shares and rates."""

import math

import numpy as np
import pymc as pm
from scipy import stats
from scipy.special import betaln

from ..checks.verdict import Verdict
from .slip import Slip, by_identity

_HEADS, _TAILS = 446, 554
_EVENTS, _YEARS = (31, 64, 22, 42), (10.0, 20.0, 7.5, 12.5)
_VOTES = {"yes": 41, "no": 27, "blank": 6}


def share(
    prior: tuple[int, int] = (1, 1),
    counts: tuple[int, int] = (_HEADS, _TAILS),
    coefficient: int = math.comb(_HEADS + _TAILS, _HEADS),
) -> Verdict:
    with pm.Model() as program:
        theta = pm.Uniform("theta", 0, 1)
        pm.Binomial("heads", _HEADS + _TAILS, theta, observed=_HEADS)
    a, b = np.add(prior, counts)
    log_evidence = math.log(coefficient) + betaln(a, b)
    return by_identity(program, {"theta": stats.beta(a, b)}, log_evidence)


def rate(shape: float = 2.3 + sum(_EVENTS), scale: float = 1 / (0.7 + sum(_YEARS))) -> Verdict:
    with pm.Model() as program:
        per_year = pm.Gamma("rate", alpha=2.3, beta=0.7)
        pm.Poisson("events", per_year * np.array(_YEARS), observed=_EVENTS)
    return by_identity(program, {"rate": stats.gamma(shape, scale=scale)})


def shares(order: tuple[str, ...] = tuple(_VOTES)) -> Verdict:
    with pm.Model() as program:
        p = pm.Dirichlet("p", np.ones(3))
        pm.Multinomial("votes", sum(_VOTES.values()), p, observed=list(_VOTES.values()))
    return by_identity(program, {"p": stats.dirichlet([1 + _VOTES[each] for each in order])})


def hypothesis(prior: tuple[float, ...] = (0.1, 0.2, 0.4, 0.2, 0.1)) -> Verdict:
    lime_share = np.linspace(0, 1, 5)
    with pm.Model() as program:
        bag = pm.Categorical("bag", [0.1, 0.2, 0.4, 0.2, 0.1])
        pm.Bernoulli("lime", pm.math.constant(lime_share)[bag], observed=[1, 1, 1])
    weights = np.array(prior) * lime_share**3
    chances = stats.rv_discrete(values=(range(5), weights / weights.sum()))
    return by_identity(program, {"bag": chances})


SLIPS = (
    Slip("Beta(0, 1) taken for uniform", "The uniform prior is Beta(1, 1).", share, prior=(0, 1)),
    Slip(
        "Beta(0, 0) taken for uniform",
        "The exponents of the uniform density are 0, but its parameters are 1.",
        share,
        prior=(0, 0),
    ),
    Slip(
        "One count lost in 1,000",
        "A row is dropped, which moves the mean by 0.035 sd: too little for draws to show.",
        share,
        counts=(_HEADS - 1, _TAILS),
    ),
    Slip("Counts swapped", "Failures are added to a.", share, counts=(_TAILS, _HEADS)),
    Slip(
        "Trials for failures",
        "b gains the number of trials.",
        share,
        counts=(_HEADS, _HEADS + _TAILS),
    ),
    Slip(
        "A binomial coefficient missing from the evidence",
        "The evidence is that of one sequence of tosses, but the model observes their count.",
        share,
        coefficient=1,
    ),
    Slip(
        "Rate for scale",
        "PyMC's Gamma takes a rate, and SciPy's a scale.",
        rate,
        scale=0.7 + sum(_YEARS),
    ),
    Slip(
        "Rows for exposure",
        "The rate gains the number of rows where it should gain the years observed.",
        rate,
        scale=1 / (0.7 + len(_YEARS)),
    ),
    Slip(
        "The prior returned as the posterior",
        "The update is computed and never stored.",
        rate,
        shape=2.3,
        scale=1 / 0.7,
    ),
    Slip(
        "Categories in another order",
        "The counts come back sorted by name.",
        shares,
        order=tuple(sorted(_VOTES)),
    ),
    Slip(
        "The likelihood taken for the posterior",
        "Five hypotheses are weighed without their prior.",
        hypothesis,
        prior=(0.2,) * 5,
    ),
)
