"""Overlapping windows over a stream of audio, so that memory does not grow with its length."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from resine.core.audio import Audio
from resine.core.errors import AudioError
from resine.core.grid import FRAME_RATE_HZ, TimeGrid
from resine.dsp.dc_offset import remove_offset

CHUNK_S = 30
# Covers the networks' reach, with time left for the Viterbi path to settle. Whole seconds keep
# frames and samples aligned at every rate.
MARGIN_S = 2
_ABSURD_SAMPLE = 1e12  # Floats scaled like 32-bit integers still pass.


class Window(NamedTuple):
    """Samples without DC offset; frames `start_frame` to `stop_frame` are this window's own."""

    samples: np.ndarray  # [channels, samples]
    grid: TimeGrid
    start_frame: int
    stop_frame: int | None  # None in the last window


def windows(blocks: Iterable[Audio], chunk_s: int = CHUNK_S) -> Iterator[Window]:
    """The windows do not depend on how the stream is cut into blocks."""
    held: list[np.ndarray] = []
    held_from_s = start_s = received = rate = 0

    def window(samples: np.ndarray, stop_s: int | None) -> Window:
        grid = TimeGrid(rate, samples.shape[1], held_from_s * FRAME_RATE_HZ)
        stop_frame = None if stop_s is None else stop_s * FRAME_RATE_HZ
        return Window(remove_offset(samples, rate), grid, start_s * FRAME_RATE_HZ, stop_frame)

    for block in blocks:
        rate = block.sample_rate
        _check_finite(block, received)
        held.append(block.samples)
        received += block.sample_count
        while received > (start_s + chunk_s + MARGIN_S) * rate:
            samples, stop_s = _joined(held), start_s + chunk_s
            yield window(samples[:, : (stop_s + MARGIN_S - held_from_s) * rate], stop_s)
            keep_from_s = max(stop_s - MARGIN_S, 0)
            held = [samples[:, (keep_from_s - held_from_s) * rate :]]
            held_from_s, start_s = keep_from_s, stop_s
    if received == 0:
        raise AudioError("the audio holds no samples")
    yield window(_joined(held), None)


def _joined(blocks: list[np.ndarray]) -> np.ndarray:
    return blocks[0] if len(blocks) == 1 else np.hstack(blocks)


def _check_finite(block: Audio, samples_before: int) -> None:
    finite = (np.abs(block.samples) < _ABSURD_SAMPLE).all(axis=0)
    if not finite.all():
        time_s = (samples_before + finite.argmin()) / block.sample_rate
        raise AudioError(
            f"the audio has NaN, infinite or absurdly large samples, the first at {time_s:.3f} s"
        )
