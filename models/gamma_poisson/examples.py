"""Coronary deaths among British doctors, and failures of pumps."""

import pandas as pd

from ...core.exhibits import Example, Shelf
from . import GammaPoisson

_FAILURES = (5, 1, 5, 14, 3, 19, 1, 1, 4, 22)
_HOURS = (94.32, 15.72, 62.88, 125.76, 5.24, 31.44, 1.048, 1.048, 2.096, 10.48)


def _doctors() -> pd.DataFrame:
    return pd.DataFrame(
        {
            "age": ["35-44", "45-54", "55-64", "65-74", "75-84"] * 2,
            "habit": ["smoker"] * 5 + ["non-smoker"] * 5,
            "deaths": [32, 104, 206, 186, 102, 2, 12, 28, 28, 31],
            "person_years": [52407, 43248, 28612, 12663, 5317, 18790, 10673, 5710, 2585, 1462],
        }
    )


EXAMPLES = (
    Example(
        "british-doctors",
        "Gamma-Poisson: coronary deaths by age",
        "How does the rate of coronary deaths per person-year differ between age groups?",
        GammaPoisson("deaths", exposure="person_years", by="age"),
        _doctors,
        "Coronary deaths and person-years of British doctors, smokers and non-smokers: "
        "Doll and Hill (1966).",
        Shelf.GROUPS,
    ),
    Example(
        "pumps",
        "Partial pooling: pump failures",
        "How often does each pump fail, when some have hardly been watched?",
        GammaPoisson("failures", exposure="thousand_hours", by="pump", pool=True),
        lambda: pd.DataFrame(
            {"pump": range(1, 11), "failures": _FAILURES, "thousand_hours": _HOURS}
        ),
        "Ten pumps of the Farley 1 nuclear plant: Gaver and O'Muircheartaigh (1987).",
        Shelf.GROUPS,
    ),
)
