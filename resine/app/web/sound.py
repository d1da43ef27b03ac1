"""One visitor's sound, and what has been made of it."""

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
from resine.app.web.uploads import Upload
from resine.core.errors import ModelError
from resine.files.analysis_file import is_analysis, open_analysis
from resine.files.encoding import Encoding
from resine.files.reading import OnProgress, open_audio
from resine.files.writing import write_audio
from resine.inference.convert import Analysed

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

    def __init__(self, upload: Upload, folder: Path, limits: Limits) -> None:
        self.folder, self.memory, self._limits = folder, Memory(), limits
        self.source = upload.kept_in(folder / "source")
        self.stem = self.source.path.stem
        self.saved_mode: str | None = None
        self._takes: dict[str, Take] = {}
        self._lock = threading.Lock()
        with self.source.naming():
            self.extent = limits.admit(self.source)
            if is_analysis(self.source.path):
                self.saved_mode = open_analysis(self.source.path).mode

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
            self._limits.check_stretch(self.extent, task.recipe.stretch)
            first = self.new_path(f".{label}")
            paths = [first.with_name(first.name + suffix) for suffix in task.suffixes]
            task.encoding.check_channels(
                self.source.path, 1 if task.mono else self.extent.channel_count
            )
            return paths, task.write(self.analysed(task), paths)

    def original(self, task: ConvertTask) -> Path:
        """The recording as a WAV file, which every browser plays. An analysis is rendered."""
        if self.saved_mode:
            return self._unedited(task, "original")[0]
        path = self.new_path(".original.wav")
        with self.source.naming():
            blocks = open_audio(self.source.path).blocks()
            write_audio(([block] for block in blocks), [path], Encoding())
        return path

    def stages(self, task: ConvertTask) -> Stages:
        """The noise is that of the task's own mode."""
        own_mode = next(iter(self.analysed(task).chunks)).mode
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
