"""The running phase of a fundamental, which measuring and rendering share."""

import numpy as np

from resine.core.grid import TimeGrid


def frame_cycles(f0_hz: np.ndarray, grid: TimeGrid) -> np.ndarray:
    """Cycles completed at each frame's centre; float64, so nothing drifts.

    f0 moves linearly between frames, and the count includes the current sample, as in ddsp.
    """
    steps, slopes = carrier_steps(f0_hz, grid)
    centres = grid.centres()
    firsts = np.ceil(centres)
    first_steps = steps + slopes * (firsts - centres)
    counts = np.diff(firsts)
    cycles = (1 + centres - firsts) * first_steps
    cycles[1:] += np.cumsum(counts * (first_steps[:-1] + slopes[:-1] * (counts - 1) / 2))
    return cycles


def carrier_steps(f0_hz: np.ndarray, grid: TimeGrid) -> tuple[np.ndarray, np.ndarray]:
    """Cycles per sample at each frame, and how much that grows per sample until the next.

    `t` samples from a frame, the carrier has moved by `t * (step + slope * (t + 1) / 2)` cycles.
    """
    if len(f0_hz) != grid.frame_count:
        raise ValueError(f"the grid has {grid.frame_count} frames, but f0 has {len(f0_hz)}")
    steps = f0_hz.astype(np.float64) / grid.sample_rate
    slopes = np.zeros_like(steps)
    slopes[:-1] = (steps[1:] - steps[:-1]) / grid.hop_samples
    return steps, slopes
