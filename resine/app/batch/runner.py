"""Running planned jobs: here, in worker processes, or on a cluster."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from resine.app.batch import records
from resine.app.batch.compiling import NOTE, compiling_ahead, noting_compilation
from resine.app.batch.execution import clear_staging, run_job
from resine.app.batch.forecast import weight
from resine.app.batch.processes import core_count
from resine.app.batch.task import Job, Observer, Outcome, Status, Task
from resine.core.errors import ResineError


@dataclass(frozen=True)
class Summary:
    outcomes: tuple[Outcome, ...]  # in the jobs' order
    left: tuple[Job, ...]  # not reached, because the run stopped early
    interrupted: bool = False  # by Ctrl-C
    error: str | None = None  # what else stopped the run

    def count(self, status: Status) -> int:
        return sum(outcome.status == status for outcome in self.outcomes)


def run_batch(
    task: Task,
    jobs: Sequence[Job],
    *,
    overwrite: bool = False,
    worker_count: int | None = None,
    scheduler: str | None = None,
    observer: Observer | None = None,
) -> Summary:
    """Do what is left of `jobs`, on as many cores as pay off. One job runs in this process."""
    helpers, cores = ExitStack(), min(core_count(), worker_count or core_count())
    help_compiling = partial(helpers.enter_context, compiling_ahead(task.stages, cores))
    tally = _Tally(observer or Observer(), help_compiling)
    new_folders = _missing_folders(jobs)
    interrupted, error = False, None
    to_run = []
    try:
        for job in jobs:
            if outcome := records.settled(task, job, overwrite=overwrite):
                tally.finished(outcome)
            else:
                to_run.append(job)
        if to_run:
            _dispatch(task, to_run, overwrite, tally, worker_count, scheduler)
    except KeyboardInterrupt:
        interrupted = True
    except ResineError as stop:
        error = str(stop)
    finally:
        helpers.close()
        # A cluster's workers finish the files they hold, so their folders stay.
        if scheduler is None or len(tally.outcomes) == len(jobs):
            _tidy(to_run, new_folders)
    outcomes = tuple(tally.outcomes[job] for job in jobs if job in tally.outcomes)
    left = tuple(job for job in jobs if job not in tally.outcomes)
    return Summary(outcomes, left, interrupted, error)


def _dispatch(
    task: Task,
    jobs: list[Job],
    overwrite: bool,
    observer: Observer,
    worker_count: int | None,
    scheduler: str | None,
) -> None:
    if scheduler is not None:
        from resine.app.batch.cluster import run_on_cluster

        return run_on_cluster(task, jobs, overwrite, observer, scheduler)
    if len(jobs) > 1 and worker_count != 1:
        from resine.app.batch.pool import run_in_pool

        # Large files go first, so that no worker is left alone with one at the end.
        largest_first = sorted(jobs, key=weight, reverse=True)
        return run_in_pool(task, largest_first, overwrite, observer, worker_count)
    with noting_compilation(observer.noted):
        for job in jobs:
            progress = partial(observer.progressed, job)
            observer.finished(run_job(task, job, overwrite=overwrite, progress=progress))


class _Tally(Observer):
    """Keeps the outcomes, and passes each note on only once."""

    def __init__(self, observer: Observer, on_compiling: Callable[[], object]) -> None:
        self.outcomes: dict[Job, Outcome] = {}
        self._observer, self._on_compiling = observer, on_compiling
        self._notes: set[str] = set()

    def progressed(self, job: Job, share: float) -> None:
        self._observer.progressed(job, share)

    def finished(self, outcome: Outcome) -> None:
        self.outcomes[outcome.job] = outcome
        self._observer.finished(outcome)

    def noted(self, message: str) -> None:
        if message not in self._notes:
            self._notes.add(message)
            self._observer.noted(message)
            if message == NOTE:
                self._on_compiling()


def _missing_folders(jobs: Sequence[Job]) -> set[Path]:
    folders = {job.targets[0].parent / records.FOLDER for job in jobs}
    lineage = {ancestor for folder in folders for ancestor in (folder, *folder.parents)}
    return {folder for folder in lineage if not os.path.lexists(folder)}


def _tidy(jobs: Sequence[Job], new_folders: set[Path]) -> None:
    """Remove what stopped workers left, and the folders that were made for nothing."""
    for job in jobs:
        clear_staging(job)
    for folder in sorted(new_folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()
