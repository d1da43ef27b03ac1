"""Cutting an analysis into chunks and joining them. Frames count from the recording's start."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields, replace
from typing import NamedTuple, TypeVar

import numpy as np

from resine.core.analysis import Analysis, Harmonics, Noise, Sinusoids
from resine.core.grid import TimeGrid, first_sample

Controls = TypeVar("Controls", Harmonics, Sinusoids, Noise)
Combine = Callable[[list[np.ndarray], int], np.ndarray]  # arrays, and their frame axis

_WITHOUT_CHANNELS = {"f0_hz", "frequencies_hz"}


class Padded(NamedTuple):
    """A chunk with context around it; frames `start_frame` to `stop_frame` are its own."""

    analysis: Analysis
    start_frame: int
    stop_frame: int | None  # None in the last chunk


def section_grid(grid: TimeGrid, start_frame: int, stop_frame: int | None = None) -> TimeGrid:
    stop_sample = grid.start_sample + grid.sample_count
    if stop_frame is not None:
        stop_sample = min(stop_sample, first_sample(stop_frame, grid.sample_rate))
    sample_count = stop_sample - first_sample(start_frame, grid.sample_rate)
    return TimeGrid(grid.sample_rate, sample_count, start_frame)


def section(analysis: Analysis, start_frame: int, stop_frame: int | None = None) -> Analysis:
    """The samples from `start_frame` up to `stop_frame`, or to the end, with their frames."""
    grid = section_grid(analysis.grid, start_frame, stop_frame)
    first = start_frame - analysis.grid.start_frame
    frames = slice(first, first + grid.frame_count)
    return _combine([analysis], grid, lambda arrays, axis: _frames(arrays[0], frames, axis))


def concatenate(chunks: Sequence[Analysis]) -> Analysis:
    """Join consecutive chunks. Chunks with fewer partials are padded with silent ones."""
    if len(chunks) == 1:
        return chunks[0]
    starts = [chunk.grid.start_frame for chunk in chunks]
    own_frames = [*np.diff(starts), None]

    def join(arrays: list[np.ndarray], axis: int) -> np.ndarray:
        parts = [_frames(a, slice(n), axis) for a, n in zip(arrays, own_frames, strict=True)]
        if parts[0].ndim > axis + 1:
            width = max(part.shape[-1] for part in parts)
            parts = [pad_partials(part, width) for part in parts]
        return np.concatenate(parts, axis)

    sample_count = sum(chunk.grid.sample_count for chunk in chunks)
    return _combine(chunks, replace(chunks[0].grid, sample_count=sample_count), join)


def with_context(chunks: Iterable[Analysis], margin_frames: int) -> Iterator[Padded]:
    """Cut consecutive chunks anew, so that each has a margin wherever the recording allows."""
    held: Analysis | None = None
    start = 0
    for chunk in chunks:
        if held is None:
            held, start = chunk, chunk.grid.start_frame
            continue
        stop = chunk.grid.start_frame - margin_frames
        if stop > start:
            yield Padded(held, start, stop)
            held, start = section(held, max(stop - margin_frames, held.grid.start_frame)), stop
        held = concatenate([held, chunk])
    if held is not None:
        yield Padded(held, start, None)


def pad_partials(values: np.ndarray, width: int) -> np.ndarray:
    """Lengthen the last axis with zeros."""
    missing = width - values.shape[-1]
    return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, missing)]) if missing else values


def _frames(values: np.ndarray, frames: slice, axis: int) -> np.ndarray:
    return values[:, frames] if axis else values[frames]


def _combine(chunks: Sequence[Analysis], grid: TimeGrid, combine: Combine) -> Analysis:
    def controls(parts: Sequence[Controls]) -> Controls:
        arrays = {f.name: [getattr(part, f.name) for part in parts] for f in fields(parts[0])}
        return replace(
            parts[0],
            **{
                name: combine(values, 0 if name in _WITHOUT_CHANNELS else 1)
                for name, values in arrays.items()
                if values[0] is not None
            },
        )

    return Analysis(
        grid,
        combine([chunk.f0_hz for chunk in chunks], 0),
        combine([chunk.confidence for chunk in chunks], 0),
        tuple(controls(same) for same in zip(*(chunk.voices for chunk in chunks), strict=True)),
        controls([chunk.noise for chunk in chunks]),
        chunks[0].room,
    )
