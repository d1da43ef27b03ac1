"""Where compiled kernels are kept, and when they are out of date.

Numba's own cache looks only at the file that defines a kernel, so it misses a change to a function
or a constant that the kernel takes from another file. Ours lies in a folder that is named after
all the sources that a kernel can reach.
"""

import hashlib
import inspect
import os
import pickle
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any, Self

from numba.core import caching

_PACKAGE = Path(__file__).parents[2]
_SHARED_SOURCES = (_PACKAGE / "core", _PACKAGE / "dsp")  # Imports point down to these.
_CUT_SHORT = (EOFError, pickle.UnpicklingError)  # as a power cut can leave a file


@cache
def cache_root() -> Path | None:
    """The first folder that can be written to."""
    for folder in _candidates():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            probe = folder / os.urandom(6).hex()  # tempfile retries without end on Windows.
            probe.touch()
            probe.unlink()
            return folder
    return None


def _candidates() -> Iterator[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, "resine").absolute()
    yield _PACKAGE / "__pycache__" / "kernels"
    import platformdirs

    with suppress(RuntimeError, KeyError):  # There may be no home folder.
        if (folder := platformdirs.user_cache_path("resine", appauthor=False)).is_absolute():
            yield folder
    with suppress(OSError):
        yield _private_temporary_folder()


def _private_temporary_folder() -> Path:
    if sys.platform == "win32":  # Each user has their own there.
        return Path(tempfile.gettempdir(), "resine-kernels")
    folder = Path(tempfile.gettempdir(), f"resine-kernels-{os.getuid()}")
    folder.mkdir(0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise PermissionError("whoever can write there could have their own code run")
    return folder


@cache
def _kernels_folder(source_folder: Path) -> Path:
    """For the kernels of one folder of sources, as they are now. Earlier ones are cleared away."""
    digests = (_sources_digest(folder) for folder in (source_folder, *_SHARED_SOURCES))
    parent = Path(cache_root() or "", _digest(os.fsencode(source_folder)))
    current = parent / _digest("".join(digests).encode())
    for earlier in set(parent.glob("*")) - {current}:
        shutil.rmtree(earlier, ignore_errors=True)
    return current


@cache
def _sources_digest(folder: Path) -> str:
    paths = folder.rglob("*.py") if folder in _SHARED_SOURCES else folder.glob("*.py")
    return _digest(b"".join(path.read_bytes() for path in sorted(paths) if path.is_file()))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:10]


class _Locator(caching._CacheLocator):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._line = function.__code__.co_firstlineno
        self._folder = _kernels_folder(Path(inspect.getfile(function)).parent)

    @classmethod
    def from_function(cls, function: Callable[..., Any], _: str) -> Self:
        return cls(function)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> str:
        return self._folder.name

    def get_disambiguator(self) -> str:
        return str(self._line)


class KernelCache(caching.FunctionCache):
    """A process that is to compile takes the kernel's lock, and `held` keeps it until it has."""

    class _impl_class(caching.CompileResultCacheImpl):
        _locator_classes: Any = (_Locator,)

    def __init__(self, function: Callable[..., Any], held: ExitStack) -> None:
        super().__init__(function)
        self._held = held

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba would first import its whole compiler, and SciPy; saved code needs neither."""
        if saved := self._saved(sig, target_context):
            return saved
        from filelock import FileLock

        with suppress(OSError, NotImplementedError):  # Where the disk has no locks, each compiles.
            lock = FileLock(Path(self.cache_path, f"{self._impl.filename_base}.lock"))
            self._held.enter_context(lock)
        return self._saved(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # A full disk costs time, not the result.
            try:
                self._save_overload(sig, data)
            except _CUT_SHORT:  # Without their index, the kernel's other files mean nothing.
                for path in Path(self.cache_path).glob(f"{self._impl.filename_base}.*nb[ic]"):
                    path.unlink()
                self._save_overload(sig, data)

    def _saved(self, sig: Any, target_context: Any) -> Any:
        with suppress(OSError, *_CUT_SHORT):
            return self._load_overload(sig, target_context)
