"""How posteriors and verdicts show themselves in Jupyter."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from ..core.exhibits import Exhibit
from ..core.exhibits.plotting import panels, style
from ..core.posterior import Posterior
from .images import image_source
from .tables import number, tabulate
from .templating import render

if TYPE_CHECKING:
    from ..inference.checks.verdict import Verdict

_MOST_ROWS = 60


def posterior_html(posterior: Posterior) -> str:
    summary = posterior.summary()
    model = posterior.model
    lead = f"posterior from {posterior.rows:,} rows"
    if posterior.dropped_rows:
        lead += f"; {posterior.dropped_rows:,} more were left out for a missing value"
    about = f"Intervals are {summary.attrs['interval']}."
    if summary.attrs["quantiles_from_draws"]:
        about += " Where SciPy has no marginal, they come from exact draws."
    if posterior.log_evidence is not None:
        about += f" The log evidence is {number(posterior.log_evidence, 1)}."
    notes = [about, f"Prior ({model.prior_kind}): {model.describe_prior()}"]
    return table_html(model.name, lead, summary, notes)


def verdict_html(verdict: "Verdict") -> str:
    checks = pd.DataFrame(
        [(check.name, check.status, check.message) for check in verdict.checks],
        columns=["check", "status", "finding"],
    )
    return table_html(f"{verdict.status.upper()}:", verdict.headline, checks, verdict.notes)


def conditionals_html(found: Any) -> str:
    from . import formulas

    return formulas.conditionals_html(found)


def table_html(heading: str, lead: str, frame: pd.DataFrame, notes: Iterable[str] = ()) -> str:
    table = tabulate(frame, _MOST_ROWS)
    shown = filter(None, [table.note, *notes])
    return render("notebook.html", heading=heading, lead=lead, table=table, notes=shown)


def plot_posterior(posterior: Posterior) -> Any:
    with style():
        exhibit = picture_of(posterior)
    # Jupyter draws a figure that pyplot never saw only if the figure says how.
    figure: Any = exhibit.figure
    figure._repr_html_ = partial(_figure_html, figure, exhibit.caption)
    return figure


def picture_of(posterior: Posterior) -> Exhibit:
    """The model's first picture or, where none applies, the marginal densities."""
    figures = posterior.model.part("figures", optional=True)
    for exhibit in [] if figures is None else figures.exhibits(posterior):
        if exhibit.figure is not None:
            return exhibit  # type: ignore[no-any-return]
    from .densities import MOST_DENSITIES, density_sketch
    from .marginals import marginals_of
    from .scalars import varied

    shown = varied(marginals_of(posterior), MOST_DENSITIES)
    figure, grid = panels(len(shown), 2, 2.0)
    for exact, axes in zip(shown, grid, strict=True):
        density_sketch(exact, np.empty(0)).draw(axes)
    return Exhibit("The posterior", "The density of each parameter, or of some of many.", figure)


def _figure_html(figure: Any, caption: str) -> str:
    image = Markup('<img src="{}" alt="{}" style="max-width: 100%">')
    return str(image.format(image_source(figure), caption))
