"""One visitor's sound, and what has been made of it."""

import hashlib
import secrets
import shutil
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from resine.app.batch.tasks import ConvertTask
from resine.app.web.limits import Limits
from resine.app.web.memory import Memory
from resine.app.web.settings import MODES
from resine.app.web.tables import parse_table
from resine.app.web.uploads import Upload
from resine.core.analysis import Residual
from resine.core.errors import ModelError
from resine.core.notes import Note
from resine.files.analysis_file import is_analysis, open_analysis
from resine.files.atomic import replacing
from resine.files.encoding import Encoding
from resine.files.note_table import SUFFIX as NOTES_SUFFIX
from resine.files.reading import OnProgress, open_audio
from resine.files.writing import write_audio
from resine.inference.convert import Analysed, Analyzer
from resine.inference.notes import notes_in
from resine.inference.pinned import ModelChoice

_TAKES_KEPT = 3  # The page may still be fetching the ones before the last.


@dataclass(frozen=True)
class Take:
    """One rendering, in a folder of its own."""

    task: ConvertTask
    path: Path
    warnings: list[str]

    @property
    def key(self) -> str:
        return self.path.parent.name


class Stages(NamedTuple):
    """The sound without edits. A saved analysis, or a model without pitch, has only one mode."""

    harmonic: Path | None
    sinusoidal: Path | None
    noise: Path


class Sound:
    """Threads may share a sound. Its files are in `folder`, whose name is its secret token."""

    def __init__(self, upload: Upload, folder: Path, limits: Limits, model: ModelChoice) -> None:
        self.folder, self.memory, self._limits, self.model = folder, Memory(), limits, model
        self.source = upload.kept_in(folder / "source")
        self.stem = self.source.path.stem
        self.saved_mode: str | None = None
        self.can_keep_residual = True
        self._original = self.new_path(".original.wav")
        self._notes: list[Note] | None = None
        self._finding = threading.Lock()
        self._takes: dict[str, Take] = {}
        self._lock = threading.Lock()
        with self.source.naming():
            self.extent = limits.admit(self.source)
            if is_analysis(self.source.path):
                saved = open_analysis(self.source.path)
                self.saved_mode, self.can_keep_residual = saved.mode, saved.has_residual
            residual: Residual = "keep" if self.can_keep_residual else "synth"
            sound = Analyzer(residual=residual).analyze(self.source.path).sound
            blocks = sound(lambda share: None)
            write_audio(([block] for block in blocks), [self._original], Encoding())

    @property
    def token(self) -> str:
        return self.folder.name

    def analysed(self, task: ConvertTask, progress: OnProgress = lambda share: None) -> Analysed:
        with self.source.naming():
            return self.memory.recall(self.source.path, task, progress)

    def take(self, key: str) -> Take | None:
        return self._takes.get(key)

    def render(self, task: ConvertTask) -> Take:
        """The result of these settings; the last one again if they have not changed."""
        with self._lock:
            if self._takes and (last := [*self._takes.values()][-1]).task == task:
                return last
            (path,), warnings = self.write(task, "resynth")
            take = Take(task, path, warnings)
            self._takes[take.key] = take
            for key in [*self._takes][:-_TAKES_KEPT]:
                shutil.rmtree(self._takes.pop(key).path.parent, ignore_errors=True)
        return take

    def write(self, task: ConvertTask, label: str) -> tuple[list[Path], list[str]]:
        """Run a task into a new folder, and return its files and warnings."""
        with self.source.naming():
            self._limits.check_result(self.extent, task.recipe)
            first = self.new_path(f".{label}")
            paths = [first.with_name(first.name + suffix) for suffix in task.suffixes]
            task.encoding.check_channels(
                self.source.path, 1 if task.mono else self.extent.channel_count
            )
            return paths, task.write(self.analysed(task), paths)

    def original(self) -> Path:
        """The recording as a WAV file, which every browser plays. An analysis is rendered."""
        return self._original

    def notes(self) -> list[Note]:
        with self._finding, self.source.naming():
            if self._notes is None:
                self._notes = notes_in(open_audio(self._original).blocks(), self.model.load())
            return self._notes

    def keep_table(self, text: str) -> Upload:
        """The editor's table as a file, whose name goes by its content."""
        content, name = text.encode(errors="replace"), f"{self.stem}{NOTES_SUFFIX}"
        path = self.folder / "tables" / hashlib.sha256(content).hexdigest()
        if not path.exists():
            parse_table(content, name)
            with replacing(path) as partial:
                partial.write_bytes(content)
        return Upload(path, name)

    def stages(self, task: ConvertTask) -> Stages:
        """The noise is that of the task's own mode."""
        own_mode = self.analysed(task).mode
        mix, _, noise = self._unedited(task, own_mode, stems=True)
        mixes: dict[str, Path] = {own_mode: mix}
        if not self.saved_mode:
            (other,) = set(MODES) - {own_mode}
            with suppress(ModelError):
                (mixes[other],) = self._unedited(task, other, mode=other)
        return Stages(mixes.get("harmonic"), mixes.get("sinusoidal"), noise)

    def new_path(self, suffix: str) -> Path:
        """A file named after the sound, at an address that no browser has cached."""
        folder = self.folder / secrets.token_hex(8)
        folder.mkdir(parents=True)
        return folder / f"{self.stem}{suffix}"

    def _unedited(self, task: ConvertTask, label: str, **changes: Any) -> list[Path]:
        plain = replace(task, recipe=task.recipe.only(["residual"]), encoding=Encoding(), **changes)
        return self.write(plain, label)[0]
