"""A posterior's page, for someone who has to act on it. Nothing is sampled."""

from typing import Any

from ..core.errors import listing
from ..core.exhibits import Exhibit
from ..core.exhibits.plotting import style
from ..core.groups.comparison import group_exhibit
from ..core.model import Model
from ..core.options import options_of
from ..core.posterior import Posterior
from ..core.posterior.estimates import summary_with_estimates
from ..core.system.exclusive import quietly
from .estimates import estimates, facts, prior_sensitivity
from .notebook import picture_of
from .panels import Health, Panel, Section, panel
from .templating import render

_NO_SENSITIVITY = "This prior has no strength to vary. To see what it does, fit under another."
_NO_CHECKS = "None applies: this model has no checks of fit, or these data are too few for them."


def posterior_page(posterior: Posterior, baseline: Any = None) -> str:
    model, checks = posterior.model, list(posterior.fit_checks())
    summary = summary_with_estimates(posterior)
    tables: list[Exhibit] = list(posterior.findings())
    if baseline is not None or posterior.compares_groups_unasked:
        tables.insert(0, group_exhibit(posterior.compare_groups(baseline=baseline)))
    with style(), quietly():
        picture = picture_of(posterior)
        answer = [panel(picture), estimates(posterior, summary), *map(panel, tables)]
        sensitivity = prior_sensitivity(posterior, summary) or Panel("", _NO_SENSITIVITY)
    judged = [Panel(x.name.capitalize(), health=Health(x.passed, x.message)) for x in checks]
    sections = [
        Section("The answer", answer),
        Section("The prior", [facts(posterior, "", inabilities=False), sensitivity]),
        Section("Checks of fit", judged or [Panel("", _NO_CHECKS)]),
    ]
    return render(
        "posterior.html",
        title=f"A {model.name} model" + f" of {model.response}" * bool(model.response),
        question=_what_was_fitted(model),
        conclusion=posterior.conclusion(),
        doubts=[check.message for check in checks if not check.passed],
        sections=sections,
    )


def _what_was_fitted(model: Model) -> str:
    """The formula, the columns and the switches. The prior has a section of its own."""
    parts = []
    for field, _ in options_of(model):
        name, value = field.name.replace("_", " "), getattr(model, field.name)
        if isinstance(value, tuple) and all(isinstance(each, str) for each in value):
            value = listing(value)
        if value is True or (isinstance(value, str) and value):
            parts.append(name if value is True else f"{name}: {value}")
    return " · ".join(parts)
