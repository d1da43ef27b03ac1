"""Long recordings in pieces: every overlap and margin is cut here.

Frames count from the recording's start. Work that needs context gets a piece with margins, and
keeps the piece's own frames. Consecutive chunks of an analysis overlap by their closing frames.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from resine.core.analysis import Analysis, Harmonics, Noise, Sinusoids, pad_partials
from resine.core.audio import Audio
from resine.core.errors import AudioError
from resine.core.grid import FRAME_RATE_HZ, TimeGrid, first_sample

Controls = TypeVar("Controls", Harmonics, Sinusoids, Noise)
Combine = Callable[[list[np.ndarray], int], np.ndarray]  # arrays, and their frame axis

CHUNK_S = 30
# Covers the networks' reach, with time left for the Viterbi path to settle. Whole seconds keep
# frames and samples aligned at every rate.
MARGIN_S = 2
ANALYSIS_MARGIN_S = 1  # enough once the pitch is known
# Over all channels, margins included; it keeps the lowest notes, with most harmonics, under 1 GB.
_CHUNK_SAMPLES = 38 * 48_000
_CHUNK_PARTIALS = 2**23  # over all frames and channels
_SHARE_WHEN_KEPT = 0.45
_SHORTEST_CHUNK_S = 4
_ABSURD_SAMPLE = 1e12  # Floats scaled like 32-bit integers still pass.
_WITHOUT_CHANNELS = {"f0_hz", "frequencies_hz"}


class Window(NamedTuple):
    """Samples with margins; frames `start_frame` to `stop_frame` are this window's own."""

    samples: np.ndarray  # [channels, samples]
    grid: TimeGrid
    start_frame: int
    stop_frame: int | None  # None in the last window

    def own_rows(self, frames_per_row: int = 1) -> slice:
        """Which rows of a curve over the whole window are its own."""
        first = self.start_frame - self.grid.start_frame
        stop = self.stop_frame - self.grid.start_frame if self.stop_frame else self.grid.frame_count
        return slice(first // frames_per_row, -(-stop // frames_per_row))


class Padded(NamedTuple):
    """A chunk with context around it; frames `start_frame` to `stop_frame` are its own."""

    analysis: Analysis
    start_frame: int
    stop_frame: int | None  # None in the last chunk


def chunk_seconds(sample_rate: int, channel_count: int, *, kept: bool = False) -> int:
    """Shorter chunks for high rates, many channels and a `kept` residual, which all need memory."""
    samples = _CHUNK_SAMPLES * (_SHARE_WHEN_KEPT if kept else 1)
    fitting_s = int(samples / (sample_rate * channel_count)) - 2 * ANALYSIS_MARGIN_S
    return min(max(fitting_s, _SHORTEST_CHUNK_S), CHUNK_S)


def fitting_frames(analysis: Analysis) -> int:
    """`chunk_seconds` in frames, or fewer where an analysis has more partials than Resine finds."""
    partials = sum(voice.frequencies_hz.shape[1] for voice in analysis.voices)
    kept = analysis.residual is not None
    seconds = chunk_seconds(analysis.grid.sample_rate, analysis.channel_count, kept=kept)
    fitting_s = _CHUNK_PARTIALS // (FRAME_RATE_HZ * analysis.channel_count * max(partials, 1))
    return FRAME_RATE_HZ * min(seconds, max(fitting_s, 1))


def spans(count: int, size: int, margin: int) -> Iterator[tuple[slice, slice]]:
    """Blocks of `count` rows: each with its margins, and where in that its own `size` rows are."""
    for start in range(0, max(count, 1), size):
        first = max(start - margin, 0)
        yield slice(first, start + size + margin), slice(start - first, start - first + size)


def windows(
    blocks: Iterable[Audio], *, kept: bool = False, margin_s: int = MARGIN_S
) -> Iterator[Window]:
    """Windows of `chunk_seconds`, which do not depend on how the stream is cut into blocks."""
    held: list[np.ndarray] = []
    held_from_s = start_s = received = rate = 0

    def window(samples: np.ndarray, stop_s: int | None) -> Window:
        grid = TimeGrid(rate, samples.shape[1], held_from_s * FRAME_RATE_HZ)
        stop_frame = None if stop_s is None else stop_s * FRAME_RATE_HZ
        return Window(samples, grid, start_s * FRAME_RATE_HZ, stop_frame)

    for block in blocks:
        rate = block.sample_rate
        chunk_s = chunk_seconds(rate, block.channel_count, kept=kept)
        check_finite(block, received)
        held.append(block.samples)
        received += block.sample_count
        while received > (start_s + chunk_s + margin_s) * rate:
            samples, stop_s = np.hstack(held), start_s + chunk_s
            yield window(samples[:, : (stop_s + margin_s - held_from_s) * rate], stop_s)
            keep_from_s = max(stop_s - margin_s, 0)
            held = [samples[:, (keep_from_s - held_from_s) * rate :]]
            held_from_s, start_s = keep_from_s, stop_s
    if received == 0:
        raise AudioError("the audio holds no samples")
    yield window(np.hstack(held), None)


def check_finite(block: Audio, samples_before: int) -> None:
    finite = (np.abs(block.samples) < _ABSURD_SAMPLE).all(axis=0)
    if not finite.all():
        time_s = (samples_before + finite.argmin()) / block.sample_rate
        raise AudioError(
            f"the audio has NaN, infinite or absurdly large samples, the first at {time_s:.3f} s"
        )


def section_grid(grid: TimeGrid, start_frame: int, stop_frame: int | None = None) -> TimeGrid:
    stop_sample = grid.start_sample + grid.sample_count
    if stop_frame is not None:
        stop_sample = min(stop_sample, first_sample(stop_frame, grid.sample_rate))
    sample_count = stop_sample - first_sample(start_frame, grid.sample_rate)
    return TimeGrid(grid.sample_rate, sample_count, start_frame)


def section(
    analysis: Analysis,
    start_frame: int,
    stop_frame: int | None = None,
    *,
    sample_count: int | None = None,
) -> Analysis:
    """The samples from `start_frame` up to `stop_frame`, or to the end, with their frames."""
    grid = section_grid(analysis.grid, start_frame, stop_frame)
    grid = replace(grid, sample_count=sample_count or grid.sample_count)
    first = start_frame - analysis.grid.start_frame
    frames = slice(first, first + grid.frame_count)
    cut = _combine([analysis], grid, lambda arrays, axis: _frames(arrays[0], frames, axis))
    if analysis.residual is None:
        return cut
    samples = analysis.residual.samples[:, grid.start_sample - analysis.grid.start_sample :]
    return replace(cut, residual=Audio(samples[:, : grid.sample_count], grid.sample_rate))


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
    joined = _combine(chunks, replace(chunks[0].grid, sample_count=sample_count), join)
    if residuals := [chunk.residual.samples for chunk in chunks if chunk.residual]:
        return replace(joined, residual=Audio(np.hstack(residuals), joined.grid.sample_rate))
    return joined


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

    def optional(arrays: list[Any]) -> np.ndarray | None:
        return None if arrays[0] is None else combine(arrays, 0)

    return Analysis(
        grid,
        combine([chunk.f0_hz for chunk in chunks], 0),
        combine([chunk.confidence for chunk in chunks], 0),
        tuple(controls(same) for same in zip(*(chunk.voices for chunk in chunks), strict=True)),
        controls([chunk.noise for chunk in chunks]),
        chunks[0].room,
        attacks=optional([chunk.attacks for chunk in chunks]),
        subharmonics=optional([chunk.subharmonics for chunk in chunks]),
    )
