"""The same jobs on a Dask cluster whose machines share a file system."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from resine import __version__
from resine.app.batch.execution import run_job
from resine.app.batch.task import Job, Outcome, Task, Tell
from resine.core.errors import OptionError, ResineError, lacking

CONNECT_TIMEOUT_S = 10


def run_on_cluster(
    task: Task, jobs: Sequence[Job], overwrite: bool, tell: Tell, address: str
) -> None:
    """Dask gives a dead worker's jobs to the others, and gives up on a file that kills several."""
    with _connect(address) as client:
        from distributed import KilledWorker, as_completed

        if not client.nthreads():
            tell(f"waiting for a worker to join the scheduler at {address}")
        work = partial(_run_remotely, task, overwrite, __version__)
        futures = client.map(work, [_with_absolute_paths(job) for job in jobs], pure=False)
        jobs_by_key = {future.key: job for future, job in zip(futures, jobs, strict=True)}
        completed = as_completed(futures, client.loop, with_results=True, raise_errors=False)
        del futures  # Results that are still held would be made again if their worker died.
        for future, result in completed:
            job = jobs_by_key[future.key]
            if isinstance(result, Outcome):
                tell(replace(result, job=job))
            elif future.status == "error":
                error = result[1]
                killed = isinstance(error, KilledWorker)
                cause = "several workers died on it" if killed else f"its worker failed: {error!r}"
                tell(Outcome(job, "failed", f"{job.source}: {cause}"))
            else:
                raise ResineError(
                    f"{address}: the scheduler went away or dropped the work; "
                    "run the same command again to do what is left"
                )
            future.release()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise OptionError(lacking("--scheduler", "Dask", '".[cluster]"')) from error
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # Outcomes carry the errors.
    try:
        return Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise OptionError(f"{address}: no Dask scheduler answers at this address") from error


def _with_absolute_paths(job: Job) -> Job:
    return Job(job.source.absolute(), tuple(target.absolute() for target in job.targets))


def _run_remotely(task: Task, overwrite: bool, version: str, job: Job) -> Outcome:
    if version != __version__:
        error = f"{job.source}: the worker has Resine {__version__}, not {version}"
        return Outcome(job, "failed", error)
    return run_job(task, job, overwrite=overwrite)
