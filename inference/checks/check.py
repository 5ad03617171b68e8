"""What a check finds, as typed values. `explain` puts them into words."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Self, dataclass_transform

import pandas as pd

type Status = Literal["pass", "fail", "inconclusive"]


@dataclass_transform(frozen_default=True)
class Finding:
    """Subclasses are frozen dataclasses. One that names a `fault` fails its check."""

    status: ClassVar[Status]
    fault: ClassVar[str | None]

    def __init_subclass__(cls, status: Status = "pass", fault: str | None = None) -> None:
        cls.status, cls.fault = "fail" if fault else status, fault
        dataclass(frozen=True, eq=False)(cls)


@dataclass(frozen=True, eq=False)
class Check:
    """One kind of evidence, such as "identity", "mcmc", "conditional" or "calibration"."""

    name: str
    findings: tuple[Finding, ...]
    details: Mapping[str, Any] = field(default_factory=dict)
    """Figures for `verify --json`: numbers, text, None and lists of those."""
    table: pd.DataFrame | None = None
    """What was compared, worst first."""
    message: str = ""

    @property
    def status(self) -> Status:
        return worst({finding.status for finding in self.findings})

    @property
    def fault(self) -> str | None:
        return next((finding.fault for finding in self.findings if finding.fault), None)

    def adding(self, *findings: Finding, **details: Any) -> Self:
        return replace(self, findings=self.findings + findings, details={**self.details, **details})


def worst(statuses: set[Status]) -> Status:
    if "fail" in statuses:
        return "fail"
    return "pass" if statuses == {"pass"} else "inconclusive"
