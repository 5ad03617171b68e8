"""The front page of a run."""

from collections import Counter
from collections.abc import Mapping, Sequence

from .jobs import COLLECTIONS, Job, Outcome
from .templating import render


def index_page(jobs: Sequence[Job], outcomes: Mapping[Job, Outcome], seed: int) -> str:
    """A job with no outcome yet is listed without a link, so the page is true at any moment."""
    groups: dict[str, list[Job]] = {}
    for job in jobs:
        groups.setdefault(job.shelf.value, []).append(job)
    status, headline = _overall(jobs, outcomes)
    return render(
        "index.html",
        title="The zoo",
        question="Each model is written twice, in PyMC and in closed form. Do the two agree?",
        index="",
        status=status,
        headline=headline,
        groups=groups,
        collections=COLLECTIONS,
        outcomes=outcomes,
        seed=seed,
    )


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
