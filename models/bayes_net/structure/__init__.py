"""Learning a Bayes net's graph from rows, and judging a given one."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ....core.errors import InputError, require_chance, require_choice, require_count
from ....core.options import comma_separated
from ....core.tables.levels import tidy_text
from ....core.tables.sources import open_table
from ....core.types import Array, Seed, Source
from ..graph import Graph
from .annealing import anneal
from .exact_search import MAX_EXACT_NODES, exact_search
from .hill_climbing import hill_climb
from .independence import SIGNIFICANCE, implied_tests
from .observations import Observations
from .orientation import reversible
from .pc_algorithm import pc
from .result import Structure
from .rules import Rules, edges_of, matrix_of
from .scores import Scorer, score_name

__all__ = ["Structure", "check_independences", "learn_structure", "score_structure"]

MAX_NODES = 500
_SETTINGS = {
    "hill-climb": ("start", "tabu", "restarts"),
    "anneal": ("start", "steps"),
    "pc": ("significance",),
    "exact": (),
}
METHODS = tuple(_SETTINGS)
_TABU, _RESTARTS = 10, 10

type States = Mapping[str, Sequence[Any]] | None


def learn_structure(
    table: Source,
    method: str = "hill-climb",
    score: str = "bic",
    *,
    columns: Sequence[str] | None = None,
    states: States = None,
    equivalent_sample_size: float | None = None,
    required: Any = None,
    forbidden: Any = None,
    max_parents: int | None = None,
    start: Any = None,
    tabu: int | None = None,
    restarts: int | None = None,
    steps: int | None = None,
    significance: float | None = None,
    random_seed: Seed = 0,
) -> Structure:
    """A graph over the table's columns, by "hill-climb", "anneal", "pc" or "exact".

    `score` is "loglik", "aic", "bic", "bdeu" (with `equivalent_sample_size`, by default 1) or
    "k2". `required`, `forbidden` and the guess `start` are edges, written as for `BayesNet`.
    `tabu` and `restarts` belong to hill climbing, `steps` to annealing, and the tests'
    `significance` to PC.
    """
    require_choice("method", method, _SETTINGS)
    counts = {"tabu": tabu, "restarts": restarts, "steps": steps}
    for name, value in {**counts, "start": start, "significance": significance}.items():
        if value is not None and name not in _SETTINGS[method]:
            raise InputError(f"{name} has no meaning for the method {method!r}. Leave it out.")
        if value is not None and name in counts:
            require_count(name, value, least=0)
    significance = SIGNIFICANCE if significance is None else significance
    require_chance("significance", significance, SIGNIFICANCE)
    score = score_name(score, equivalent_sample_size)
    table = open_table(table)
    nodes = _nodes(table.header, columns, MAX_EXACT_NODES if method == "exact" else MAX_NODES)
    rules = Rules.of(nodes, required, forbidden, max_parents)
    graph = rules.starting_from(start)
    scorer = Scorer(Observations.read(table, nodes, states), score, equivalent_sample_size)
    scorer.of_graph(graph)

    rng = np.random.default_rng(random_seed)
    if method == "hill-climb":
        tabu, restarts = (
            _TABU if tabu is None else tabu,
            _RESTARTS if restarts is None else restarts,
        )
        graph = hill_climb(scorer, rules, graph, tabu, restarts, rng)
    elif method == "anneal":
        graph = hill_climb(scorer, rules, anneal(scorer, rules, graph, steps, rng), 0, 0, rng)
    else:
        graph = pc(scorer, rules, significance) if method == "pc" else exact_search(scorer, rules)
    edges, undirected = edges_of(graph, nodes), list(edges_of(reversible(graph, rules), nodes))
    return Structure(edges, scorer.of_graph(graph), undirected, method, score, scorer.data.rows)


def score_structure(
    table: Source,
    edges: Any,
    score: str = "bic",
    *,
    columns: Sequence[str] | None = None,
    states: States = None,
    equivalent_sample_size: float | None = None,
) -> float:
    """The score of a given graph. Columns that it does not name count as nodes with no edges."""
    score = score_name(score, equivalent_sample_size)
    data, graph = given_structure(table, edges, columns, states)
    return Scorer(data, score, equivalent_sample_size).of_graph(graph)


def check_independences(
    table: Source,
    edges: Any,
    significance: float = SIGNIFICANCE,
    *,
    columns: Sequence[str] | None = None,
    states: States = None,
) -> pd.DataFrame:
    """Test the independences that a graph implies: a row for each missing edge, worst first.

    `holds` is false where x and y depend on each other despite the nodes `given`, at a
    significance that covers all the rows together (Holm). Columns that the graph does not name
    count as nodes with no edges.
    """
    data, graph = given_structure(table, edges, columns, states)
    return implied_tests(data, graph, significance)


def given_structure(
    table: Source, edges: Any, columns: Any, states: States
) -> tuple[Observations, Array]:
    """The rows and the graph. One that lists its nodes, as a learned one does, keeps to them."""
    table = open_table(table)
    own = getattr(edges, "nodes", None)
    nodes = _nodes(table.header, own if columns is None else columns, MAX_NODES)
    for node in Graph.of(edges).nodes:
        table.header.position(node)
    graph = matrix_of(edges, nodes)
    Graph.of(edges_of(graph, nodes))
    return Observations.read(table, nodes, states), graph


def _nodes(header: Any, columns: Any, most: int) -> tuple[str, ...]:
    """By name, so that the order of the columns changes no result."""
    if columns is None:
        columns = header.other_than()
    columns = comma_separated(columns) if isinstance(columns, str) else columns
    nodes = tuple(sorted({tidy_text(column) for column in columns}))
    if not 0 < len(nodes) <= most:
        raise InputError(
            f"There are {len(nodes):,} columns, and this takes from 1 to {most}. Choose with "
            "columns= (--columns)" + ", or use another method" * (most < MAX_NODES) + "."
        )
    return nodes
