"""What a wrong claim should have said: "you claimed ...; the model implies ..."."""

import numpy as np

from ...core.variables import describe_point
from ..checks.check import Finding
from ..checks.conditional.findings import WrongChance
from ..exact.corrections import WrongDistribution

_MOST_ENTRIES = 3


def words(found: Finding) -> str | None:
    match found:
        case WrongChance(label, state, claimed, implied):
            digits = 7 if abs(claimed - implied) > 1e-6 * implied else 12
            return (
                f"For P({label} = {state}), you claimed {claimed:.{digits}g}; "
                f"the model implies {implied:.{digits}g}."
            )
        case WrongDistribution(subject, given):
            subject += f" given {describe_point(given)}" if given else ""
            if found.claimed and (places := found.claimed.hidden_differences(found.implied)):
                worst = [_entry(found, *place) for place in places[:_MOST_ENTRIES]]
                more = len(places) - len(worst)
                rest = f"{more:,} more of its numbers differ" if more else "the rest agrees"
                family = found.implied.family
                return f"For {subject}, a {family}, you claimed {'; '.join(worst)}; {rest}."
            if texts := found.claimed and found.claimed.contrast(found.implied):
                return "For {}, you claimed {}; the model implies {}.".format(subject, *texts)
            return f"For {subject}, the model implies {found.implied}."
    return None


def _entry(found: WrongDistribution, parameter: str, at: tuple[int, ...]) -> str:
    assert found.claimed
    ours, theirs = (
        np.asarray(each.parameters[parameter]) for each in (found.claimed, found.implied)
    )
    if at and set(ours.shape) == {len(found.labels)}:
        name = f"the {parameter} of {' and '.join(dict.fromkeys(found.labels[i] for i in at))}"
    else:
        name = parameter + str(list(at)) * bool(at)
    digits = 7 if abs(ours[at] - theirs[at]) > 1e-6 * abs(theirs[at]) else 12
    return f"{ours[at]:.{digits}g} for {name}, where the model implies {theirs[at]:.{digits}g}"
