"""Running planned jobs: here, in worker processes, or on a cluster."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from resine.app import batch
from resine.app.batch import records
from resine.app.batch.compiling import NOTE, compiling_ahead
from resine.app.batch.execution import clear_staging, run_in_turn
from resine.app.batch.processes import core_count
from resine.app.batch.task import Job, Observer, Outcome, Progress, Status, Task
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
    observer, helpers = observer or Observer(), ExitStack()
    new_folders, to_run = _missing_folders(jobs), []
    outcomes: dict[Job, Outcome] = {}
    notes: set[str] = set()  # that have been passed on
    interrupted, error = False, None

    def tell(news: Progress | Outcome | str) -> None:
        if isinstance(news, Progress):
            observer.progressed(*news)
        elif isinstance(news, Outcome):
            outcomes[news.job] = news
            observer.finished(news)
        elif news not in notes:
            notes.add(news)
            observer.noted(news)
            if news == NOTE:
                cores = min(core_count(), worker_count or core_count())
                helpers.enter_context(compiling_ahead(task.stages, cores))

    try:
        for job in jobs:
            if outcome := records.settled(task, job, overwrite=overwrite):
                tell(outcome)
            else:
                to_run.append(job)
        if to_run and scheduler is not None:
            batch.run_on_cluster(task, to_run, overwrite, tell, scheduler)
        elif len(to_run) > 1 and worker_count != 1:
            batch.run_in_pool(task, to_run, overwrite, tell, worker_count)
        elif to_run:
            run_in_turn(task, to_run, overwrite, tell)
    except KeyboardInterrupt:
        interrupted = True
    except ResineError as stop:
        error = str(stop)
    finally:
        helpers.close()
        # A cluster's workers finish the files they hold, so their folders stay.
        if scheduler is None or len(outcomes) == len(jobs):
            _tidy(to_run, new_folders)
    left = tuple(job for job in jobs if job not in outcomes)
    return Summary(tuple(outcomes[x] for x in jobs if x in outcomes), left, interrupted, error)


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
