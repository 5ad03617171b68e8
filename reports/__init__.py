"""Self-contained HTML pages for verdicts and studies."""

import os
from typing import Any

from ..core.atomic import write_text
from ..core.errors import InputError
from ..core.exhibits import Study

__all__ = ["report"]


def report(subject: Any, path: str | os.PathLike[str]) -> None:
    """Write one HTML page that needs no network, for a verdict or a comparison."""
    # Notebook display lives in this package too, and a table should not wait for matplotlib.
    from .pages import study_page

    study = subject.study() if hasattr(subject, "study") else subject
    if not isinstance(study, Study):
        raise InputError(
            f"A report shows a verdict or a comparison, not a {type(subject).__name__}. "
            "For a posterior, report verify(model.to_pymc(table), posterior)."
        )
    write_text(path, study_page(study))
