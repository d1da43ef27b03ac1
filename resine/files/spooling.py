"""Letting what a long recording gives wait on disk."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

import numpy as np

from resine.core.analysis import Analysis
from resine.files.analysis_file import open_analysis, write_analysis

_CHUNKS_IN_MEMORY, _BYTES_IN_MEMORY = 3, 2**23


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


def joined_arrays(windows: Iterable[list[np.ndarray]]) -> list[np.ndarray]:
    """Join each window's first array, and so on. A long recording's wait on disk.

    Held among the large passing arrays of the work, they would keep that memory from being reused.
    """
    with tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY) as file:
        places: list[list[int]] = []
        for arrays in windows:
            places.append([])
            for array in arrays:
                places[-1].append(file.tell())
                np.save(file, array)

        def read(place: int) -> np.ndarray:
            file.seek(place)
            return np.asarray(np.load(file))

        return [np.concatenate([*map(read, column)]) for column in zip(*places, strict=True)]
