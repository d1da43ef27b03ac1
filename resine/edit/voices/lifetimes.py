"""How long tracked sinusoids last, which tells tones from noise."""

import numpy as np

from resine.core.analysis import Sinusoids
from resine.dsp.jit import kernel

_CELL_HZ = 10.0
_NEAR_CELLS = 3
_CELL_COUNT = 2400


def lifetimes(voice: Sinusoids) -> np.ndarray:
    """[frames, slots]: for how many frames each partial, or a close neighbour, sounds.

    Two partials that beat are found as one that lasts, and a second for a moment in each beat.
    """
    frames = np.zeros(voice.frequencies_hz.shape, np.float32)
    cells = np.clip(voice.frequencies_hz / _CELL_HZ, 0, _CELL_COUNT - 1).astype(np.int32)
    _count(np.asarray(voice.amplitudes.any(axis=0)), cells, frames)
    return frames


@kernel
def _count(sounding: np.ndarray, cells: np.ndarray, frames: np.ndarray) -> None:
    count, slots = sounding.shape
    for frame in range(count):
        for slot in range(slots):
            frames[frame, slot] = sounding[frame, slot] * (frames[frame - 1, slot] + 1)
    for frame in range(count - 2, -1, -1):
        for slot in range(slots):
            longest = max(frames[frame, slot], frames[frame + 1, slot])
            frames[frame, slot] = sounding[frame, slot] * longest
    field = np.zeros(_CELL_COUNT + 2 * _NEAR_CELLS, np.float32)
    for frame in range(count):
        for cell in range(len(field)):
            field[cell] = 0
        for slot in range(slots):
            if sounding[frame, slot]:
                for cell in range(cells[frame, slot], cells[frame, slot] + 2 * _NEAR_CELLS + 1):
                    field[cell] = max(field[cell], frames[frame, slot])
        for slot in range(slots):
            frames[frame, slot] = sounding[frame, slot] * field[cells[frame, slot] + _NEAR_CELLS]
