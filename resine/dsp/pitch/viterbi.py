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
    frames, bins = below_best.shape
    grouped = np.full((frames, -(-bins // _BINS_PER_STATE)), _LOWEST_SCORE, np.float32)
    for offset in range(_BINS_PER_STATE):
        member = below_best[:, offset::_BINS_PER_STATE]
        np.maximum(grouped[:, : member.shape[1]], member, out=grouped[:, : member.shape[1]])
    grouped *= weights[:, None].astype(np.float32)
    states = best_states(grouped, _GLIDE_COST_PER_STATE, _JUMP_COST)
    middles = np.minimum(_BINS_PER_STATE * states + _BINS_PER_STATE // 2, bins - 1)
    near = np.clip(middles[:, None] + np.arange(-_BINS_PER_STATE, _BINS_PER_STATE + 1), 0, bins - 1)
    scores = np.take_along_axis(below_best, near, axis=1)
    best = near[np.arange(frames), scores.argmax(axis=1)]
    return np.where(scores.max(axis=1) > _LOWEST_SCORE, best, middles)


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
