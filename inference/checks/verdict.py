"""The outcome of a verification, with everything needed to explain it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

if TYPE_CHECKING:
    import pymc as pm
    from xarray import DataTree

    from ...core.laws.claims import Claim

type Status = Literal["pass", "fail", "inconclusive"]


@dataclass(frozen=True, eq=False)
class Check:
    """One kind of evidence: "identity", "mcmc", "conditional" or "calibration"."""

    name: str
    status: Status
    message: str
    details: Mapping[str, Any] = field(default_factory=dict)
    """Figures for `verify --json`: numbers, text, None and lists of those."""
    table: pd.DataFrame | None = None
    """What was compared, worst first."""


@dataclass(frozen=True, eq=False, repr=False)
class Verdict:
    """Whether a claim holds. `str(verdict)` explains."""

    checks: tuple[Check, ...]
    headline: str
    """The conclusion in plain words, with who is at fault."""
    notes: tuple[str, ...] = ()
    program: "pm.Model | None" = None
    claim: Any = None
    draws: "DataTree | None" = None
    random_seed: int | None = None
    ranks: pd.DataFrame | None = None
    """Of a calibration: fractional ranks in (0, 1), a row a simulation and a column a quantity."""
    exact: "Claim | None" = None
    """The claim as the checks read it, with its `variables`, `marginals` and `draw`."""

    @property
    def status(self) -> Status:
        statuses = {check.status for check in self.checks}
        if "fail" in statuses:
            return "fail"
        return "pass" if statuses == {"pass"} else "inconclusive"

    @property
    def detectable_shift(self) -> float | None:
        """The smallest shift of a mean, in posterior sds, that the draws would have shown."""
        shifts = (check.details.get("detectable_shift") for check in self.checks)
        return next((shift for shift in shifts if shift is not None), None)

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

    def __repr__(self) -> str:
        lines = [f"{self.status.upper()}: {self.headline}"]
        lines += [f"  {check.name}: {check.status}. {check.message}" for check in self.checks]
        return "\n".join(lines + [f"  Note: {note}" for note in self.notes])

    def _repr_html_(self) -> str:
        return str(import_module("..reports.notebook", __package__).verdict_html(self))
