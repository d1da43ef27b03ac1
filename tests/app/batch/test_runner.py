import json
import os
import shutil
import signal
from pathlib import Path

import pytest

from resine.app.batch import records
from resine.app.batch.planning import plan_jobs
from resine.app.batch.report import write_report
from resine.app.batch.runner import run_batch
from resine.app.batch.task import Observer
from tests.batches import KILL, CopyTask, make_files, python, visible, wait_until
from tests.systems import posix_only, slashed

FIXTURES = Path(__file__).parent / "fixtures"
COMMAND = """
import sys
from pathlib import Path
import typer
from resine.app.cli.running import Work, batch_command
from tests.batches import KILL, CopyTask
try:
    command = batch_command(lambda: Work(CopyTask(), [Path("in")], "out"))
    command(overwrite=False, jobs=int(sys.argv[1]), report=Path("report.json"), scheduler=None)
except typer.Exit as stop:
    sys.exit(stop.exit_code)
"""


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(task=None, *, worker_count=1, **options):
    task = task or CopyTask()
    jobs = plan_jobs(task, [Path("in")], "out")
    return run_batch(task, jobs, worker_count=worker_count, **options)


def statuses(summary):
    return {outcome.job.source.stem: outcome.status for outcome in summary.outcomes}


def test_a_bad_file_stops_nothing_and_leaves_nothing():
    make_files("in/a.wav", "in/sub/bad.wav", "in/bug.wav", "in/c.wav")
    summary = run()
    assert [slashed(outcome.error) for outcome in summary.outcomes] == [
        None,
        "in/bug.wav: unexpected ZeroDivisionError: two lines",
        None,
        "in/sub/bad.wav: it is bad",
    ]
    assert sorted(path.name for path in Path("out").iterdir()) == [records.FOLDER, "a.wav", "c.wav"]
    assert len(list(Path("out", records.FOLDER).iterdir())) == 2


def test_a_second_run_does_only_what_is_left():
    make_files("in/a.wav", "in/b.wav")
    run()
    make_files("in/c.wav")
    Path("out/b.wav").unlink()
    assert statuses(run()) == {"a": "skipped", "b": "done", "c": "done"}
    assert set(statuses(run(overwrite=True)).values()) == {"skipped"}


def test_copied_folders_are_still_up_to_date():
    make_files("in/a.wav")
    run()
    for name in ("in", "out"):
        shutil.move(name, "old")
        shutil.copytree("old", name, copy_function=shutil.copyfile)
        shutil.rmtree("old")
    assert statuses(run()) == {"a": "skipped"}


def _swap_input_keeping_size_and_date():
    status = Path("in/a.wav").stat()
    Path("in/new").write_text("IN/A.WAV")
    os.utime("in/new", ns=(status.st_atime_ns, status.st_mtime_ns))
    wait_until(
        lambda: (
            Path("in/new").chmod(0o644) or Path("in/new").stat().st_ctime_ns != status.st_ctime_ns
        )
    )
    Path("in/new").replace("in/a.wav")


@pytest.mark.parametrize(
    ("change", "setting", "reason"),
    [
        (lambda: None, 1, "other options"),
        pytest.param(_swap_input_keeping_size_and_date, 0, "another input", marks=posix_only),
        (lambda: Path("out/a.wav").write_text("my edit"), 0, "has changed"),
        (lambda: shutil.rmtree(Path("out", records.FOLDER)), 0, "no record"),
        (lambda: records.record_path(Path("out/a.wav")).write_text("[1"), 0, "no record"),
    ],
    ids=["options", "input", "output", "lost record", "damaged record"],
)
def test_any_other_output_is_replaced_only_with_overwrite(change, setting, reason):
    make_files("in/a.wav")
    run()
    change()
    before, task = Path("out/a.wav").read_text(), CopyTask(setting=setting)
    (outcome,) = run(task).outcomes
    assert reason in outcome.error
    assert "--overwrite" in outcome.error
    assert Path("out/a.wav").read_text() == before
    assert statuses(run(task, overwrite=True)) == {"a": "done"}
    assert Path("out/a.wav").read_text() == Path("in/a.wav").read_text()
    assert statuses(run(task)) == {"a": "skipped"}


def test_a_failed_overwrite_keeps_the_old_output():
    make_files("in/bad.wav", "out/bad.wav")
    assert statuses(run(overwrite=True)) == {"bad": "failed"}
    assert Path("out/bad.wav").read_text() == "out/bad.wav"


def test_a_job_with_one_of_its_outputs_missing_is_done_again():
    task = CopyTask(suffixes=(".wav", ".noise.wav"))
    make_files("in/a.wav")
    run(task)
    Path("out/a.noise.wav").unlink()
    assert statuses(run(task)) == {"a": "done"}
    assert visible("out") == ["a.noise.wav", "a.wav"]


@pytest.mark.parametrize(("name", "cause"), [("out/a.wav", "exists"), ("in/a.wav", "changed")])
def test_files_that_change_during_the_work_are_respected(name, cause):
    class Meddler(Observer):
        def progressed(self, job, share):
            Path(name).write_text("written meanwhile")

    make_files("in/a.wav")
    assert cause in run(observer=Meddler()).outcomes[0].error
    assert Path(name).read_text() == "written meanwhile"


def test_one_file_needs_no_other_process():
    make_files("in/a.wav")
    assert run(worker_count=8).outcomes[0].remarks[0].text.startswith(f"process {os.getpid()},")


def test_workers_are_reused_report_progress_and_may_die(monkeypatch):
    class Listener(Observer):
        def progressed(self, job, share):
            heard.add((job.source.stem, share))

    heard = set()
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    make_files("in/deadly.wav", *(f"in/{n}.wav" for n in range(8)))
    *good, deadly = run(worker_count=2, observer=Listener()).outcomes
    assert "in/deadly.wav: its worker was killed" in slashed(deadly.error)
    assert visible("out") == [f"{n}.wav" for n in range(8)]
    assert len(heard) == 9
    workers = {outcome.remarks[0].text for outcome in good}
    assert len(workers) <= 2
    assert all(worker.endswith("1 BLAS thread") for worker in workers)
    assert "OPENBLAS_NUM_THREADS" not in os.environ
    assert not list(Path("out").rglob("*.partial"))


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(
    "stop", [pytest.param(signal.SIGINT, marks=posix_only), KILL], ids=["ctrl-c", "kill -9"]
)
def test_a_stopped_run_leaves_no_partial_output_and_resumes(stop, jobs):
    make_files("in/a.wav", "in/b.wav", "in/b.hold")
    with python("-c", COMMAND, jobs) as process:
        wait_until(lambda: Path("in/b.pid").exists())
        assert "in/a.wav" in slashed(process.stderr.readline())  # its warning, so it is done
        (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
        output, errors = process.communicate(timeout=60)  # The pipes close with the last worker.
    assert visible("out") == ["a.wav"]
    assert "Traceback" not in errors
    if stop == signal.SIGINT:
        assert process.returncode == 130
        assert output == "2 files: 1 done, 1 left. Run the same command again to do the rest.\n"
        assert json.loads(Path("report.json").read_text())["left"] == 1
    Path("in/b.hold").unlink()
    assert statuses(run()) == {"a": "skipped", "b": "done"}
    assert not list(Path("out").rglob("*.partial"))


def test_a_version_1_record_is_understood():
    make_files("in/a.wav", "out/a.wav")
    record = records.record_path(Path("out/a.wav"))
    assert record.name == ".bc30c538c410e224b945ab8441b7a5db"
    record.parent.mkdir()
    shutil.copy(FIXTURES / "record-v1.json", record)
    (job,) = plan_jobs(CopyTask(), [Path("in")], "out")
    outcome = records.settled(CopyTask(), job, overwrite=False)
    assert outcome.status == "skipped" and "an earlier version" in str(outcome.remarks[0])


def test_a_version_2_record_is_understood():
    make_files("in/a.wav", "out/a.wav")
    (record := records.record_path(Path("out/a.wav"))).parent.mkdir()
    shutil.copy(FIXTURES / "record-v2.json", record)
    assert run().count("skipped") == 1
    assert "other options" in run(CopyTask(setting=1)).outcomes[0].error


def test_after_any_upgrade_a_batch_keeps_its_outputs_until_it_may_overwrite(monkeypatch):
    make_files("in/a.wav")
    run()
    make_files("in/b.wav")
    monkeypatch.setattr(records, "__version__", "99.0")
    kept, new = run().outcomes
    assert (kept.status, new.status) == ("skipped", "done")
    assert "an earlier version" in str(kept.remarks[0])
    assert "other options" in run(CopyTask(setting=1)).outcomes[0].error
    assert [each.status for each in run(overwrite=True).outcomes] == ["done", "skipped"]
    assert not run().outcomes[0].remarks


def test_the_report_keeps_its_version_1_form():
    make_files("in/a.wav", "in/bad.wav")
    run()
    write_report(run(), Path("report.json"))
    assert slashed(Path("report.json").read_text()) == (FIXTURES / "report-v1.json").read_text()
