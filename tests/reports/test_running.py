"""`bayeszoo run`: its files, its executors, and what is left when something goes wrong."""

import errno
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import arviz as az
import psutil
import pytest
from click.testing import CliRunner

import bayeszoo as bz
from bayeszoo.cli import main
from bayeszoo.core.exhibits import Exhibit, Shelf, Study
from bayeszoo.reports import jobs, running, workers

TOPIC, EXAMPLE = "revenue", "job-training"


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    return folder, CliRunner().invoke(main, ["run", TOPIC, "--out", str(folder)])


def test_it_writes_an_index_a_page_and_the_draws(finished, read_page):
    folder, result = finished
    assert result.exit_code == 0, result.output
    assert set(names_in(folder)) == {f"{EXAMPLE}.html", f"{EXAMPLE}.nc", "index.html"}
    assert f"[1/1] {EXAMPLE}: pass" in result.stderr
    assert result.stdout.splitlines()[1].split()[:3] == [EXAMPLE, TOPIC, "pass"]
    assert "1 of 1 examples pass" in read_page(folder / "index.html").text
    assert "Energy" in read_page(folder / f"{EXAMPLE}.html").headings
    assert az.from_netcdf(folder / f"{EXAMPLE}.nc")["posterior"]["theta"].shape[::2] == (4, 2)


def test_its_pages_work_in_a_browser(finished, faults_in_browser):
    for path in finished[0].glob("*.html"):
        assert faults_in_browser(path) == []


def test_a_dask_cluster_makes_the_same_draws(finished, tmp_path, recwarn):
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, distributed.Client(cluster) as client:
        pages = bz.run(TOPIC, out=tmp_path, executor=client.get_executor())
    assert not [each for each in recwarn if each.category is bz.DataWarning]
    assert list(pages["status"]) == ["pass"]
    ours, theirs = (az.from_netcdf(each / f"{EXAMPLE}.nc") for each in (finished[0], tmp_path))
    assert ours["posterior"].equals(theirs["posterior"])


def test_every_page_of_the_zoo_has_its_own_name_and_seed():
    everything = [job for topic in jobs.topics() for job in jobs.jobs_of(topic, 0)]
    assert len({job.slug for job in everything}) == len(everything)
    assert len({job.random_seed for job in everything}) == len(everything)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"models": "rigde"}, "Did you mean 'ridge'"),
        ({"executor": "tcp://127.0.0.1"}, "get_executor"),
        ({"random_seed": -1}, "random_seed"),
        ({"out": __file__}, "Cannot write in the folder"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(arguments, message, tmp_path):
    with pytest.raises(bz.InputError, match=message):
        bz.run(**{"out": tmp_path / "out"} | arguments)
    assert names_in(tmp_path) == []


# A zoo of instant pages, made in this process.


def study(slug, text="fine"):
    return Study(slug, slug, "", lambda: [Exhibit("Title", text)])


@pytest.fixture
def zoo(monkeypatch):
    studies = [study("first"), study("second")]
    monkeypatch.setattr(jobs, "_subjects", lambda topic: studies)
    monkeypatch.setattr(running, "in_own_processes", lambda work: (jobs.perform(x) for x in work))
    return studies


def test_one_page_that_raises_loses_no_other(zoo, tmp_path, read_page):
    zoo.insert(1, Study("broken", "Broken", "", lambda: 1 / 0))
    result = CliRunner().invoke(main, ["run", "baselines", "--out", str(tmp_path)])
    assert result.exit_code == 1
    assert "broken: ZeroDivisionError" in result.stdout
    assert "fine" in read_page(tmp_path / "second.html").text
    assert "Traceback" in read_page(tmp_path / "broken.html").text
    assert "Stopped by an error: 1" in read_page(tmp_path / "index.html").text


def test_the_core_pages_come_first_and_say_where_they_are(zoo, tmp_path):
    zoo += [Study(slug, slug, "", list, shelf=Shelf.CORE) for slug in ("candy", "wrapper")]
    said = []
    bz.run("baselines", out=tmp_path, progress=said.append)
    assert [line.split()[1] for line in said[1:]] == [
        "candy:",
        "wrapper:",
        "core",
        "first:",
        "second:",
    ]
    assert said[3].endswith(str(tmp_path / "index.html"))


def test_long_jobs_start_before_short_ones():
    shown = jobs.in_gallery_order(job for topic in jobs.topics() for job in jobs.jobs_of(topic, 0))
    queue = jobs.in_working_order(shown)
    first = ["candy", "wrapper", "penguin-mass", "iris", "map-equals-ridge", "slips"]
    assert [job.slug for job in queue[:6]] == first
    assert set(queue) == set(shown) and not queue[-1].is_example


def test_two_pages_of_one_name_are_refused(zoo, tmp_path):
    zoo.append(study("first"))
    with pytest.raises(bz.InputError, match="name a page 'first'"):
        bz.run("baselines", out=tmp_path)


def test_a_full_disk_leaves_the_earlier_pages_whole(zoo, tmp_path, monkeypatch):
    bz.run("baselines", out=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    def fill_up(path, text, encoding):
        path.write_bytes(text[:100].encode())
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_text", fill_up)
    result = CliRunner().invoke(main, ["run", "baselines", "--out", str(tmp_path)])
    assert result.exit_code == 2
    assert "No space left" in result.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_second_run_into_one_folder_waits_for_the_first(zoo, tmp_path, read_page):
    said, is_waiting, second = [], threading.Event(), []

    def second_says(line):
        said.append(f"second: {line}")
        is_waiting.set()

    def first_says(line):
        said.append(f"first: {line}")
        if not second:
            settings = {"out": tmp_path, "random_seed": 2, "progress": second_says}
            second.append(threads.submit(bz.run, "baselines", **settings))
            assert is_waiting.wait(60)

    with ThreadPoolExecutor() as threads:
        bz.run("baselines", out=tmp_path, random_seed=1, progress=first_says)
        second[0].result()
    assert said[1].startswith("second: Waiting for another run")
    assert [line.split(":")[0] for line in said[2:]] == ["first"] * 2 + ["second"] * 3
    assert "Random seed 2." in read_page(tmp_path / "index.html").text


def test_what_an_executor_loses_is_made_here(zoo, tmp_path, monkeypatch):
    class Lossy(ThreadPoolExecutor):
        def submit(self, function, job):
            if job.slug == "first":
                return super().submit(function, job)
            lost = Future()
            lost.set_exception(RuntimeError("The worker is gone."))
            return lost

    monkeypatch.setattr(workers, "in_own_processes", running.in_own_processes)
    with Lossy() as executor, pytest.warns(bz.DataWarning, match="lost 1 of the pages"):
        pages = bz.run("baselines", out=tmp_path, executor=executor)
    assert list(pages["status"]) == ["done", "done"]


# Real processes.


def workers_of(pid):
    children = psutil.Process(pid).children()
    return [each for each in children if "LokyProcess" in " ".join(each.cmdline())]


def test_a_worker_that_dies_costs_only_the_job_in_hand(monkeypatch):
    monkeypatch.setattr(workers, "cpu_count", lambda: 1)
    density = next(job for job in jobs.jobs_of("baselines", 0) if job.slug == "density")
    outcomes = workers.in_own_processes([density] * 3)
    statuses = [next(outcomes).status]
    [worker] = workers_of(os.getpid())
    worker.kill()
    statuses += [outcome.status for outcome in outcomes]
    assert statuses == ["done", "error", "done"]
    assert workers_of(os.getpid()) == []


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize(("ending", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
@pytest.mark.usefixtures("ctrl_c")
def test_an_interrupted_run_leaves_whole_files_and_no_process(ending, status, tmp_path, read_page):
    command = [sys.executable, "-m", "bayeszoo", "run", "baselines", "ridge", "--out", tmp_path]
    environment = os.environ | {"LOKY_MAX_CPU_COUNT": "1"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as run:
        next(line for line in run.stderr if line.startswith("[1/"))
        started = workers_of(run.pid)
        run.send_signal(getattr(signal, ending))
        # The workers hold this pipe too, so it ends only when they have.
        assert "Traceback" not in run.stderr.read()
    assert run.returncode == status
    assert len(started) == 1
    assert "index.html" in names_in(tmp_path)
    assert all(path.read_text().endswith("</html>") for path in tmp_path.iterdir())
    assert "Not finished" in read_page(tmp_path / "index.html").text


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_in_a_terminal_as_the_workers_start_prints_no_traceback(tmp_path):
    command = [sys.executable, "-m", "bayeszoo", "run", "baselines", "--out", tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as run:
        while not workers_of(run.pid):
            assert run.poll() is None
            time.sleep(0.05)
        time.sleep(0.2)
        os.killpg(run.pid, signal.SIGINT)
        assert run.stderr.read().splitlines()[1:] == ["Interrupted."]
    assert run.returncode == 130
