"""The most likely path through the pitch network's logits."""

import numpy as np

from resine.dsp.jit import kernel

_BINS_PER_STATE = 3
_GLIDE_COST_PER_STATE = 0.5
_JUMP_COST = 24.0
_LOWEST_SCORE = -20.0  # No single frame rules a pitch out.


def viterbi_path(below_best: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """One bin per frame, from [frames, bins] logits less each frame's best.

    Moving costs by distance, up to a fixed leap. A frame counts by its weight, so the path
    holds still where nothing is voiced. It runs through groups of three bins, and then takes the
    best bin in or beside its group.
    """
    scores = _group(below_best) * weights[:, None].astype(np.float32)
    return _best_bins(below_best, best_states(scores, _GLIDE_COST_PER_STATE, _JUMP_COST))


@kernel
def _group(scores: np.ndarray) -> np.ndarray:
    whole = scores.shape[1] // _BINS_PER_STATE
    grouped = np.full(
        (len(scores), -(-scores.shape[1] // _BINS_PER_STATE)), _LOWEST_SCORE, np.float32
    )
    for frame in range(len(scores)):
        row, best = scores[frame], grouped[frame]
        for i in range(whole):
            best[i] = max(best[i], row[3 * i], row[3 * i + 1], row[3 * i + 2])
        for i in range(_BINS_PER_STATE * whole, len(row)):
            best[whole] = max(best[whole], row[i])
    return grouped


@kernel
def _best_bins(scores: np.ndarray, states: np.ndarray) -> np.ndarray:
    path = np.minimum(_BINS_PER_STATE * states + _BINS_PER_STATE // 2, scores.shape[1] - 1)
    for frame, middle in enumerate(path.copy()):
        best = _LOWEST_SCORE
        for i in range(
            max(middle - _BINS_PER_STATE, 0), min(middle + _BINS_PER_STATE + 1, scores.shape[1])
        ):
            if scores[frame, i] > best:
                best, path[frame] = scores[frame, i], i
    return path


@kernel
def best_states(scores: np.ndarray, glide_cost: float, jump_cost: float) -> np.ndarray:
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
