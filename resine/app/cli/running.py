"""What every command that works through files does with its task."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import typer

from resine.app.batch.display import TerminalDisplay, summary_line
from resine.app.batch.planning import check_extra_outputs, plan_jobs
from resine.app.batch.processes import collect_garbage_rarely
from resine.app.batch.report import check_report_path, write_report
from resine.app.batch.runner import run_batch
from resine.app.batch.task import Task
from resine.core.errors import OptionError

_INTERRUPTED_EXIT_CODE = 130


def run_task(
    task: Task,
    inputs: Sequence[Path],
    output: str | None,
    *,
    overwrite: bool,
    jobs: int | None,
    report: Path | None,
    scheduler: str | None,
    also_read: Sequence[Path] = (),
    also_written: Mapping[Path, Callable[[], None]] | None = None,
    quiet: bool = False,
) -> None:
    """Plan, run and sum up; exit with 1 if any file failed. `quiet` leaves only the problems.

    `also_read` are the files that the options name. `also_written` are made before the work starts.
    """
    if scheduler is not None and jobs is not None:
        raise OptionError("--jobs has no effect with --scheduler; start more workers instead")
    collect_garbage_rarely()
    planned = plan_jobs(task, inputs, output, also_read)
    extras = also_written or {}
    check_extra_outputs([*extras, *([report] if report else [])], planned, also_read)
    if report:
        check_report_path(report, overwrite=overwrite)
    for write in extras.values():
        write()
    with TerminalDisplay(planned, quiet=quiet) as display:
        summary = run_batch(
            task,
            planned,
            overwrite=overwrite,
            worker_count=jobs,
            scheduler=scheduler,
            observer=display,
        )
        if summary.error:
            display.say(summary.error)
    if not quiet and (line := summary_line(summary)):
        print(line)
    if report:
        write_report(summary, report)
    if summary.interrupted:
        raise typer.Exit(_INTERRUPTED_EXIT_CODE)
    if summary.error or summary.count("failed"):
        raise typer.Exit(1)
