"""Many uploads in, one ZIP file out."""

import os
import shutil
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from resine.app.batch.execution import run_job
from resine.app.batch.planning import plan_jobs
from resine.app.batch.task import Job
from resine.app.batch.tasks import ConvertTask
from resine.app.web.downloads import pack
from resine.app.web.limits import MOST_BATCH_FILES, MOST_BATCHES
from resine.app.web.uploads import Upload
from resine.app.web.workspace import FORESEEN, Workspace
from resine.core.errors import AudioError, OptionError
from resine.files.discovery import each_sound_once

_AT_ONCE = 2


@dataclass
class Row:
    upload: Upload
    status: Literal["waiting", "converting", "done", "failed", "stopped"] = "waiting"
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
        self.folder = workspace.new_folder()
        self.archive: Path | None = None
        self.problem: str | None = None
        self.has_begun = self.is_over = False
        self._task, self._workspace, self._stopping = task, workspace, threading.Event()

    def stop(self) -> None:
        """The files that are done still go into the ZIP file."""
        self._stopping.set()
        if not self.has_begun:
            self._end()

    def run(self) -> None:
        try:
            for _ in self:
                pass
        except FORESEEN as error:
            self.problem = self._workspace.explain(error)
        finally:
            self._end()

    def __iter__(self) -> Iterator[None]:
        self.has_begun, work = True, self.folder / "work"
        sources = [work / str(n) / row.upload.portable_name for n, row in enumerate(self.rows)]
        try:
            jobs = plan_jobs(self._task, sources, f"{work / 'out'}{os.sep}")
            for row, job in zip(self.rows, jobs, strict=True):
                if self._stopping.is_set():
                    break
                row.status = "converting"
                yield
                self.keep_files()
                self._convert(row, job)
            if outputs := [path for row in self.rows for path in row.outputs]:
                self.archive = pack(outputs, self.folder / "resine-batch.zip")
        finally:
            shutil.rmtree(work, ignore_errors=True)
        yield

    def keep_files(self) -> None:
        """So that nothing that it still needs is swept away."""
        waiting = (row.upload.path for row in self.rows if row.status == "waiting")
        for path in (*waiting, *self._task.files.paths):
            self._workspace.mark_used(path)
        self._workspace.mark_used(self.folder)

    def _end(self) -> None:
        for row in self.rows:
            row.status = "stopped" if row.status in ("waiting", "converting") else row.status
        self.is_over = True

    def _convert(self, row: Row, job: Job) -> None:
        limits, explain, upload = self._workspace.limits, self._workspace.explain, row.upload

        def progress(share: float) -> None:
            if self._stopping.is_set():
                raise AudioError("stopped")

        try:
            upload = upload.kept_in(job.source.parent)
            with upload.naming():
                limits.check_result(limits.admit(upload), self._task.recipe)
            outcome = run_job(self._task, job, overwrite=False, progress=progress)
            if outcome.error:
                raise AudioError(upload.cause(outcome.error))
        except FORESEEN as error:
            if not self._stopping.is_set():
                row.status, row.notes = "failed", (upload.cause(explain(error)),)
        else:
            row.status, row.outputs, row.notes = (
                "done",
                job.targets,
                tuple(map(str, outcome.remarks)),
            )


class Batches:
    """The server's batches by their secret tokens. They run whether or not a page is watching."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._lock = workspace, threading.Lock()
        self._batches: dict[str, Batch] = {}
        self._pool = ThreadPoolExecutor(_AT_ONCE)

    def start(self, uploads: Sequence[Upload], task: ConvertTask) -> str:
        with self._lock:
            self._batches = {k: x for k, x in self._batches.items() if x.folder.is_dir()}
            if sum(not each.is_over for each in self._batches.values()) >= MOST_BATCHES:
                raise OptionError("the server is busy with other batches; try again later")
            batch = Batch(uploads, task, self._workspace)
            self._batches[batch.folder.name] = batch
        self._pool.submit(batch.run)
        return batch.folder.name

    def find(self, token: object) -> Batch | None:
        batch = self._batches.get(str(token))
        if batch is None or not batch.folder.is_dir():
            return None
        batch.keep_files()
        return batch

    def close(self) -> None:
        for batch in self._batches.values():
            batch.stop()
        self._pool.shutdown(cancel_futures=True)
