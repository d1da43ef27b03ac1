"""The pitch that the refiner is taught to report."""

import numpy as np

from resine.core.grid import FRAMES_PER_PITCH_FRAME, TimeGrid
from resine.dsp.pitch.periodicity import best_periods
from resine.dsp.pitch.salience import PITCH_HOP, PITCH_SAMPLE_RATE, at_pitch_rate
from resine.training.data.example import Example

_HIGHEST_HZ = 1000.0  # Above this a period is too few samples to be read exactly.
_READING_ERROR_CENTS = 12.0


def refiner_target_hz(example: Example, grid: TimeGrid) -> np.ndarray:
    """Every 10 ms. Speech goes cycle by cycle; a note has the period that holds over 64 ms.

    These are the conventions of labelled speech and of labelled music. They part where a note
    scoops, swells or gives way to the next.
    """
    f0_hz = example.f0_hz[::FRAMES_PER_PITCH_FRAME]
    if example.spoken:
        return f0_hz
    narrow = at_pitch_rate(example.alone[None].astype(np.float32), grid.sample_rate)
    steady_hz, correlation = best_periods(narrow, f0_hz, PITCH_HOP, PITCH_SAMPLE_RATE)[:, 0].T
    cents = 1200 * np.log2(steady_hz / f0_hz) * (correlation > 0.3) * (f0_hz < _HIGHEST_HZ)
    return f0_hz * 2 ** (cents**3 / (cents**2 + _READING_ERROR_CENTS**2) / 1200)
