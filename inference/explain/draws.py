"""What draws showed of a claim, in words."""

import math
from collections.abc import Sequence

from ...core.variables import describe_point
from ..checks.check import Finding
from ..checks.draws import findings
from ..checks.draws.diagnostics import LARGEST_R_HAT, LEAST_ESS
from ..checks.draws.differences import (
    POWER,
    Correlation,
    Difference,
    Frequency,
    Moment,
    Region,
    Share,
)
from ..checks.draws.provisos import LARGEST_TAIL_SHAPE

_LONGER = " Longer chains may settle it."


def words(found: Finding) -> str | None:
    match found:
        case findings.Agree(comparisons, worst_z, r_hat, ess):
            mixed = "ESS is" if r_hat is None else f"R-hat is at most {r_hat:.3f} and ESS"
            chains = (
                "Every draw is the same, as the claim expects, so R-hat and ESS do not apply."
                if ess is None
                else f"{mixed} at least {ess:,.0f}."
            )
            return (
                f"The draws agree with the claim in all {comparisons:,} comparisons; the worst is "
                f"{worst_z:.1f} standard errors off. {chains}"
            )
        case findings.AllFixed():
            return "The claim fixes every value and the draws have them; any shift would show."
        case findings.Power(chains, length, shift):
            return (
                f"With {chains} × {length:,} draws, a mean shifted by {shift:.2g} posterior sd "
                f"would have been caught {POWER:.0%} of the time."
            )
        case findings.SampledLonger(run):
            return f"This was run {run}; the shorter ones before it were inconclusive."
        case findings.Outside(label, count, value, chain, draw):
            return (
                f"{count:,} of the draws of {label} lie outside the claimed support, the first "
                f"being {value} in chain {chain}, draw {draw}."
            )
        case findings.OutsideJointly(point, chain, draw):
            where = describe_point(point)
            return f"Chain {chain}, draw {draw} lies outside the claimed support, at {where}."
        case findings.Wild(label, count, value, chain, draw):
            return (
                f"{count:,} of the draws of {label} lie too far out in a tail to be chance, such "
                f"as {value} in chain {chain}, draw {draw}."
            )
        case findings.Stuck(label, chain, value, length, probability, so_are_the_others):
            claimed, cause = "", ". A generator reseeded for every draw does this"
            if probability is not None:
                claimed, cause = f", whose claimed probability is {probability:.3g},", ""
            others = f", and no other chain moves either{cause}" * so_are_the_others
            stay = f"{label} stays at {value}{claimed} for {length:,} draws"
            return f"Chain {chain} is stuck: {stay}{others}."
        case findings.Copied(label, (one, other), correlation):
            return (
                f"Chains {one} and {other} are copies of each other: their steps in {label} have "
                f"correlation {correlation:.3f}. Give each chain its own seed."
            )
        case findings.Repeated(label, share):
            return (
                f"{share:.0%} of the draws of {label} are copies of earlier stretches of draws. "
                "A generator that is reseeded, or shared between chains, does this."
            )
        case findings.WrongMarginals(differences):
            return sentence(_telling(differences))
        case findings.StrayChain(difference):
            return sentence(_telling([difference]))
        case findings.WrongDependence(differences):
            told = "; ".join(_telling(differences))
            return f"Each marginal agrees, but their dependence does not: {told}."
        case findings.TooFewDraws(chains, length):
            return (
                f"Too few draws: {length} in each of {chains} chains, so no shift of any size "
                "would surely have been caught. Arrays are read as [chain, draw, ...]."
            )
        case findings.UndefinedClaim(label):
            return f"The claim's own draws of {label} include NaN, so nothing could be compared."
        case findings.Coarse(label, rounding, sd):
            return (
                f"The draws of {label} were kept to {rounding}, which is too coarse for an sd of "
                f"{sd:.2g}. Keep more digits; in CmdStan, set sig_figs."
            )
        case findings.HeavyWeights(shape):
            return (
                f"A few draws carry too much of the weight (Pareto k is {shape:.2f}, over "
                f"{LARGEST_TAIL_SHAPE}), so no average of them has a known error. Propose from a "
                "distribution that is nearer the posterior, or has heavier tails."
            )
        case findings.Weighted(effective):
            return (
                f"The draws were judged with their weights, which leave {effective:,.0f} effective."
            )
        case findings.Walkers(walkers, burn_in):
            return (
                f"The {walkers} walkers were judged as one ensemble, without their first "
                f"{burn_in:,} steps."
            )
        case findings.PoorChains():
            return sentence(_problems(found)) + _LONGER
        case findings.Suspicious(differences):
            doubt = f"{_telling(differences)[0]}, and the error of that is too uncertain to call it"
            return sentence([doubt]) + _LONGER
    return None


def sentence(clauses: Sequence[str]) -> str:
    text = "; ".join(clauses)
    return f"{text[0].upper()}{text[1:]}."


def _problems(poor: findings.PoorChains) -> list[str]:
    clauses = []
    if poor.ess:
        few = "there are too few effective draws of {} (ESS {:.0f}, under {})"
        clauses.append(few.format(*poor.ess, LEAST_ESS))
    if poor.r_hat:
        disagree = "the chains disagree about {} (R-hat {:.3f}, over {})"
        clauses.append(disagree.format(*poor.r_hat, LARGEST_R_HAT))
    if poor.divergences:
        clauses.append(f"{poor.divergences:,} of the draws ended in a divergence")
    return clauses


def _telling(differences: Sequence[Difference]) -> list[str]:
    """The worst few, one a scalar, preferring a mean or an sd to the quantiles that they move."""

    def preference(each: Difference) -> int:
        moments = {"location": 0, "spread": 1}
        return -1 if isinstance(each.seen, Frequency) else moments.get(each.family, 2)

    by_labels: dict[tuple[str, ...], list[Difference]] = {}
    for difference in differences:
        by_labels.setdefault(difference.labels, []).append(difference)
    chosen = [min(group, key=preference) for group in by_labels.values()]
    lines = [f"{_clause(each)} (z = {each.z:.1f})" for each in chosen[:3]]
    return lines + [f"and so on for {len(chosen) - 3:,} more"] * (len(chosen) > 3)


def _clause(difference: Difference) -> str:
    label, above = difference.labels[0], difference.z > 0
    match difference.seen:
        case Moment(subject, True, _, exact) if not math.isfinite(exact):
            return f"the draws of {subject} lie too {'high' if above else 'low'}"
        case Moment(subject, False, _, exact) if not math.isfinite(exact):
            return f"the draws of {subject} are spread too {'widely' if above else 'narrowly'}"
        case Moment(subject, is_mean, sampled, exact):
            name, digits = ("mean", _digits_to_tell_apart(sampled, exact)) if is_mean else ("sd", 3)
            return (
                f"the {name} of {subject} is {sampled:.{digits}g} in the draws and "
                f"{exact:.{digits}g} claimed"
            )
        case Share(sampled, level):
            return f"{sampled:.1%} of the draws of {label} lie below its claimed {level:.1%} point"
        case Frequency(state, sampled, exact):
            return (
                f"the draws have {label} = {state} {100 * sampled:.3g}% of the time, and the "
                f"claim {100 * exact:.3g}%"
            )
        case Correlation(of_spread, sampled, exact):
            pairs = zip(difference.labels, of_spread, strict=True)
            one, other = (f"the spread of {each}" if spread else each for each, spread in pairs)
            return (
                f"the correlation of {one} with {other} is {sampled:.3f} in the draws and "
                f"{exact:.3f} claimed"
            )
        case Region(chain, low, high):
            return (
                f"chain {chain} is stuck in one region, with nine in ten of its draws of {label} "
                f"between the claimed {low:.1%} and {high:.1%} points"
            )
    raise TypeError(difference.seen)


def _digits_to_tell_apart(one: float, other: float) -> int:
    return next((n + 1 for n in range(3, 16) if f"{one:.{n}g}" != f"{other:.{n}g}"), 4)
