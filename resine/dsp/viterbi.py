"""The most likely path through pitch activations."""

import numpy as np

from resine.dsp.jit import kernel

_GLIDE_COST_PER_BIN = 0.12
_JUMP_COST = 5.0
_ACTIVATION_FLOOR = 1e-4


def viterbi_path(activations: np.ndarray) -> np.ndarray:
    """One bin per frame of [frames, bins]. Moving costs by distance, up to a fixed leap.

    Where nothing is active the path holds still.
    """
    floored = activations.astype(np.float32) + np.float32(_ACTIVATION_FLOOR)
    return _best_path(np.log(floored), _GLIDE_COST_PER_BIN, _JUMP_COST)


@kernel
def _best_path(scores: np.ndarray, glide_cost: float, jump_cost: float) -> np.ndarray:
    """Overwrites `scores` with each state's best total."""
    frames, bins = scores.shape
    glide, jump = np.float32(glide_cost), np.float32(jump_cost)
    reach, wider = np.empty(bins, np.float32), np.empty(bins, np.float32)
    for frame in range(1, frames):
        best = np.float32(-1e30)
        for i in range(bins):
            best = max(best, scores[frame - 1, i])
        for i in range(bins):
            reach[i] = max(scores[frame - 1, i] - best, -jump)
        # A cost linear in distance spreads by doubling steps, and each step vectorises.
        step = 1
        while step * glide < jump and step < bins:
            cost = np.float32(step * glide)
            for i in range(bins):
                wider[i] = reach[i]
            lower, upper = reach[: bins - step], reach[step:]
            wider_lower, wider_upper = wider[: bins - step], wider[step:]
            for i in range(bins - step):
                lower[i] = max(lower[i], wider_upper[i] - cost)
            for i in range(bins - step):
                upper[i] = max(upper[i], wider_lower[i] - cost)
            step *= 2
        for i in range(bins):
            scores[frame, i] += reach[i]
    path = np.zeros(frames, np.int64)
    for frame in range(frames - 1, -1, -1):
        best = np.float32(-1e30)
        for i in range(bins):
            total = scores[frame, i]
            if frame < frames - 1:
                total -= min(glide * np.float32(abs(i - path[frame + 1])), jump)
            if total > best:
                best, path[frame] = total, i
    return path
