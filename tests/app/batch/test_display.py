import sys
from pathlib import Path

from resine.app.batch import display
from resine.app.batch.display import TerminalDisplay
from resine.app.batch.task import Job, Outcome
from resine.core.remarks import Remark


def test_time_left_follows_the_pace_of_real_work(tmp_path, monkeypatch, capsys):
    jobs = [Job(tmp_path / f"{n}.wav", (tmp_path / f"{n}.out",)) for n in range(6)]
    for job in jobs:
        job.source.touch()
    monkeypatch.setattr(display.time, "monotonic", lambda: now_s)
    now_s = 0
    with TerminalDisplay(jobs) as shown:
        shown.finished(Outcome(jobs[0], "skipped"))
        shown.finished(Outcome(jobs[1], "skipped"))
        now_s = 5
        shown.finished(Outcome(jobs[2], "done"))
        now_s = 35
        shown.progressed(jobs[3], 0.5)
    assert capsys.readouterr().err == "resine: 38%, 3 of 6 files, 0:02:30 left\n"


def test_names_stay_text_on_a_terminal(monkeypatch, capsys):
    job = Job(Path("[bold]a\n\x1b[2J\udce9.wav"), (Path("a.wav"),))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with TerminalDisplay([job]) as shown:
        shown.finished(Outcome(job, "failed", f"{job.source}: bad"))
    assert r"resine: [bold]a\n\x1b[2J\udce9.wav: bad" in capsys.readouterr().err


def test_quiet_leaves_only_the_problems(capsys):
    job = Job(Path("a.wav"), (Path("b.wav"),))
    with TerminalDisplay([job], quiet=True) as shown:
        shown.noted("waiting")
        shown.finished(
            Outcome(job, "done", remarks=(Remark("warning", "loud"), Remark("chose", "well")))
        )
    assert capsys.readouterr().err == "resine: warning: a.wav: loud\n"
