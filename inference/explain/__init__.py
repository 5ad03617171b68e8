"""From findings to words: the last step of every verdict. A file a check."""

from dataclasses import replace

from ..checks.check import Check, Finding
from ..checks.identity.findings import Located
from . import (
    balance,
    calibration,
    conditional,
    corrections,
    draws,
    identity,
    kernel,
    marginals,
    mean_field,
    ports,
)

_VOCABULARIES = (
    identity.words,
    balance.words,
    draws.words,
    conditional.words,
    calibration.words,
    kernel.words,
    mean_field.words,
    corrections.words,
    ports.words,
    marginals.words,
)
_MOST_CORRECTIONS = 3


def explained(check: Check) -> Check:
    """With its message, and with its fault and corrections among its details."""
    sentences, mended = [], []
    for found in check.findings:
        if isinstance(found, Located) and _corrections_say_where(found, check):
            continue
        if correction := corrections.words(found):
            mended.append(correction)
        if not correction or len(mended) <= _MOST_CORRECTIONS:
            sentences.append(words(found))
    if (more := len(mended) - _MOST_CORRECTIONS) > 0:
        after = sentences.index(mended[_MOST_CORRECTIONS - 1]) + 1
        sentences.insert(after, f"{more:,} more {'is' if more == 1 else 'are'} wrong.")
    details = {"fault": check.fault, **check.details}
    if mended:
        details["corrections"] = mended
    return replace(check, message=" ".join(filter(None, sentences)), details=details)


def _corrections_say_where(place: Located, check: Check) -> bool:
    made = list(filter(corrections.words, check.findings))
    contrasts = all(getattr(each, "claimed", None) is not None for each in made)
    return bool(made) and (not place.entries or (contrasts and len(made) <= _MOST_CORRECTIONS))


def words(found: Finding) -> str:
    said = (vocabulary(found) for vocabulary in _VOCABULARIES)
    return next(each for each in said if each is not None)
