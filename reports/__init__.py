"""Self-contained HTML pages for verdicts and studies."""

import os
from typing import Any

from ..core.errors import InputError
from ..core.exhibits import Study
from ..core.system.atomic import write_text
from ..inference.checks.verdict import Verdict

__all__ = ["report"]


def report(subject: Any, path: str | os.PathLike[str]) -> None:
    """Write one HTML page that needs no network, for any verdict or for a comparison."""
    # Imported late: a notebook's table needs no matplotlib, and a study no PyMC or ArviZ.
    if isinstance(subject, Verdict):
        from .verdict_page import verdict_page

        write_text(path, verdict_page(subject))
    elif isinstance(subject, Study) or hasattr(subject, "study"):
        from .study_page import study_page

        write_text(path, study_page(subject if isinstance(subject, Study) else subject.study()))
    else:
        raise InputError(
            f"A report shows a verdict or a comparison, not a {type(subject).__name__}. "
            "For a posterior, report verify(model.to_pymc(table), posterior)."
        )
