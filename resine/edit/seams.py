"""Editing a stream of chunks as if it were one analysis."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from resine.core.analysis import Analysis, Harmonics, Sinusoids, Voice, pad_partials
from resine.core.chunks import Padded, recut, with_context
from resine.edit.phases import wrapped
from resine.edit.timing import stretched_span

_FADE_FRAMES = 100


def across_seams(
    chunks: Iterable[Analysis],
    edit: Callable[[Padded], Analysis],
    *,
    margin_frames: int,
    chunk_frames: int,
    factor: float = 1.0,
) -> Iterator[Analysis]:
    """Edit each chunk with a margin, and turn its phases to run on from the chunk before.

    `edit` returns the chunk's own part, with its times multiplied by `factor`.
    """
    previous = None
    for padded in with_context(recut(chunks, chunk_frames), margin_frames):
        first, end = stretched_span(padded, factor)
        if first == end:
            continue
        chunk = edit(padded)
        if previous is not None:
            seam = first - previous.grid.start_frame
            pairs = zip(chunk.voices, previous.voices, strict=True)
            chunk = replace(chunk, voices=tuple(_run_on(*pair, seam) for pair in pairs))
        yield chunk
        previous = chunk


def _run_on(voice: Voice, before: Voice, seam: int) -> Voice:
    """Make the first frame's phases those of frame `seam` of the voice `before`."""
    if voice.phases_rad is None or before.phases_rad is None:
        return voice
    reached = before.amplitudes[:, seam] * np.exp(1j * before.phases_rad[:, seam])
    starting = voice.amplitudes[:, 0] * np.exp(1j * voice.phases_rad[:, 0])
    if isinstance(voice, Harmonics):
        count = starting.shape[1]
        turns = (pad_partials(reached[:, :count], count) * starting.conj()).sum(axis=0)
        turns_rad = _harmonic_turns_rad(turns, len(voice.f0_hz))
    else:
        distances_hz = np.abs(voice.frequencies_hz[0][:, None] - before.frequencies_hz[seam])
        same = np.where(reached.any(axis=0), distances_hz, np.inf).argmin(axis=1)
        turns_rad = np.angle((reached[:, same] * starting.conj()).sum(axis=0)) * _unbroken(voice)
    return replace(voice, phases_rad=wrapped(voice.phases_rad + turns_rad.astype(np.float32)))


def _harmonic_turns_rad(turns: np.ndarray, frame_count: int) -> np.ndarray:
    """A lasting shift in time, which keeps the waveform's shape; what that leaves fades out."""
    numbers = np.arange(1, len(turns) + 1)
    size = 64 * len(turns)
    shift_rad = 2 * np.pi * np.fft.fft(np.append(0, turns), size).real.argmax() / size
    left = turns * np.exp(-1j * numbers * shift_rad)
    shift_rad += (numbers * left.imag).sum() / ((numbers**2 * np.abs(left)).sum() + 1e-60)
    left_rad = np.angle(turns * np.exp(-1j * numbers * shift_rad))
    fade = np.maximum(1 - np.arange(frame_count, dtype=np.float32) / _FADE_FRAMES, 0)
    return wrapped(numbers * shift_rad) + fade[:, None] * left_rad


def _unbroken(voice: Sinusoids) -> np.ndarray:
    """[frames, slots]: whether the partial of the first frame still sounds."""
    return np.logical_and.accumulate(voice.amplitudes.any(axis=0), axis=0)
