"""Files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden neighbour of `path` to write to, and move it into place on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Random, as threads and machines share process ids; short, as names end at 255 bytes.
    partial = path.with_name(f".{path.name[:40]}.{os.urandom(6).hex()}.part")
    try:
        yield partial
        flush_to_disk(partial)
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


def flush_to_disk(path: Path) -> None:
    """Without this, a power cut can keep a file's new name and lose its content."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def os_reason(error: OSError) -> str:
    """The system's own words, such as "no space left on device"."""
    reason = error.strerror or str(error)
    return reason[:1].lower() + reason[1:]
