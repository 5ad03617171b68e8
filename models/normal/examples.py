"""Midge wings, the weight of penguins and eight schools."""

import pandas as pd

from ...core.exhibits import Example, Shelf
from ...core.exhibits.datasets import PENGUINS_CREDIT, penguins
from ...core.laws.families.normal_inverse_gamma import NormalInverseGamma
from . import Normal

_WING_LENGTHS = (1.64, 1.70, 1.72, 1.74, 1.82, 1.82, 1.82, 1.90, 2.08)
_EFFECTS, _ERRORS = (28, 8, -3, 7, -1, 1, 18, 12), (15, 10, 16, 11, 9, 11, 10, 18)

EXAMPLES = (
    Example(
        "midge",
        "Midge wing lengths",
        "How long is the average wing of this species of midge, and how much do wings vary?",
        Normal("wing_length", prior=NormalInverseGamma(1.9, 1, shape=0.5, scale=0.005)),
        lambda: pd.DataFrame({"wing_length": _WING_LENGTHS}),
        "Nine wing lengths in millimetres from Grogan and Wirth (1981), with the prior of Hoff, "
        "A First Course in Bayesian Statistical Methods (2009).",
        Shelf.AMOUNTS,
    ),
    Example(
        "penguin-groups",
        "Penguin body mass by species",
        "Which species of penguin is heaviest, and are the other two any different?",
        Normal("body_mass_g", by="species"),
        lambda: penguins("species", "body_mass_g"),
        PENGUINS_CREDIT,
        Shelf.GROUPS,
    ),
    Example(
        "eight-schools",
        "Partial pooling: eight schools",
        "Eight schools each measured what coaching adds to a test score. Did any do better?",
        Normal("effect", by="school", standard_error="error", pool=True),
        lambda: pd.DataFrame({"school": list("ABCDEFGH"), "effect": _EFFECTS, "error": _ERRORS}),
        "Estimated effects of coaching on SAT scores, with their standard errors: Rubin (1981).",
        Shelf.GROUPS,
    ),
)
