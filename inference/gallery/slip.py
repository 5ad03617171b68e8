"""A slip is a piece of right work with one argument changed."""

from collections.abc import Callable
from functools import cache
from typing import Any

import pymc as pm

from ..calls.verify import verify
from ..checks.verdict import Verdict

type Work = Callable[..., Verdict]


class Slip:
    def __init__(self, title: str, mistake: str, work: Work, **changes: Any) -> None:
        self.title, self.mistake, self.work, self._changes = title, mistake, work, changes

    def wrong(self) -> Verdict:
        return self.work(**self._changes)

    def right(self) -> Verdict:
        """The twin: the same work without the slip."""
        return _unchanged(self.work)


@cache
def _unchanged(work: Work) -> Verdict:
    return work()


def by_identity(program: pm.Model, claim: Any, log_evidence: float | None = None) -> Verdict:
    return verify(program, claim, checks=("identity",), log_evidence=log_evidence, random_seed=0)
