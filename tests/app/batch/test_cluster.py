"""A real scheduler and two worker processes, all on 127.0.0.1 with their dashboards off."""

import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from subprocess import DEVNULL

import numpy as np
import psutil
import pytest

from resine import Audio, load_audio, save_audio
from resine.app.batch import cluster
from resine.app.batch.planning import plan_jobs
from resine.app.batch.runner import run_batch
from resine.app.batch.tasks import ConvertTask
from tests.batches import CopyTask, make_files, python, visible, wait_until
from tests.signals import tone, white_noise

LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextmanager
def dask(role, *arguments):
    module = f"distributed.cli.dask_{role}"
    options = {"stdout": DEVNULL, "stderr": DEVNULL, "env": {"DASK_TEMPORARY_DIRECTORY": "."}}
    with python("-m", module, *arguments, *LOCAL, cwd="cluster", **options) as process:
        yield process


def address_in(path):
    try:
        return json.loads(path.read_text())["address"]
    except (OSError, ValueError):
        return None


def run(task, address):
    return run_batch(task, plan_jobs(task, [Path("in")], "out"), scheduler=address)


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("cluster").mkdir()  # another working folder, as on another machine


def test_a_cluster_converts_and_survives_losing_a_worker():
    with ThreadPoolExecutor() as threads, ExitStack() as stack:
        scheduler = stack.enter_context(dask("scheduler", "--port", 0, "--scheduler-file", "at"))
        wait_until(lambda: address_in(Path("cluster/at")))
        address = address_in(Path("cluster/at"))
        workers = [
            stack.enter_context(dask("worker", address, "--nthreads", 1, "--no-nanny"))
            for _ in range(2)
        ]

        # Both workers are in the middle of a file when one is killed.
        make_files("in/bad.wav", *(f"in/{n}.{kind}" for n in range(6) for kind in ("wav", "hold")))
        running = threads.submit(run, CopyTask(), address)
        wait_until(lambda: running.done() or len(list(Path("in").glob("*.pid"))) == 2)
        assert not running.done(), running.result()
        for process in (scheduler, *workers):
            sockets = psutil.Process(process.pid).net_connections()
            assert {connection.laddr.ip for connection in sockets} == {"127.0.0.1"}
        workers[0].kill()
        workers[0].wait()
        assert visible("out") == []
        for hold in list(Path("in").glob("*.hold")):
            hold.unlink()
        summary = running.result(120)
        assert [outcome.status for outcome in summary.outcomes] == ["done"] * 6 + ["failed"]
        assert [Path("out", name).read_text() for name in visible("out")] == [
            f"in/{n}.wav" for n in range(6)
        ]
        assert not list(Path("out").rglob("*.partial"))
        assert run(CopyTask(), address).count("skipped") == 6

        # The real command gives the same samples there as here.
        for name, f0_hz in (("a", 220), ("b", 330)):
            save_audio(Audio(tone(f0_hz, 0.5) + white_noise(0.5, rms=0.01), 16000), f"t/{name}.wav")
        with python("-m", "resine", "convert", "t", "-o", "far", "--scheduler", address) as command:
            assert command.communicate(timeout=180)[0] == "2 files: 2 done.\n"
        run_batch(ConvertTask(), plan_jobs(ConvertTask(), [Path("t/b.wav")], "near"))
        assert np.array_equal(load_audio("far/b.wav").samples, load_audio("near/b.wav").samples)

        # Losing the scheduler ends the run with advice instead of a hang.
        make_files("in/late.wav", "in/late.hold")
        running = threads.submit(run, CopyTask(), address)
        wait_until(Path("in/late.pid").exists)
        scheduler.kill()
        summary = running.result(120)
        assert "run the same command again" in summary.error
        assert Path("in/late.wav") in [job.source for job in summary.left]


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT_S", 0.2)
    make_files("in/a.wav")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert (
            run(CopyTask(), address).error
            == f"{address}: no Dask scheduler answers at this address"
        )


def test_without_dask_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    make_files("in/a.wav")
    assert 'pip install ".[cluster]"' in run(CopyTask(), "127.0.0.1:0").error
