"""Files that appear whole or not at all."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from resine.core.errors import ResineError

SPECIAL_FILE = "this is a pipe or a device, and Resine writes only files"
NO_STANDARD_OUTPUT = "Resine writes files, not standard output; for the name -, write ./-"
_DEVICES = (Path("/dev"), Path("/dev/fd"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden neighbour of `path` to write to, and move it into place on success."""
    if is_special(path):
        raise OSError(errno.EINVAL, SPECIAL_FILE)
    path.parent.mkdir(parents=True, exist_ok=True)
    # Random, as threads and machines share process ids; short, as Windows limits a path's length.
    partial = path.with_name(f".{os.urandom(4).hex()}.part")
    try:
        yield partial
        flush_to_disk(partial)
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def naming_write_errors(path: object, error_type: type[ResineError]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise error_type(f"{path}: cannot be written; {os_reason(error)}") from error


def is_special(path: Path) -> bool:
    """Whether something that is neither a file nor a folder has this name."""
    try:
        mode = path.stat().st_mode
    except (OSError, ValueError):
        return False
    # /dev/stdout leads to a plain file while the shell sends the output to one.
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)) or path.absolute().parent in _DEVICES


def file_id(path: Path) -> object:
    """Equal for two names of one file, even before it exists."""
    with suppress(OSError):
        if (status := path.stat()).st_ino:
            return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))


def flush_to_disk(path: Path) -> None:
    """Without this, a power cut can keep a file's new name and lose its content."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def os_reason(error: OSError) -> str:
    """The system's own words, such as "no space left on device"."""
    # Windows words the same error in two ways, by which call met it.
    is_translated = getattr(error, "winerror", None) and error.errno != errno.EINVAL
    reason = os.strerror(error.errno or 0) if is_translated else error.strerror or str(error)
    return reason[:1].lower() + reason[1:]
