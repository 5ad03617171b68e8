"""The front page of a run: a card for each page, shelf by shelf."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from .jobs import Job, Outcome
from .templating import render


def index_page(jobs: Sequence[Job], outcomes: Mapping[Job, Outcome], seed: int) -> str:
    """A job with no outcome yet gets a card without a link, so the page is always true."""
    groups: dict[str, list[Job]] = {}
    for job in jobs:
        groups.setdefault(job.shelf.value, []).append(job)
    status, headline = _overall(jobs, outcomes)
    return render(
        "index.html",
        title="Gallery",
        question="Each model is written twice, in PyMC and without MCMC. Do the two agree?",
        status=status,
        headline=headline,
        groups=groups,
        picture=_picture,
        outcomes=outcomes,
        seed=seed,
    )


def _picture(outcome: Outcome) -> str:
    """A page's first image is its card's."""
    found = re.search('<img src="(data:[^"]*)"', outcome.page)
    return found[1] if found else ""


def _overall(jobs: Sequence[Job], outcomes: Mapping[Job, Outcome]) -> tuple[str, str]:
    counts = Counter(outcome.status for outcome in outcomes.values())
    examples = sum(job.is_example for job in jobs)
    problems = {
        "Failed": counts["fail"],
        "Stopped by an error": counts["error"],
        "Inconclusive": counts["inconclusive"],
        "Not finished": len(jobs) - len(outcomes),
    }
    sentences = [f"{counts['pass']} of {examples} examples pass."] if examples else []
    sentences += [f"{what}: {count}." for what, count in problems.items() if count]
    if counts["fail"] or counts["error"]:
        return "fail", " ".join(sentences)
    return "inconclusive" if any(problems.values()) else "pass", " ".join(sentences)
