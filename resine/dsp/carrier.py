"""The running phase of a fundamental, which measuring and rendering share."""

import numpy as np

from resine.core.grid import TimeGrid


def carrier_cycles(f0_hz: np.ndarray, grid: TimeGrid) -> tuple[np.ndarray, np.ndarray]:
    """Cycles completed at each sample and at each frame's centre; float64, so nothing drifts.

    f0 moves linearly between frames, and the count includes the current sample, as in ddsp.
    The per-sample array runs on to the last frame, past the end of the grid's samples.
    """
    centres = grid.centres()
    indices = np.arange(int(centres[-1]) + 2, dtype=np.float64)
    at_samples = np.cumsum(np.interp(indices, centres, f0_hz.astype(np.float64) / grid.sample_rate))
    below = np.maximum(centres, 0).astype(np.int64)
    slopes = at_samples[below + 1] - at_samples[below]
    return at_samples, at_samples[below] + (centres - below) * slopes
