"""How long tracked sinusoids last, which tells tones from noise."""

import numpy as np

from resine.core.analysis import Sinusoids
from resine.dsp.jit import kernel

_CELL_HZ, _CELL_COUNT = 4.0, 6000
_SAME_CELLS, _NEAR_CELLS = 1, 8


def lifetimes(voice: Sinusoids) -> np.ndarray:
    """[frames, slots]: for how many frames each partial, or a close neighbour, sounds.

    Two partials that beat are found as one that lasts, and a second for a moment in each beat. A
    partial that is found twice in one frame may go on in the other slot.
    """
    sounding = np.asarray(voice.amplitudes.any(axis=0))
    cells = np.clip(voice.frequencies_hz / _CELL_HZ, _NEAR_CELLS, _CELL_COUNT).astype(np.int32)
    ages, left, longest = np.zeros((3, *cells.shape), np.float32)
    _count(sounding, cells, ages, 1)
    _count(sounding, cells, left, -1)
    _spread(sounding, cells, ages + left - sounding, longest)
    return longest


@kernel
def _count(sounding: np.ndarray, cells: np.ndarray, ages: np.ndarray, way: int) -> None:
    count, slots = sounding.shape
    # For this frame and the last: when each cell's oldest partial began, and when it was seen.
    began = np.zeros((2, _CELL_COUNT + _NEAR_CELLS + 1), np.int32)
    seen = np.zeros_like(began)
    for step in range(1, count + 1):
        frame, now, last = step - 1 if way > 0 else count - step, step % 2, 1 - step % 2
        for slot in range(slots):
            if sounding[frame, slot]:
                cell, age = cells[frame, slot], 1 + (ages[frame - way, slot] if step > 1 else 0)
                for near in range(cell - _SAME_CELLS, cell + _SAME_CELLS + 1):
                    if step > 1 and seen[last, near] == step - 1:
                        age = max(age, step - began[last, near])
                if seen[now, cell] != step or step - age < began[now, cell]:
                    seen[now, cell], began[now, cell] = step, step - age
                ages[frame, slot] = age


@kernel
def _spread(sounding: np.ndarray, cells: np.ndarray, own: np.ndarray, longest: np.ndarray) -> None:
    field = np.zeros(_CELL_COUNT + _NEAR_CELLS + 1, np.float32)
    for frame in range(len(sounding)):
        for cell in range(len(field)):
            field[cell] = 0
        for slot in range(sounding.shape[1]):
            if sounding[frame, slot]:
                middle = cells[frame, slot]
                for cell in range(middle - _NEAR_CELLS, middle + _NEAR_CELLS + 1):
                    field[cell] = max(field[cell], own[frame, slot])
        for slot in range(sounding.shape[1]):
            longest[frame, slot] = sounding[frame, slot] * field[cells[frame, slot]]
