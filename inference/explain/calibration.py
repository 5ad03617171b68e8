"""What a calibration found, in words."""

import pandas as pd

from ..checks.calibration import findings
from ..checks.calibration.experiment import LOG_LIKELIHOOD
from ..checks.calibration.flows import LOG_DENSITY
from ..checks.check import Finding

BLIND = "No log_likelihood was given, so a sampler that ignores the data would pass too."
_DRAWS = {
    "low": "the draws lie too low",
    "high": "the draws lie too high",
    "narrow": "the draws are too narrow, or off centre",
    "wide": "the draws are too wide",
    "in": "the draws lie too near the prior's centre, as if the prior were narrower",
    "out": "the draws lie too far from the prior's centre, as if the prior were wider",
    "tight": "the draws are too narrow, given the other variables",
    "loose": "the draws are too wide or off centre, given the other variables",
    "uneven": "the ranks are not uniform",
}
_FIT = _DRAWS | {
    "low": "the draws fit the data worse than the truth does",
    "high": "the draws fit the data better than the truth does",
}


def words(found: Finding) -> str | None:
    match found:
        case findings.Uniform(quantities, simulations, shift, width):
            return (
                f"The ranks of {quantities:,} quantit{'y' if quantities == 1 else 'ies'} are "
                f"uniform in {simulations:,} simulations. A steady shift of about {shift:.2g} "
                f"posterior sds, or a change of width by {width:.0%}, would have been caught."
            )
        case findings.NotUniform(tests):
            rows = worded(tests[:3]).itertuples()
            sentences = [f"{row.quantity}: {row.finding} (p = {row.p_value:.1e})." for row in rows]
            return " ".join(sentences + [f"{len(tests) - 3:,} more are off."] * (len(tests) > 3))
        case findings.Failures(failed, simulations, commonest, count, first):
            return (
                f"{failed:,} of {simulations:,} simulations failed. In {count:,} (the first is "
                f"number {first}), {commonest.rstrip('.')}."
            )
        case findings.TooFewSimulations(least):
            return f"Run at least {least} simulations, and better some hundreds."
        case findings.ShortChains():
            return (
                "Most simulations gave too few independent draws to show the posterior's width: "
                "have the sampler return longer chains."
            )
    return None


def worded(tests: pd.DataFrame) -> pd.DataFrame:
    pairs = zip(tests["quantity"], tests["finding"], strict=True)
    said = [
        (_FIT if quantity in (LOG_LIKELIHOOD, LOG_DENSITY) else _DRAWS)[way]
        for quantity, way in pairs
    ]
    return tests.assign(finding=said)


SCALED_PRIOR = "The default prior was scaled to this table once, and held fixed in all simulations."


def unfixed_prior(kind: str, arguments: str | None) -> str:
    ways = [f"give the model {arguments}"] if arguments else []
    if kind != "improper":
        ways.append(
            "scale the default to your table once, with fixed = model.fit(table).model, and use "
            "that here and in any sampler of your own"
        )
    return (
        f"Calibration draws from the prior, and this model's is {kind}. It needs a proper prior "
        f"that is fixed beforehand: {', or '.join(ways) or 'state one'}."
    )
