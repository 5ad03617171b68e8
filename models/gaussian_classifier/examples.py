"""Irises and penguins."""

from ...core.exhibits import Example, Shelf
from ...core.exhibits.datasets import IRIS_CREDIT, PENGUINS_CREDIT, iris, penguins
from . import GaussianClassifier

EXAMPLES = (
    Example(
        "iris",
        "Gaussian classifier: irises",
        "Which species is an iris with these petals and sepals?",
        GaussianClassifier("species"),
        iris,
        IRIS_CREDIT,
        Shelf.CORE,
        order=5,
    ),
    Example(
        "penguin-bills",
        "Gaussian classifier: a covariance per species",
        "Can a bill's length and depth tell three species of penguin apart?",
        GaussianClassifier("species", covariance="full"),
        lambda: penguins("species", "bill_length_mm", "bill_depth_mm"),
        PENGUINS_CREDIT,
        Shelf.CLASSES,
    ),
    Example(
        "penguin-sex",
        "Gaussian classifier: a diagonal covariance",
        "How well do bill depth and body mass, taken as independent, tell a penguin's sex?",
        GaussianClassifier("sex", covariance="diagonal"),
        lambda: penguins("sex", "bill_depth_mm", "body_mass_g"),
        PENGUINS_CREDIT,
        Shelf.CLASSES,
    ),
)
