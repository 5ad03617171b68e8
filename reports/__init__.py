"""Self-contained HTML pages for verdicts and studies."""

import os
from typing import Any

from ..core.errors import InputError
from ..core.exhibits import Study
from ..core.posterior import Posterior
from ..core.system.atomic import write_text
from ..inference.checks.verdict import Verdict
from .study_page import study_page

__all__ = ["report"]


def report(subject: Any, path: str | os.PathLike[str], baseline: Any = None) -> None:
    """Write one HTML page that needs no network, for a posterior, a verdict or a comparison."""
    if isinstance(subject, Posterior):
        from .posterior_page import posterior_page

        write_text(path, posterior_page(subject, baseline))
    elif isinstance(subject, Verdict):
        from .verdict_page import verdict_page  # Late, for a study needs no PyMC or ArviZ.

        write_text(path, verdict_page(subject, baseline=baseline))
    elif hasattr(subject, "formulas"):
        from .formulas import conditionals_page

        write_text(path, conditionals_page(subject))
    elif isinstance(subject, Study) or hasattr(subject, "study"):
        write_text(path, study_page(subject if isinstance(subject, Study) else subject.study()))
    else:
        raise InputError(
            f"A report shows a posterior, a verdict or a comparison, not a "
            f"{type(subject).__name__}. For a claim, report verify(program, claim)."
        )
