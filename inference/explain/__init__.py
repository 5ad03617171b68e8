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
)
_MOST_CORRECTIONS = 3


def explained(check: Check) -> Check:
    """With its message, and with its fault and corrections among its details."""
    sentences, mended = [], []
    is_corrected = any(map(corrections.words, check.findings))
    for found in check.findings:
        if is_corrected and isinstance(found, Located) and not found.entries:
            continue  # The corrections name the variables.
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


def words(found: Finding) -> str:
    said = (vocabulary(found) for vocabulary in _VOCABULARIES)
    return next(each for each in said if each is not None)
