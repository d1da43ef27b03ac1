"""A task that needs no model, and helpers for running the real command."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from resine import AudioError
from resine.core.remarks import Remark
from resine.files.discovery import is_audio
from tests.systems import IS_POSIX

ROOT = Path(__file__).parent.parent
KILL = getattr(signal, "SIGKILL", signal.SIGTERM)  # On Windows, that one kills outright.


@dataclass(frozen=True)
class CopyTask:
    """Copies a text file. Words in the input's name make it misbehave."""

    suffixes: tuple[str, ...] = (".wav",)
    setting: int = 0
    stages = reads = ()
    takes = "audio files"

    def options(self):
        return {"suffixes": self.suffixes, "setting": self.setting}

    def accepts(self, path):
        return is_audio(path)

    def run(self, source, targets, progress):
        for target in targets:
            target.write_text("half")
        progress(0.5)
        if "bad" in source.name:
            raise AudioError("it is bad")
        if "bug" in source.name:
            raise ZeroDivisionError("two\nlines")
        if "deadly" in source.name:
            os.kill(os.getpid(), KILL)
        if (hold := source.with_suffix(".hold")).exists():
            hold.with_suffix(".pid.part").write_text(str(os.getpid()))
            hold.with_suffix(".pid.part").replace(hold.with_suffix(".pid"))
            wait_until(lambda: not hold.exists())
        for target in targets:
            target.write_text(source.read_text())
        threads = os.environ.get("OPENBLAS_NUM_THREADS")
        return [Remark("warning", f"process {os.getpid()}, {threads} BLAS thread")]


def make_files(*names):
    """Each holds its own name."""
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(name, "utf-8")


def visible(folder):
    """The files that a user sees, at any depth."""
    paths = (path.relative_to(folder) for path in Path(folder).rglob("*") if path.is_file())
    return sorted(p.as_posix() for p in paths if not any(part.startswith(".") for part in p.parts))


def wait_until(condition, timeout_s=120):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)


@contextmanager
def python(*arguments, env=(), **options):
    """A Python process in a group of its own, as a terminal would start it."""

    def default_interrupt():  # A test run in the background inherits deafness to Ctrl-C.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": str(ROOT), **dict(env)},
        **({"start_new_session": True, "preexec_fn": default_interrupt} if IS_POSIX else {}),
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options},
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, KILL) if IS_POSIX else process.kill()
