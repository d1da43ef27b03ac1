"""The server's temporary folder, and the visitors' sounds in it.

Each visitor's files lie in a folder with a random name of 128 bits, which only their page learns.
"""

import os
import re
import secrets
import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path

from resine.app.web.limits import KEPT_S, Limits
from resine.app.web.menus import Menus
from resine.app.web.sound import Sound
from resine.app.web.uploads import Upload, mark_used
from resine.core.errors import AudioError, ResineError
from resine.files.atomic import os_reason
from resine.inference.fingerprints import ModelChoice

FORESEEN = (ResineError, OSError, MemoryError)

_SOUNDS_IN_MEMORY = 8  # Any others are analysed again when their visitors come back.


class Workspace:
    """Gradio keeps its uploads under `root` too, and serves nothing outside it."""

    def __init__(self, root: Path, menus: Menus, limits: Limits) -> None:
        self.root, self.menus, self.limits = root, menus, limits
        self._sounds: dict[str, Sound] = {}  # in order of last use
        self._lock = threading.Lock()

    def new_folder(self) -> Path:
        folder = self.root / secrets.token_hex(16)
        folder.mkdir(parents=True)
        return folder

    def open(self, upload: Upload) -> Sound:
        folder, model = self.new_folder(), next(iter(self.menus.models.values()))
        try:
            sound = Sound(upload, folder, self.limits, ModelChoice.find(model))
        except FORESEEN:
            _remove(folder)
            raise
        with self._lock:
            self._sounds[sound.token] = sound
        return self.sound(sound.token)

    def sound(self, token: object) -> Sound:
        """The sound with this token, which now counts as just used."""
        with self._lock:
            sound = self._sounds.pop(str(token), None)
            if sound is None or not sound.folder.is_dir():
                raise AudioError("the sound is no longer on the server; choose it again")
            os.utime(sound.folder)
            self._sounds[sound.token] = sound
            for idle in [*self._sounds.values()][:-_SOUNDS_IN_MEMORY]:
                idle.memory.forget()
        return sound

    def discard(self, token: object) -> None:
        with self._lock:
            sound = self._sounds.pop(str(token), None)
        if sound:
            _remove(sound.folder)

    def mark_used(self, path: Path) -> None:
        mark_used(path, self.root)

    def sweep(self) -> None:
        """Delete what nobody has used for `KEPT_S`."""
        with suppress(FileNotFoundError):
            for path in list(self.root.iterdir()):
                with suppress(OSError):
                    if time.time() - path.stat().st_mtime > KEPT_S:
                        self.discard(path.name)
                        _remove(path)

    def explain(self, error: BaseException | str) -> str:
        """One of the `FORESEEN` errors, or a message, without the server's folders."""
        if isinstance(error, OSError):
            return f"the server cannot read or write a file; {os_reason(error)}"
        if isinstance(error, MemoryError):
            return "the server does not have enough memory for this"
        return re.sub(re.escape(f"{self.root}{os.sep}") + r"(\w+[/\\])*", "", str(error))


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
