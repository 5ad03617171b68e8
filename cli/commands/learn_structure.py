"""bayeszoo learn-structure"""

import shlex
from typing import Any

import click

from ...models.bayes_net.graph import Graph
from ...models.bayes_net.structure import METHODS, learn_structure
from ...models.bayes_net.structure.scores import SCORES
from ..networks import columns_option, states_option
from ..options import Reader, seed_option, table_options
from ..results import Result, result_options


@click.command("learn-structure")
@click.argument("data")
@click.option("--method", type=click.Choice(METHODS), default="hill-climb", show_default=True)
@click.option("--score", metavar=f"[{'|'.join(SCORES)}]", default="bic", show_default=True)
@click.option("--equivalent-sample-size", type=float, help="Prior rows for bdeu.  [default: 1]")
@columns_option
@states_option
@click.option("--required", metavar="EDGES", help='Edges that must be there, as "a->b,b->c".')
@click.option("--forbidden", metavar="EDGES", help="Edges that may not be there in that direction.")
@click.option("--max-parents", type=int, help="The most parents that a node may have.")
@click.option("--start", metavar="EDGES", help="hill-climb, anneal: a guess to start from.")
@click.option("--tabu", type=int, help="hill-climb: length of the tabu list.  [default: 10]")
@click.option("--restarts", type=int, help="hill-climb: further climbs.  [default: 10]")
@click.option(
    "--steps", type=int, help="anneal: moves to propose; by default, more for more nodes."
)
@click.option("--significance", type=float, help="pc: level of the tests.  [default: 0.05]")
@result_options
@seed_option
@table_options
def command(data: str, read: Reader, **flags: Any) -> Result:
    """Learn the graph of a Bayes net from a table of categories.

    `bayeszoo check-structure` tests and scores a graph that you already have.

    \b
    Example:
      bayeszoo learn-structure patients.csv --method hill-climb --score bic --max-parents 3
    """
    given = {name: value for name, value in flags.items() if value is not None}
    result = learn_structure(read(data), **given)
    words = ["bayeszoo", "fit", "bayes-net", data, "--edges", str(Graph.of(result))]
    return Result(result, result.to_dict(), result, f"To fit it: {shlex.join(words)}")
