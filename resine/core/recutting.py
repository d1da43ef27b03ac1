"""Streams of chunks, cut to suit whoever reads them."""

from collections.abc import Iterable, Iterator

from resine.core.analysis import Analysis
from resine.core.grid import first_sample
from resine.core.sections import section


def recut(chunks: Iterable[Analysis], frames: int) -> Iterator[Analysis]:
    """Cut consecutive chunks wherever a multiple of `frames` falls inside one."""
    for chunk in chunks:
        grid = chunk.grid
        start, end_sample = grid.start_frame, grid.start_sample + grid.sample_count
        while first_sample(stop := (start // frames + 1) * frames, grid.sample_rate) < end_sample:
            yield section(chunk, start, stop)
            start = stop
        yield section(chunk, start)


def with_own_frames(chunks: Iterable[Analysis]) -> Iterator[tuple[Analysis, int]]:
    """Each chunk, with the number of its frames that the next chunk does not repeat."""
    held = None
    for chunk in chunks:
        if held is not None:
            yield held, chunk.grid.start_frame - held.grid.start_frame
        held = chunk
    if held is not None:
        yield held, held.grid.frame_count
