"""Every slip, by the kind of work that it spoils."""

import numpy as np
from scipy import stats

from ...core.exhibits import Exhibit
from ...core.exhibits.plotting import subplots
from ..checks.verdict import Verdict
from . import conditionals, counts, gaussians, samplers
from .listing import constants, diff

SECTIONS = {
    "Shares and rates": ("Derivations, judged by the identity of verify.", counts.SLIPS),
    "Means and variances": ("Derivations, judged by the identity of verify.", gaussians.SLIPS),
    "Full conditionals": ("Gibbs steps, judged by verify_conditional.", conditionals.SLIPS),
    "Samplers": ("Samplers, judged by verify_draws or calibrate.", samplers.SLIPS),
}
SLIPS = [slip for _, slips in SECTIONS.values() for slip in slips]


def exhibits() -> list[Exhibit]:
    made = [_too_close_to_see()]
    for title, (caption, slips) in SECTIONS.items():
        made.append(Exhibit(title, f"{caption} They share these data.", diff=constants(slips)))
        made += [
            Exhibit(slip.title, slip.mistake, diff=diff(slip), output=_said(slip.wrong()))
            for slip in slips
        ]
    return made


def _too_close_to_see() -> Exhibit:
    theta, (figure, axes) = np.linspace(0.39, 0.5, 200), subplots(height=2.6)
    axes.plot(theta, stats.beta.pdf(theta, 447, 555), label="right")
    axes.plot(theta, stats.beta.pdf(theta, 446, 555), "--", label="one count lost")
    axes.set(xlabel="theta", ylabel="density")
    axes.legend(loc="upper right")
    caption = (
        "One of these two posteriors is wrong, and the verifier says which. Below, each slip is "
        "shown in its model: ✓ marks the right line, and ✕ the one that took its place."
    )
    return Exhibit("Too close to see", caption, figure)


def _said(verdict: Verdict) -> str:
    lines = [f"{verdict.status.upper()}: {verdict.headline}"]
    return "\n".join(lines + [check.message for check in verdict.checks])
