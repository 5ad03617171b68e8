"""What goes on a verdict's page, and in which order. A part that does not apply is left out."""

import inspect
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from ..core.errors import warn
from ..core.exhibits import Example, Exhibit
from ..core.exhibits.plotting import style
from ..core.groups.comparison import group_exhibit
from ..core.model import Origin
from ..core.posterior import Posterior
from ..core.posterior.estimates import summary_with_estimates
from ..core.system.exclusive import quietly
from ..inference.checks.check import Check
from ..inference.checks.verdict import Verdict
from ..inference.programs import as_program, is_pymc
from .agreement import Agreement
from .diagnostics import Diagnostics
from .estimates import estimates, facts, prior_sensitivity
from .lessons import lesson_of
from .listings import sources
from .panels import Health, Panel, Section, panel
from .ranks import calibration_ranks
from .scalars import scalars_of
from .templating import ALONE, Links, render
from .typesetting import derivation, typeset

if TYPE_CHECKING:
    from .fitted_rows import FittedRows

MISSING_PART = "This part could not be made"
# The gallery's pages are many, so one that passes looks at fewer. Its verdict covers them all.
_GALLERY_SCALARS, _GALLERY_ROWS = 16, 150

type _Part = Panel | Exhibit | Sequence[Panel | Exhibit] | None


def verdict_page(
    verdict: Verdict, example: Example | None = None, links: Links = ALONE, baseline: object = None
) -> str:
    page = _Page(verdict, example)
    with style(), _quietly():
        answer, account = page.answer(), [page.posterior(baseline), page.code(), page.model()]
        proof = [page.evidence(), page.sampler()]
        # Whoever opens a page that did not pass wants first to see what went wrong.
        sections = [*(account + proof if verdict.status == "pass" else proof + account), page.fit()]
    for problem in page.problems:
        warn(f"A part of the report is missing. {problem}")
    title, question = (example.title, example.question) if example else page.heading()
    return render(
        "verdict.html",
        title=title,
        question=question,
        verdict=verdict,
        sections=[section for section in sections if section.panels],
        answer=answer,
        lesson=page.lesson,
        links=links,
    )


class _Page:
    def __init__(self, verdict: Verdict, example: Example | None) -> None:
        self._verdict = verdict
        self._example = example
        self._passed = verdict.status == "pass"
        brief = example is not None and self._passed
        self._most = _GALLERY_SCALARS if brief else None
        self._most_rows = _GALLERY_ROWS if brief else None
        self.lesson = lesson_of(example.slug, example.title, example) if example else None
        self._posterior = verdict.claim if isinstance(verdict.claim, Posterior) else None
        self._origin = None if verdict.program is None else Origin.of(verdict.program)
        self._scalars = [] if verdict.draws is None else scalars_of(verdict.draws, verdict.exact)
        self.problems: list[str] = []

    def answer(self) -> str:
        """Only a posterior that has passed gives one."""
        if self._posterior is None or not self._passed:
            return ""
        if self.lesson:
            return typeset(self.lesson.answer)
        doubts = [check.message for check in self._posterior.fit_checks() if not check.passed]
        warning = ["But the model does not suit the data.", *doubts] if doubts else []
        return " ".join([self._posterior.conclusion(), *warning])

    def heading(self) -> tuple[str, str]:
        if self._posterior is not None:
            model = self._posterior.model
            about = (inspect.getdoc(model) or "").split("\n\n")[0]
            subject = f" of {model.response}" if model.response else ""
            return f"A {model.name} model{subject}", about
        names = {check.name for check in self._verdict.checks}
        if "calibration" in names:
            return "Calibration", "Does the sampler recover the values that generated its data?"
        if "kernel" in names:
            return "One step of a sampler", "Does it leave the posterior invariant?"
        if "mean field" in names:
            return "A mean field", "Is each factor the optimum given the others?"
        if "conditional" in names:
            return "A full conditional", "Does it follow from the model's joint density?"
        if "balance" in names:
            return "A sampler's draws", "Do they come from this model's posterior?"
        if self._verdict.program is None:
            return "A sampler's draws", "Do they come from the posterior that is claimed?"
        return "A claimed posterior", "Is it the posterior of this model?"

    def posterior(self, baseline: object) -> Section:
        if (exact := self._posterior) is None:
            return Section("", ())
        figures = exact.model.part("figures", optional=True)
        return self._section(
            "The posterior" if self._passed else "The claimed posterior",
            lambda: figures and figures.exhibits(exact),
            lambda: estimates(exact, self._summary),
            lambda: (
                group_exhibit(exact.compare_groups(baseline=baseline))
                if exact.compares_groups_unasked or baseline is not None
                else None
            ),
            exact.findings,
        )

    def model(self) -> Section:
        exact = self._posterior
        return self._section(
            "The model",
            lambda: facts(exact, self._example.credit if self._example else "") if exact else None,
            self._graph,
            lambda: derivation(exact.model) if exact else None,
            self._formulas,
        )

    def code(self) -> Section:
        model = None if self._origin is None else self._origin.model
        return self._section(
            "The code",
            lambda: self.lesson.panel() if self.lesson else None,
            lambda: Panel("", markup=x) if (x := sources(model, self._posterior)) else None,
        )

    def evidence(self) -> Section:
        verdict = self._verdict
        tables = [_comparisons(check) for check in verdict.checks if _has_something_to_show(check)]
        parts: list[Callable[[], _Part]] = []
        side = "exact"
        if (ranks := verdict.ranks) is not None:
            parts.append(lambda: calibration_ranks(ranks))
        if verdict.exact is not None and (self._scalars or self._posterior is None):
            agreement = Agreement(verdict.exact, self._scalars, self._passed, self._most)
            parts += [agreement.densities, agreement.table]
            side = agreement.side
        title = f"{side.capitalize()} against sampled" if self._scalars else "What was checked"
        return self._section(title, *parts, lambda: tables)

    def sampler(self) -> Section:
        if self._verdict.draws is None or not self._scalars:
            return Section("", ())
        chains = Diagnostics(self._scalars, self._verdict.draws, self._passed, self._most)
        return self._section(
            "The sampler", chains.summary, chains.trace, chains.rank, chains.energy
        )

    def fit(self) -> Section:
        exact = self._posterior
        return self._section(
            "The fit to the data",
            self._failed_checks,
            self._predictive,
            self._leave_one_out,
            lambda: prior_sensitivity(exact, self._summary) if exact else None,
        )

    def _failed_checks(self) -> list[Panel]:
        """What `fit` warns of."""
        checks = () if self._posterior is None else self._posterior.fit_checks()
        failed = (each for each in checks if not each.passed)
        return [Panel(x.name.capitalize(), health=Health(False, x.message)) for x in failed]

    # These import PyMC late, so that draws from any sampler can be reported without it.

    def _predictive(self) -> Panel | None:
        if self._rows is None:
            return None
        from .predictive import posterior_predictive

        return posterior_predictive(self._rows)

    def _leave_one_out(self) -> Panel | None:
        if self._rows is None or self._posterior is None:
            return None
        from .leave_one_out import leave_one_out

        return leave_one_out(self._posterior, self._rows)

    @cached_property
    def _rows(self) -> "FittedRows | None":
        if not is_pymc(self._verdict.program):
            return None
        from .fitted_rows import fitted_rows

        return fitted_rows(self._verdict, self._origin, self._most_rows)

    def _formulas(self) -> list[Panel] | None:
        """A lesson has the formulas already, with this example's numbers."""
        if self.lesson or not is_pymc(self._verdict.program):
            return None
        from .formulas import derived_panels

        of_a_step = any(check.name == "conditional" for check in self._verdict.checks)
        return derived_panels(as_program(self._verdict.program), of_a_step)

    def _graph(self) -> Exhibit | None:
        if not is_pymc(self._verdict.program):
            return None
        from .graph import model_graph

        return model_graph(self._verdict.program)

    @cached_property
    def _summary(self) -> pd.DataFrame:
        assert self._posterior is not None
        return summary_with_estimates(self._posterior)

    def _section(self, title: str, *parts: Callable[[], _Part]) -> Section:
        """Anyone's model and claim run here. One that breaks a part must not cost the verdict."""
        panels: list[Panel] = []
        for part in parts:
            try:
                made = part() or ()
                items = made if isinstance(made, Sequence) else [made]
                panels += [each if isinstance(each, Panel) else panel(each) for each in items]
            except Exception as error:
                problem = f"{type(error).__name__}: {str(error).strip().partition('\n')[0]}"
                self.problems.append(f"{title}: {problem}")
                panels.append(Panel(MISSING_PART, problem))
        return Section(title, panels)


def _has_something_to_show(check: Check) -> bool:
    has_rows = check.table is not None and not check.table.empty
    return has_rows and (check.status != "pass" or check.name not in ("identity", "mcmc"))


def _comparisons(check: Check) -> Exhibit:
    return Exhibit(f"What the {check.name} check compared", "Worst first.", table=check.table)


@contextmanager
def _quietly() -> Iterator[None]:
    """The libraries' complaints about bad draws are on the page, in its own words."""
    logger = logging.getLogger("pymc")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with quietly():
            yield
    finally:
        logger.setLevel(level)
