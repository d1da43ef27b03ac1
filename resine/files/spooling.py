"""Reading a stream of chunks more than once."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from resine.core.analysis import Analysis
from resine.files.analysis_file import open_analysis, write_analysis

_CHUNKS_IN_MEMORY = 3


@contextmanager
def repeatable(chunks: Iterator[Analysis]) -> Iterator[Iterable[Analysis]]:
    """Chunks that can be read twice; a long recording's wait on disk."""
    held = list(islice(chunks, _CHUNKS_IN_MEMORY + 1))
    if len(held) <= _CHUNKS_IN_MEMORY:
        yield held
        return
    with tempfile.TemporaryDirectory(prefix="resine-") as folder:
        path = Path(folder, "melody.resine")
        write_analysis(chain((held.pop(0) for _ in range(len(held))), chunks), path)
        yield open_analysis(path)
