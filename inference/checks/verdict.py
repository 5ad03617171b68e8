"""The outcome of a verification, with everything needed to explain it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from ...core.exhibits import notebook
from ...core.laws.law import Law
from .check import Check, Status, worst

if TYPE_CHECKING:
    from xarray import DataTree


@dataclass(frozen=True, eq=False, repr=False)
class Verdict:
    """Whether a claim holds. Only a pass is true, and `str(verdict)` explains."""

    checks: tuple[Check, ...]
    """Each has a `name`, a `status`, a `message` and perhaps a `table` of what it compared."""
    headline: str
    """The conclusion in plain words, with who is at fault."""
    notes: tuple[str, ...] = ()
    program: Any = None
    claim: Any = None
    draws: "DataTree | None" = None
    random_seed: int | None = None
    ranks: pd.DataFrame | None = None
    """Of a calibration: fractional ranks in (0, 1), a row a simulation and a column a quantity."""
    exact: Law | None = None
    """The claim as the checks read it, with its `variables`, `marginals` and `draw`."""

    @property
    def status(self) -> Status:
        """The worst of the checks': "pass", "inconclusive" or "fail"."""
        return worst({check.status for check in self.checks})

    @property
    def detectable_shift(self) -> float | None:
        """The smallest shift of a mean, in posterior sds, that the draws would have shown."""
        return self._detail("detectable_shift")

    @property
    def detectable_width(self) -> float | None:
        """Of a calibration: the smallest relative change of an sd that would have shown."""
        return self._detail("detectable_width")

    @property
    def elbo(self) -> float | None:
        """Of a mean field: the evidence lower bound, by Monte Carlo. None if it is not finite."""
        return self._detail("elbo")

    @property
    def elbo_error(self) -> float | None:
        """The standard error of `elbo`."""
        return self._detail("elbo_error")

    def raise_for_status(self) -> None:
        """Raise AssertionError, with the explanation, unless the claim passed."""
        __tracebackhide__ = True
        if self.status != "pass":
            raise AssertionError(str(self))

    def to_dict(self) -> dict[str, Any]:
        checks = [
            {"name": check.name, "status": check.status, "message": check.message, **check.details}
            for check in self.checks
        ]
        return {
            "status": self.status,
            "headline": self.headline,
            "checks": checks,
            "notes": list(self.notes),
            "random_seed": self.random_seed,
        }

    def _detail(self, key: str) -> float | None:
        values = (check.details.get(key) for check in self.checks)
        return next((value for value in values if value is not None), None)

    def __bool__(self) -> bool:
        return self.status == "pass"

    def __repr__(self) -> str:
        lines = [f"{self.status.upper()}: {self.headline}"]
        lines += [f"  {check.name}: {check.status}. {check.message}" for check in self.checks]
        return "\n".join(lines + [f"  Note: {note}" for note in self.notes])

    def _repr_html_(self) -> str:
        return str(notebook().verdict_html(self))
