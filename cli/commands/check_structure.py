from typing import Any

import click

from ...models.bayes_net.structure import given_structure
from ...models.bayes_net.structure.independence import SIGNIFICANCE, implied_tests
from ...models.bayes_net.structure.scores import SCORES, Scorer, score_name
from ..networks import columns_option, states_option
from ..options import Reader, json_option, table_options
from ..output import EXIT_STATUS, print_json, print_table

_MOST_SHOWN = 20


@click.command("check-structure")
@click.argument("data")
@click.option("--edges", required=True, metavar="EDGES", help='The graph, as "a->b,b->c".')
@click.option(
    "--significance", default=SIGNIFICANCE, show_default=True, help="Level of all tests together."
)
@click.option(
    "--equivalent-sample-size", default=1.0, show_default=True, help="Prior rows for bdeu."
)
@columns_option
@states_option
@json_option
@table_options
def command(
    data: str,
    significance: float,
    equivalent_sample_size: float,
    as_json: bool,
    read: Reader,
    **graph_flags: Any,
) -> None:
    """Test whether the independences that a graph implies hold in a table, and score it.

    A column that the edges do not name counts as a node with no edges, unless --columns leaves it
    out. The exit status is 1 if any independence is rejected.

    \b
    Example:
      bayeszoo check-structure candies.csv --edges "flavor->wrapper,flavor->hole"
    """
    score_name("bdeu", equivalent_sample_size)
    rows, graph = given_structure(read(data), **graph_flags)
    tests = implied_tests(rows, graph, significance)
    scores = {name: Scorer(rows, name, equivalent_sample_size).of_graph(graph) for name in SCORES}
    rejected = int((~tests["holds"]).sum())
    status = "fail" if rejected else "pass"
    if as_json:
        document = {"status": status, "rows": rows.rows, "scores": scores}
        print_json(document | {"independences": tests.to_dict("records")})
    else:
        click.echo(f"The data reject {rejected} of the graph's {len(tests)} independences.")
        if len(tests):
            shown = tests.head(max(_MOST_SHOWN, rejected))
            print_table(shown.assign(given=shown["given"].map(", ".join)).set_index(["x", "y"]), 4)
        click.echo("Scores: " + ", ".join(f"{name} {score:.4f}" for name, score in scores.items()))
    click.get_current_context().exit(EXIT_STATUS[status])
