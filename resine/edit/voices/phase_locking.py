"""How far an edit turns the phases of tracked sinusoids.

Two partials a few hertz apart are found now as one that beats, now as two. Such neighbours have to
turn together and evenly, or each change between the two would click.
"""

import numpy as np

from resine.core.analysis import Sinusoids
from resine.dsp.jit import kernel
from resine.dsp.phasors import to_phasors, to_polar
from resine.dsp.sinusoids.tracks import RADIANS_PER_FRAME_PER_HZ

_SMOOTHING_FRAMES = 4
_CELLS_PER_NEPER = 250.0
_LOCKING_CELLS = 4  # to either side: 28 cents
_CELL_COUNT = 4096


def advances_rad(voice: Sinusoids) -> tuple[np.ndarray, np.ndarray]:
    """[frames - 1, slots] turns to the next frame: as measured, and without the jumps of a beat."""
    assert voice.phases_rad is not None
    measured, even = np.zeros((2, *voice.frequencies_hz[1:].shape), np.float32)
    given = (voice.frequencies_hz, voice.amplitudes, voice.phases_rad)
    hz, amplitudes, phases = (np.require(x, np.float32, ["C", "W"]) for x in given)
    _advances(hz, amplitudes, phases, measured, even)
    return measured, even


def locked_turns_rad(
    hz: np.ndarray, levels: np.ndarray, first_rad: np.ndarray, steps_rad: np.ndarray
) -> np.ndarray:
    """[frames, slots] sums of the steps. A new partial starts as its neighbours are, or at 0."""
    cells = _CELLS_PER_NEPER * np.log(np.maximum(hz, np.float32(2)))
    turns = to_phasors(np.ones_like(levels), np.vstack([first_rad, steps_rad]))
    _lock(np.minimum(cells, _CELL_COUNT - 2 * _LOCKING_CELLS), levels, turns)
    return to_polar(turns)[1]


@kernel
def _advances(
    hz: np.ndarray,
    amplitudes: np.ndarray,
    phases: np.ndarray,
    measured: np.ndarray,
    even: np.ndarray,
) -> None:
    steps, slots = measured.shape
    weights = np.zeros((steps, slots), np.float32)
    for step in range(steps):
        for slot in range(slots):
            expected = RADIANS_PER_FRAME_PER_HZ * (hz[step, slot] + hz[step + 1, slot]) / 2
            loudest, turn = -1.0, 0.0
            for channel in range(len(amplitudes)):
                before, after = amplitudes[channel, step, slot], amplitudes[channel, step + 1, slot]
                if before + after > loudest:
                    loudest, weights[step, slot] = before + after, before * after
                    turn = phases[channel, step + 1, slot] - phases[channel, step, slot] - expected
            measured[step, slot] = expected + turn - 2 * np.pi * np.rint(turn / (2 * np.pi))
    for step in range(steps):
        for slot in range(slots):
            total = weight = 0.0
            for way in (-1, 1):
                for lag in range(way > 0, 2 * _SMOOTHING_FRAMES):
                    other = step + way * lag
                    if (
                        not 0 <= other < steps
                        or weights[other, slot] == 0
                        or not weights[step, slot]
                    ):
                        break
                    share = float(weights[other, slot]) ** 2 * (2 * _SMOOTHING_FRAMES - lag)
                    total, weight = total + share * measured[other, slot], weight + share
            even[step, slot] = total / weight if weight else measured[step, slot]


@kernel
def _lock(cells: np.ndarray, levels: np.ndarray, turns: np.ndarray) -> None:
    """Each partial adds its turn to a field over log frequency, and takes the field's angle."""
    field = np.zeros(_CELL_COUNT, np.complex64)
    for frame in range(1, len(turns)):
        field[:] = 0
        for slot in range(turns.shape[1]):
            if levels[frame - 1, slot] > 0:
                turn = levels[frame - 1, slot] * turns[frame - 1, slot] * turns[frame, slot]
                place = cells[frame, slot]
                for cell in range(int(place) - _LOCKING_CELLS + 1, int(place) + _LOCKING_CELLS + 1):
                    field[cell] += turn * np.float32(_LOCKING_CELLS - abs(cell - place))
        for slot in range(turns.shape[1]):
            turn = complex(field[int(cells[frame, slot] + 0.5)])
            size = np.sqrt(turn.real**2 + turn.imag**2)
            turns[frame, slot] = turn * (1 / size) if size > 0 else 1
