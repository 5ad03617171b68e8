"""Candy wrappers, Berkeley's admissions, and how a simulated commute's graph is found again."""

import numpy as np
import pandas as pd

from ...core.exhibits import Example, Exhibit, Shelf, Study
from ...core.tables.levels import Levels
from . import BayesNet
from .graph import Graph
from .network import Network

_STATES = {
    "weather": ("dry", "rain", "snow"),
    "day": ("weekday", "weekend"),
    "traffic": ("light", "busy", "jammed"),
    "transport": ("bike", "car"),
    "arrival": ("early", "on time", "late"),
}
# Axes: the parents in alphabetical order, then the node.
_TABLES = {
    "weather": [0.5, 0.3, 0.2],
    "day": [0.7, 0.3],
    "traffic": [
        [[0.3, 0.6, 0.1], [0.15, 0.5, 0.35], [0.1, 0.2, 0.7]],
        [[0.8, 0.15, 0.05], [0.55, 0.35, 0.1], [0.25, 0.45, 0.3]],
    ],
    "transport": [[0.7, 0.3], [0.35, 0.65], [0.15, 0.85]],
    "arrival": [
        [[0.25, 0.65, 0.1], [0.7, 0.25, 0.05]],
        [[0.2, 0.65, 0.15], [0.15, 0.45, 0.4]],
        [[0.15, 0.55, 0.3], [0.05, 0.1, 0.85]],
    ],
}
_EDGES = "weather->traffic, day->traffic, weather->transport, traffic->arrival, transport->arrival"

COMMUTE = Network(
    Graph.of(_EDGES),
    {node: Levels.declare(node, labels) for node, labels in _STATES.items()},
    {node: np.array(table) for node, table in _TABLES.items()},
)

# Admitted and rejected, in departments A to F.
_ADMISSIONS = {
    "male": [(512, 313), (353, 207), (120, 205), (138, 279), (53, 138), (22, 351)],
    "female": [(89, 19), (17, 8), (202, 391), (131, 244), (94, 299), (24, 317)],
}


def _candies() -> pd.DataFrame:
    rng = np.random.default_rng(20)
    is_cherry = rng.random(200) < 0.7
    is_red = rng.random(200) < np.where(is_cherry, 0.8, 0.3)
    flavors, wrappers = np.where(is_cherry, "cherry", "lime"), np.where(is_red, "red", "green")
    return pd.DataFrame({"flavor": flavors, "wrapper": wrappers})


def _applicants() -> pd.DataFrame:
    rows = [
        (gender, department, admitted)
        for gender, counts in _ADMISSIONS.items()
        for department, (yes, no) in zip("ABCDEF", counts, strict=True)
        for admitted in ["yes"] * yes + ["no"] * no
    ]
    return pd.DataFrame(rows, columns=["gender", "department", "admitted"])


def _structure_exhibits() -> list[Exhibit]:
    from .structure.study import exhibits

    return exhibits(COMMUTE)


EXAMPLES = (
    Example(
        "wrapper",
        "Wrapper Bayes net",
        "What does a candy's wrapper say about its flavor?",
        BayesNet("flavor->wrapper", states={"wrapper": ("red", "green")}),
        _candies,
        "200 candies simulated with a fixed seed, with P(cherry) 0.7, P(red | cherry) 0.8 and "
        "P(red | lime) 0.3, after the example in Russell and Norvig's Artificial Intelligence: "
        "A Modern Approach.",
        Shelf.CORE,
        order=2,
    ),
    Example(
        "admissions",
        "A Bayes net of Berkeley's admissions",
        "Women were admitted less often overall: is that still so within each department?",
        BayesNet("gender->department->admitted, gender->admitted", {"admitted": ("yes", "no")}),
        _applicants,
        "The 4,526 applicants to Berkeley's six largest graduate departments in 1973: Bickel, "
        "Hammel and O'Connell (1975), as counted in R's UCBAdmissions.",
        Shelf.NETWORKS,
    ),
)

STUDIES = (
    Study(
        "structure-learning",
        "Learning a Bayes net's structure",
        "Can the graph be found from the rows alone, and does a heuristic find the best one?",
        _structure_exhibits,
        "Rows simulated with fixed seeds from invented networks.",
        Shelf.NETWORKS,
        answer="Yes, up to the direction of some arrows, if the score charges for parameters. "
        "Plain hill climbing often misses the best graph, and restarts mend that.",
    ),
)
