"""bayeszoo density"""

from typing import Any

import click
import numpy as np
import pandas as pd

from ...core.errors import InputError
from ...core.options import comma_separated
from ...core.tables.chunk import Chunk
from .. import baseline_commands as shared
from ..options import Reader, seed_option, table_options
from ..output import progress
from ..results import Result, result_options


@click.command("density")
@click.argument("data", required=False)
@click.option(
    "--columns", type=comma_separated, metavar="A,B", help="[default: all numeric columns]"
)
@click.option(
    "--width",
    type=float,
    help="The kernel's sd: in the column's units or, for several columns, in their sds.  "
    "[default: by leave-one-out likelihood]",
)
@click.option("--k", type=int, help="Neighbours.  [default: the square root of the rows]")
@click.option("--predict", metavar="FILE", help="Print both densities at these rows, as CSV.")
@click.option("--sample", type=int, metavar="N", help="Print N rows drawn from the kernel density.")
@result_options
@seed_option
@table_options
def command(
    data: str | None,
    predict: str | None,
    sample: int | None,
    random_seed: int | None,
    read: Reader,
    **settings: Any,
) -> Result:
    """Estimate a density by kernels and by neighbours.

    \b
    Example:
      bayeszoo density penguins.csv --columns flipper_length_mm --report density.html
    """
    from ...baselines import studies
    from ...baselines.analyses.density import analyse

    if predict is not None and sample is not None:
        raise InputError("--predict and --sample each print a table. Pass one of them.")
    if data is None:
        progress("No DATA given: using an example, the penguins' flipper lengths.")
    analysis = analyse(studies.flippers() if data is None else read(data), **settings)
    names, estimators = list(analysis.table.index), analysis.estimators

    def densities(rows: Chunk) -> pd.DataFrame:
        X = pd.DataFrame(rows.matrix(names), columns=names)
        return pd.DataFrame({key: np.exp(x.score_samples(X)) for key, x in estimators.items()})

    rows = None
    if predict is not None:
        rows = shared.for_each_row(read(predict).whole(), names, densities)
    elif sample is not None:
        rows = pd.DataFrame(estimators["kernel"].sample(sample, random_seed), columns=names)
    return shared.result_of(analysis, studies.DENSITY, data, rows)
