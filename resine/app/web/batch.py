"""Many uploads in, one ZIP file out."""

import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from resine.app.batch.execution import run_job
from resine.app.batch.planning import plan_jobs
from resine.app.batch.task import Job
from resine.app.batch.tasks import ConvertTask
from resine.app.web.downloads import pack
from resine.app.web.limits import MOST_BATCH_FILES
from resine.app.web.uploads import Upload
from resine.app.web.workspace import FORESEEN, Workspace
from resine.core.errors import AudioError, OptionError
from resine.files.discovery import each_sound_once


@dataclass
class Row:
    upload: Upload
    status: Literal["waiting", "converting", "done", "failed"] = "waiting"
    outputs: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()


def sounds_among(uploads: Sequence[Upload]) -> list[Upload]:
    """What the command line would take from a folder of these."""
    accepts = ConvertTask().accepts
    sounds = [each for each in uploads if not each.name.startswith(".") and accepts(each.path)]
    wanted = set(each_sound_once([Path(each.name) for each in sounds]))
    return [each for each in sounds if Path(each.name) in wanted]


class Batch:
    """Iterate to do the work: each step is a change in `rows`, and the last one sets `archive`."""

    def __init__(self, uploads: Sequence[Upload], task: ConvertTask, workspace: Workspace) -> None:
        if not uploads:
            raise AudioError("add some sound files first")
        if len(uploads) > MOST_BATCH_FILES:
            raise OptionError(f"a batch takes up to {MOST_BATCH_FILES} files, not {len(uploads)}")
        self.rows = [Row(upload) for upload in uploads]
        self.archive: Path | None = None
        self._task, self._workspace = task, workspace

    def __iter__(self) -> Iterator[None]:
        folder = self._workspace.new_folder()
        work = folder / "work"
        sources = [work / str(n) / row.upload.portable_name for n, row in enumerate(self.rows)]
        try:
            jobs = plan_jobs(self._task, sources, f"{work / 'out'}{os.sep}")
            for row, job in zip(self.rows, jobs, strict=True):
                row.status = "converting"
                yield
                os.utime(folder)  # so that a long batch is not swept away
                self._convert(row, job)
            if outputs := [path for row in self.rows for path in row.outputs]:
                self.archive = pack(outputs, folder / "resine-batch.zip")
        finally:
            shutil.rmtree(work, ignore_errors=True)
        yield

    def _convert(self, row: Row, job: Job) -> None:
        limits, explain, upload = self._workspace.limits, self._workspace.explain, row.upload
        try:
            upload = upload.kept_in(job.source.parent)
            with upload.naming():
                limits.check_stretch(limits.admit(upload), self._task.recipe.stretch)
            outcome = run_job(self._task, job, overwrite=False)
            if outcome.error:
                raise AudioError(upload.cause(outcome.error))
        except FORESEEN as error:
            row.status, row.notes = "failed", (upload.cause(explain(error)),)
        else:
            row.status, row.outputs, row.notes = "done", job.targets, outcome.warnings
