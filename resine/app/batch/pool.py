"""Worker processes on this machine.

Unlike the standard pools, this one passes progress back, knows which file a dead worker held
and carries on with the rest, and leaves no worker running when its parent is killed.
"""

import math
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path

from resine.app.batch.execution import collect_garbage_rarely, run_job
from resine.app.batch.forecast import Forecast
from resine.app.batch.task import Job, Observer, Outcome, Task

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


def core_count() -> int:
    """The cores this process may use, which in a container are fewer than the machine has."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores or 1, math.ceil(int(quota) / int(period)))
    return cores or 1


def run_in_pool(
    task: Task, jobs: Sequence[Job], overwrite: bool, observer: Observer, worker_count: int | None
) -> None:
    """Without a `worker_count`, workers join as the work left makes them worth starting."""
    waiting, forecast, cores = deque(jobs), Forecast(jobs, time.monotonic()), core_count()
    busy: dict[Connection, _Worker] = {}
    try:
        while waiting or busy:
            wanted = worker_count or forecast.worthwhile_workers(cores, time.monotonic())
            while waiting and len(busy) < wanted:
                worker = _Worker(task, overwrite)
                busy[worker.pipe] = worker
                worker.give(waiting.popleft())
            # A Ctrl-C that comes just before the wait begins is only noticed when it ends.
            ready = wait(list(busy), timeout=0.5)
            for worker in [busy[pipe] for pipe in ready if isinstance(pipe, Connection)]:
                message = worker.receive()
                if isinstance(message, float):
                    forecast.hear(worker, worker.job, message, time.monotonic())
                    observer.progressed(worker.job, message)
                elif isinstance(message, str):
                    observer.noted(message)
                else:
                    forecast.hear(worker, worker.job, 1.0, time.monotonic())
                    if waiting and not worker.died:
                        worker.give(waiting.popleft())
                    else:
                        busy.pop(worker.pipe).stop()
                    observer.finished(message)
    finally:
        for worker in busy.values():
            worker.stop()


class _Worker:
    job: Job

    def __init__(self, task: Task, overwrite: bool) -> None:
        context = multiprocessing.get_context("spawn")  # Forking is unsafe once threads run.
        self.pipe, far_end = context.Pipe()
        self.died = False
        self._process = context.Process(target=_serve, args=(far_end, task, overwrite), daemon=True)
        with _inheritance():
            self._process.start()
        far_end.close()

    def give(self, job: Job) -> None:
        self.job = job
        with suppress(OSError):  # If the worker is dead, `receive` says so.
            self.pipe.send(job)

    def receive(self) -> float | str | Outcome:
        """The job's progress, a note, or its outcome."""
        try:
            return self.pipe.recv()
        except (EOFError, OSError):
            self.died = True
            cause = "its worker was killed or crashed; if memory ran out, try fewer --jobs"
            return Outcome(self.job, "failed", f"{self.job.source}: {cause}")

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


@contextmanager
def _inheritance() -> Iterator[None]:
    """What a worker needs from its first instruction: one BLAS thread, and deafness to Ctrl-C."""
    with ExitStack() as undo:
        for name in _THREAD_VARIABLES:
            if name not in os.environ:
                os.environ[name] = "1"
                undo.callback(os.environ.pop, name)
        if threading.current_thread() is threading.main_thread():
            undo.callback(
                signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN)
            )
        yield


def _serve(pipe: Connection, task: Task, overwrite: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    from resine.app.batch.compiling import noting_compilation, take_turns_compiling

    def progress(share: float) -> None:
        pipe.send(float(share))

    collect_garbage_rarely()
    take_turns_compiling()
    with suppress(EOFError, OSError), noting_compilation(pipe.send):
        while True:
            pipe.send(run_job(task, pipe.recv(), overwrite=overwrite, progress=progress))


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
