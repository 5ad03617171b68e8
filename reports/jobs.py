"""The work behind one page of `run`. A job is only names, so it can travel to any worker."""

import sys
import time
import traceback
import warnings
import zlib
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np

from ..core.errors import DataWarning
from ..core.exhibits import Example, Shelf, Study
from ..core.fit_checks import without_fit_checks
from ..core.system.exclusive import LOCK
from ..models import find_model, model_names
from .study_page import study_page
from .templating import Links, render

INDEX = "index.html"

# The topics that are not models, and the modules that hold their studies.
COLLECTIONS = {
    "baselines": "..baselines.studies",
    "comparison": ".candidates",
    "gallery": "..inference.gallery",
}


@dataclass(frozen=True)
class Job:
    """`previous` and `following` are the slug and title of the neighbours in the gallery."""

    topic: str
    slug: str
    title: str
    question: str
    is_example: bool
    random_seed: int
    shelf: Shelf
    order: int
    previous: tuple[str, str] | None = None
    following: tuple[str, str] | None = None
    verdict: str = ""

    @property
    def is_core(self) -> bool:
        return self.shelf is Shelf.CORE

    @property
    def links(self) -> Links:
        return Links(INDEX, self.previous, self.following)


@dataclass(frozen=True)
class Outcome:
    """`status` is a verdict's, "done" for a study, or "error". Only the caller writes files."""

    job: Job
    status: str
    message: str = ""
    page: str = ""
    netcdf: bytes = b""
    seconds: float = 0.0
    warnings: tuple[str, ...] = ()


def topics() -> list[str]:
    return [*model_names(), *COLLECTIONS]


def jobs_of(topic: str, seed: int) -> list[Job]:
    """A job's seed follows from its name, not from who runs it or what else runs."""
    jobs = []
    for each in _subjects(topic):
        own_seed = int(
            np.random.default_rng([seed, zlib.crc32(each.slug.encode())]).integers(2**31)
        )
        names = (topic, each.slug, each.title, each.question)
        job = Job(*names, isinstance(each, Example), own_seed, each.shelf, each.order)
        jobs.append(replace(job, verdict=each.verdict) if isinstance(each, Study) else job)
    return jobs


def in_gallery_order(jobs: Iterable[Job]) -> list[Job]:
    """The core topics first, in teaching order. Each job learns its neighbours."""
    ordered = sorted(jobs, key=lambda x: (list(Shelf).index(x.shelf), x.order, not x.is_example))
    links = [None, *((job.slug, job.title) for job in ordered), None]
    return [replace(x, previous=links[at], following=links[at + 2]) for at, x in enumerate(ordered)]


def in_working_order(jobs: Iterable[Job]) -> list[Job]:
    """The core topics first, and long jobs before short ones, so that no worker ends alone.

    The gallery of slips is the longest job, and an example outlasts most studies.
    """
    return sorted(jobs, key=lambda x: (not x.is_core, x.topic != "gallery", not x.is_example))


def perform(job: Job) -> Outcome:
    """Whatever goes wrong becomes the outcome, so that it costs only this page."""
    with LOCK, without_fit_checks(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DataWarning)
        start = time.perf_counter()
        try:
            subject = next(each for each in _subjects(job.topic) if each.slug == job.slug)
            if isinstance(subject, Example):
                outcome = _verify(job, subject)
            else:
                outcome = Outcome(job, "done", page=study_page(subject, job.links))
        except Exception as error:
            outcome = failure(job, f"{type(error).__name__}: {error}", traceback.format_exc())
        ours = (str(each.message) for each in caught if each.category is DataWarning)
        return replace(outcome, seconds=time.perf_counter() - start, warnings=tuple(ours))


def failure(job: Job, message: str, details: str = "") -> Outcome:
    values = {"title": job.title, "question": job.question, "message": message, "details": details}
    return Outcome(job, "error", message, render("error.html", links=job.links, **values))


def _verify(job: Job, example: Example) -> Outcome:
    from ..inference.calls.verify import verify
    from .verdict_page import verdict_page

    table = example.load()
    posterior = example.model.fit(table)
    verdict = verify(example.model.to_pymc(table), posterior, random_seed=job.random_seed)
    netcdf = b"" if verdict.draws is None else _netcdf(verdict.draws)
    page = verdict_page(verdict, example, replace(job.links, draws=f"{job.slug}.nc" * bool(netcdf)))
    return Outcome(job, verdict.status, verdict.headline, page, netcdf)


def _netcdf(draws: Any) -> bytes:
    # On a Dask worker xarray would ask the cluster for a lock, which fails for a file in memory.
    dask = sys.modules.get("dask")
    with nullcontext() if dask is None else dask.config.set(scheduler="synchronous"):
        return bytes(draws.to_netcdf(engine="h5netcdf"))


def _subjects(topic: str) -> Sequence[Example | Study]:
    if topic in COLLECTIONS:
        return list(import_module(COLLECTIONS[topic], __package__).STUDIES)
    model = find_model(topic)
    return [*model.examples(), *model.studies()]
