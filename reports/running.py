"""Every example and study of the zoo, as a folder of pages."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing, contextmanager
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from ..core.errors import InputError, require_choice, warn
from ..core.system.atomic import atomic_path, write_text
from ..core.system.seeds import recorded_seed
from ..core.types import Seed
from .index_page import index_page
from .jobs import INDEX, Job, Outcome, in_gallery_order, in_working_order, jobs_of, topics
from .workers import in_executor, in_own_processes


def run(
    models: str | Iterable[str] | None = None,
    *,
    out: str | os.PathLike[str] = "bayeszoo-reports",
    executor: Executor | None = None,
    random_seed: Seed = 0,
    progress: Callable[[str], object] | None = None,
) -> pd.DataFrame:
    """Sample, verify and report the examples of these models, and by default of all.

    The folder `out` gets index.html, a page for each example and study, and each example's draws
    as netCDF. "baselines", "comparison" and "gallery" count as models here. The work goes to
    `executor`, or else to a process a core. `progress` is called with a line of text for each page.

    The result has a row a page. Its `status` is a verdict's, "done" for a study, or "error".
    """
    names = [models] if isinstance(models, str) else list(models or topics())
    for name in names:
        require_choice("model", name, topics())
    if executor is not None and not isinstance(executor, Executor):
        raise InputError(
            "executor must be a concurrent.futures.Executor. A Dask client gives one with "
            "client.get_executor()."
        )
    seed = recorded_seed(random_seed)
    folder = _writable_folder(out)
    jobs = in_gallery_order(job for name in dict.fromkeys(names) for job in jobs_of(name, seed))
    _require_own_slugs(jobs)
    say = progress or (lambda _: None)

    queue = in_working_order(jobs)
    arriving = in_own_processes(queue) if executor is None else in_executor(queue, executor)
    outcomes: dict[Job, Outcome] = {}
    core, index = {job for job in jobs if job.is_core}, folder / INDEX
    with _turn_in(folder, say), closing(arriving):
        say(f"Making {len(jobs)} page{'s' * (len(jobs) != 1)} in {folder}")
        for outcome in arriving:
            outcomes[outcome.job] = outcome
            _publish(outcome, folder)
            write_text(index, index_page(jobs, outcomes, seed))
            count = f"[{len(outcomes):{len(str(len(jobs)))}}/{len(jobs)}]"
            say(f"{count} {outcome.job.slug}: {outcome.status} ({outcome.seconds:.0f} s)")
            if outcome.job.is_core and core <= outcomes.keys() and len(outcomes) < len(jobs):
                say(f"The core pages are ready, and the rest go on: open {index.resolve()}")
            for message in outcome.warnings:
                warn(f"{outcome.job.slug}: {message}")
    return _overview(jobs, outcomes)


def _require_own_slugs(jobs: Sequence[Job]) -> None:
    owners = {Path(INDEX).stem: "the index"}
    for job in jobs:
        if job.slug in owners:
            raise InputError(
                f"Both {owners[job.slug]} and {job.topic} name a page {job.slug!r}. "
                "Give one of the examples another slug."
            )
        owners[job.slug] = job.topic


def _writable_folder(out: str | os.PathLike[str]) -> Path:
    folder = Path(out)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"Cannot write in the folder {out}: {error.strerror}. Choose another with --out."
        ) from error
    return folder


@contextmanager
def _turn_in(folder: Path, say: Callable[[str], object]) -> Iterator[None]:
    """A second run into one folder waits, or its pages would mix with the first one's draws."""
    name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]
    lock = FileLock(Path(tempfile.gettempdir()) / f"bayeszoo-{name}.lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        say(f"Waiting for another run that is writing in {folder}")
        held = lock.acquire()
    with held:
        yield


def _publish(outcome: Outcome, folder: Path) -> None:
    """Both files are complete before either replaces that of an earlier run."""
    draws = folder / f"{outcome.job.slug}.nc"
    with atomic_path(folder / f"{outcome.job.slug}.html") as page:
        page.write_text(outcome.page, encoding="utf-8")
        if outcome.netcdf:
            with atomic_path(draws) as scratch:
                scratch.write_bytes(outcome.netcdf)
        else:
            draws.unlink(missing_ok=True)


def _overview(jobs: Sequence[Job], outcomes: Mapping[Job, Outcome]) -> pd.DataFrame:
    ordered = [outcomes[job] for job in sorted(jobs, key=lambda job: not job.is_example)]
    return pd.DataFrame(
        [(each.job.topic, each.status, each.seconds, each.message) for each in ordered],
        index=pd.Index([each.job.slug for each in ordered], name="page"),
        columns=["model", "status", "seconds", "message"],
    )
