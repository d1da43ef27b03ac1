"""Worker processes on this machine.

Unlike the standard pools, this one passes progress back, knows which file a dead worker held
and carries on with the rest, and leaves no worker running when its parent is killed.
"""

import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

from resine.app.batch.execution import run_in_turn
from resine.app.batch.forecast import Forecast, weight
from resine.app.batch.processes import SPAWN, core_count, start_process
from resine.app.batch.task import Job, Outcome, Progress, Task, Tell


def run_in_pool(
    task: Task, jobs: Sequence[Job], overwrite: bool, tell: Tell, worker_count: int | None
) -> None:
    """Without a `worker_count`, workers join as the work left makes them worth starting."""
    # Large files go first, so that no worker is left alone with one at the end.
    waiting = deque(sorted(jobs, key=weight, reverse=True))
    forecast, cores = Forecast(jobs, time.monotonic()), core_count()
    busy: dict[Any, _Worker] = {}  # by pipe, whose class differs on Windows
    try:
        while waiting or busy:
            wanted = worker_count or forecast.worthwhile_workers(cores, time.monotonic())
            while waiting and len(busy) < wanted:
                worker = _Worker(task, overwrite)
                busy[worker.pipe] = worker
                worker.give(waiting.popleft())
            # A Ctrl-C that comes just before the wait begins is only noticed when it ends.
            for worker in [busy[pipe] for pipe in wait(list(busy), timeout=0.5)]:
                news = worker.receive()
                if isinstance(news, Progress):
                    forecast.hear(worker, news.job, news.share, time.monotonic())
                elif isinstance(news, Outcome):
                    forecast.hear(worker, news.job, 1.0, time.monotonic())
                    if waiting and not worker.died:
                        worker.give(waiting.popleft())
                    else:
                        busy.pop(worker.pipe).stop()
                tell(news)
    finally:
        for worker in busy.values():
            worker.stop()


class _Worker:
    job: Job

    def __init__(self, task: Task, overwrite: bool) -> None:
        self.pipe, far_end = SPAWN.Pipe()
        self.died = False
        self._process = start_process(_serve, far_end, task, overwrite)
        far_end.close()

    def give(self, job: Job) -> None:
        self.job = job
        with suppress(OSError):  # If the worker is dead, `receive` says so.
            self.pipe.send(job)

    def receive(self) -> Progress | Outcome | str:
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


def _serve(pipe: Connection, task: Task, overwrite: bool) -> None:
    with suppress(EOFError, OSError):
        run_in_turn(task, iter(pipe.recv, None), overwrite, pipe.send)
