"""Running one job, in whichever process it lands."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from resine.app.batch import records
from resine.app.batch.compiling import noting_compilation
from resine.app.batch.task import Job, Outcome, Progress, Task, Tell
from resine.core.errors import AudioError, ResineError, lacking
from resine.files.atomic import flush_to_disk, os_reason
from resine.files.reading import OnProgress


def run_in_turn(task: Task, jobs: Iterable[Job], overwrite: bool, tell: Tell) -> None:
    def progress(share: float) -> None:
        tell(Progress(job, share))

    with noting_compilation(tell):
        for job in jobs:
            tell(run_job(task, job, overwrite=overwrite, progress=progress))


def run_job(
    task: Task, job: Job, *, overwrite: bool, progress: OnProgress = lambda share: None
) -> Outcome:
    """Make a job's outputs unless they are there. Every failure becomes an outcome."""
    # A cluster may run a job twice at once, so each run has names of its own.
    run = os.urandom(3).hex()
    staged = [staging_folder(job) / f"{run}-{index}" for index in range(len(job.targets))]
    error_type: type[ResineError] = ResineError
    try:
        # Checked again here: a cluster repeats a job whose worker died before it could answer.
        if outcome := records.settled(task, job, overwrite=overwrite):
            return outcome
        clear_staging(job)
        try:
            return _make_outputs(task, job, staged, overwrite, progress)
        finally:
            clear_staging(job)
    except ResineError as error:
        message, error_type = str(error), type(error)
        for path, target in zip(staged, job.targets, strict=True):
            message = message.replace(str(path), str(target))
    except ModuleNotFoundError as error:
        message = lacking("this", error.name)
    except OSError as error:
        message, error_type = f"{job.targets[0]}: cannot be written; {os_reason(error)}", AudioError
    except MemoryError:
        message = "there is not enough memory; try fewer --jobs"
    except Exception as error:
        _raise_if_interrupted(error)
        message = f"unexpected {type(error).__name__}: {' '.join(str(error).split())}"
    if not message.startswith(tuple(f"{path}: " for path in (job.source, *job.targets))):
        message = f"{job.source}: {message}"
    return Outcome(job, "failed", message, error_type=error_type)


def staging_folder(job: Job) -> Path:
    """Where a job's outputs wait until all are whole. The same in each run, to find leftovers."""
    record = records.record_path(job.targets[0])
    return record.with_name(f"{record.name[:9]}.partial")  # No path grows longer than the record's.


def clear_staging(job: Job) -> None:
    shutil.rmtree(staging_folder(job), ignore_errors=True)


def _make_outputs(
    task: Task, job: Job, staged: list[Path], overwrite: bool, progress: OnProgress
) -> Outcome:
    staging_folder(job).mkdir(parents=True)
    before = _version(job.source)
    remarks = task.run(job.source, staged, progress)
    source = records.describe(job.source)
    if _version(job.source) != before:
        raise AudioError(f"{job.source}: the file changed while it was being read")
    if outcome := records.settled(task, job, overwrite=overwrite):
        return outcome  # Something else took the name meanwhile.
    for path, target in zip(staged, job.targets, strict=True):
        flush_to_disk(path)
        records.write_record(target, task, source, path)
        path.replace(target)
    return Outcome(job, "done", remarks=tuple(remarks))


def _version(source: Path) -> tuple[int, int]:
    try:
        status = source.stat()
    except OSError as error:
        raise AudioError(f"{source}: {os_reason(error)}") from error
    return status.st_size, status.st_mtime_ns


def _raise_if_interrupted(error: BaseException | None) -> None:
    """Ctrl-C inside compiled code comes out wrapped in another error."""
    while error is not None:
        if isinstance(error, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        error = error.__cause__ or error.__context__
