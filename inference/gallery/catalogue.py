"""Every slip, by the kind of work that it spoils."""

import pandas as pd

from ...core.exhibits import Exhibit
from ..checks.verdict import Verdict
from . import conditionals, counts, gaussians, samplers

SECTIONS = {
    "Shares and rates": ("Derivations, judged by the identity of verify.", counts.SLIPS),
    "Means and variances": ("Derivations, judged by the identity of verify.", gaussians.SLIPS),
    "Full conditionals": ("Gibbs steps, judged by verify_conditional.", conditionals.SLIPS),
    "Samplers": ("Samplers, judged by verify_draws or calibrate.", samplers.SLIPS),
}
SLIPS = [slip for _, slips in SECTIONS.values() for slip in slips]


def exhibits() -> list[Exhibit]:
    made = []
    for title, (caption, slips) in SECTIONS.items():
        rows = [(f"{slip.title}.\n{slip.mistake}", _said(slip.wrong())) for slip in slips]
        table = pd.DataFrame(rows, columns=["The slip", "What the verifier says"])
        made.append(Exhibit(title, caption, table=table))
    return made


def _said(verdict: Verdict) -> str:
    lines = [f"{verdict.status.upper()}: {verdict.headline}"]
    return "\n".join(lines + [check.message for check in verdict.checks])
