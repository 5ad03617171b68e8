"""What the balance of draws showed, in words."""

from collections.abc import Sequence

from ...core.errors import counted, listing
from ...core.variables import describe_point
from ..checks.balance import findings
from ..checks.balance.imbalance import Aim
from ..checks.check import Finding
from ..checks.draws.differences import Difference
from .draws import sentence

_WAYS = {
    "location": ("the draws of {} lie too low", "the draws of {} lie too high"),
    "spread": ("the draws of {} are too narrow", "the draws of {} are too wide"),
    "location of all entries": ("the entries of {} lie too low", "the entries of {} lie too high"),
    "spread of all entries": ("the entries of {} are too narrow", "the entries of {} are too wide"),
    "lower tail": ("the lower tail of {} is too light", "the lower tail of {} is too heavy"),
    "upper tail": ("the upper tail of {} is too light", "the upper tail of {} is too heavy"),
    "correlation": (
        "the correlation of {} with {} is too low",
        "the correlation of {} with {} is too high",
    ),
}
_ECHO = 0.7
"""One wrong variable unbalances its neighbours too, but by less than this share."""
_LONGER = " Longer chains may settle it."


def words(found: Finding) -> str | None:
    match found:
        case findings.Balanced(comparisons, worst_z, ess):
            return (
                f"The draws are in balance with the model's density in all {comparisons:,} "
                f"comparisons; the worst is {worst_z:.1f} standard errors off. ESS is at least "
                f"{ess:,.0f}."
            )
        case findings.Unbalanced(differences):
            return sentence(_telling(differences))
        case findings.Doubtful(difference):
            doubt = (
                f"{_telling([difference])[0]}, and the error of that is too uncertain to call it"
            )
            return sentence([doubt]) + _LONGER
        case findings.SlowChains(label, ess, least):
            return (
                f"There are too few effective draws of {label} (ESS {ess:.0f}, under {least})."
                f"{_LONGER}"
            )
        case findings.ManyDivergences(count):
            return (
                f"{count:,} of the draws ended in a divergence, so a region may have been missed."
            )
        case findings.FewDivergences(count):
            return f"The sampler reported {counted(count, 'divergence')}."
        case findings.Frozen(label):
            return f"No chain ever changes {label}, which is continuous: the chains are stuck."
        case findings.Impossible(count, chain, draw, point):
            which = "Chain" if count == 1 else f"{count:,} draws are impossible. The first is chain"
            return (
                f"{which} {chain}, draw {draw}: it lies outside the model's support, at "
                f"{describe_point(point)}."
            )
        case findings.NotANumber(count, chain, draw, point, error):
            return (
                f"The log density {f'raised {error}' if error else 'is NaN or +inf'} at "
                f"{describe_point(point)} (chain {chain}, draw {draw}), and is undefined at "
                f"{count:,} of the draws in all. If the model rules such points out, it should "
                "give -inf there, or declare its support; if not, mend the density or its data."
            )
        case findings.PiledAtEdge(label, value, count):
            return (
                f"{count:,} of the draws of {label} are exactly {value:g}, the edge of its "
                "support, where the model has next to no probability. Clipping does this."
            )
        case findings.LostAtEdge(name, count):
            return (
                f"{count:,} of the draws of {name} are rounded onto the edge of its support, or "
                "too near it for their density to be known. Store them with more digits."
            )
        case findings.TooCoarse(label):
            return (
                f"The draws of {label} are rounded too coarsely for the width of its posterior. "
                "Store them with more digits, as with CmdStan's sig_figs."
            )
        case findings.Stray(label, value, chain, draw, log_ratio):
            return (
                f"Chain {chain}, draw {draw} lies too far out to be chance, at {label} = "
                f"{value:.6g}: one step away the log density is higher by {log_ratio:.3g}. Was "
                "the warm-up left in?"
            )
        case findings.Unreached(label, extreme, is_below, share, is_neck):
            neck = (
                f" The other variables narrow with {label}, as in a funnel's neck: a non-centred "
                "form may help."
            )
            return (
                f"The draws of {label} never go {'below' if is_below else 'above'} {extreme:.3g}, "
                f"but about {share:.0%} of the posterior or more lies there.{neck * is_neck}"
            )
        case findings.UnvisitedMode(point, share):
            return (
                f"No chain visits a second mode, near {describe_point(point)}, which holds about "
                f"{share:.0%} of the posterior or more."
            )
        case findings.MinorMode(point):
            return f"No chain visits a minor mode near {describe_point(point)}."
        case findings.SwitchedLabels(names):
            return (
                f"The chains keep to one order of {listing(names)}; a mode with those values "
                "exchanged is taken for the same one, relabelled."
            )
        case findings.Searched(0):
            return "A mode that no chain visits would go unseen: none was searched for."
        case findings.Searched(starts):
            return (
                f"Other modes were searched for from {starts} starts; one that neither a chain nor "
                "a start leads to remains unseen."
            )
        case findings.UndefinedNearby(share):
            return (
                f"The log density was undefined at {100 * share:.2g}% of the points tried beside "
                "the draws, and those were taken to be impossible."
            )
    return None


def _telling(differences: Sequence[Difference]) -> list[str]:
    """The worst few, one a scalar. A tail is named only where nothing plainer shows as well."""

    def weight(each: Difference) -> float:
        return abs(each.z) * {"location": 1.5, "spread": 1.2}.get(each.family, 1)

    chosen: dict[frozenset[str], Difference] = {}
    ranked = sorted(differences, key=weight, reverse=True)
    for difference in ranked:
        if weight(difference) >= _ECHO * weight(ranked[0]):
            chosen.setdefault(frozenset(difference.labels), difference)
    lines = [f"{_clause(each)} (z = {each.z:.1f})" for each in list(chosen.values())[:3]]
    return lines + ["and so on"] * (len(chosen) > 3)


def _clause(difference: Difference) -> str:
    assert isinstance(difference.seen, Aim)
    if states := difference.seen.states:
        often, seldom = states if difference.z > 0 else states[::-1]
        return f"{difference.labels[0]} is too often {often}, and too seldom {seldom}"
    way = _WAYS[difference.statistic][difference.z > 0].format(*difference.labels)
    return way + ", given the others" * bool(difference.seen.is_conditional)
