"""The PyMC form that a command samples."""

from typing import Any

from ..core.posterior import Posterior
from ..core.tables.table import Table


def program_of(posterior: Posterior, table: Table) -> Any:
    """Row-wise, unless there are so many rows that they are better left in their file."""
    from ..inference.calls.sample import LARGE_ROWS

    model = posterior.model
    return model.to_pymc(table, collapsed=posterior.rows > LARGE_ROWS and model.can("collapse"))
