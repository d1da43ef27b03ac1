"""Which moment of one sound answers to each moment of another."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from resine.dsp.interpolation import rows_at
from resine.dsp.jit import kernel

_LEAST_STEP_FRAMES, _MOST_STEPS = 2, 20_000
_REACH_STEPS = 400  # to either side of an even stretch
_ADVANCE_COSTS = np.array([0.25, 0.0, 0.25, 0.7])  # of 0, 1, 2 or 3 steps in one


def aligned_frames(features: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each row of [frames, features], a fractional row of `others`. Both ends meet."""
    step = max(_LEAST_STEP_FRAMES, len(features) / _MOST_STEPS)
    count = max(round(len(features) / step), 2)
    places = [np.linspace(0, len(each) - 1, count) for each in (features, others)]
    own, other = (
        rows_at(uniform_filter1d(each, max(round(len(each) / count), 1), axis=0), at)
        for each, at in zip((features, others), places, strict=True)
    )
    leads = _best_leads(
        own.astype(np.float64), other.astype(np.float64), _REACH_STEPS, _ADVANCE_COSTS
    )
    steps = np.arange(count) + gaussian_filter1d(leads, 1, mode="nearest")
    return np.interp(
        np.arange(len(features)), places[0], np.interp(steps, np.arange(count), places[1])
    )


@kernel
def _best_leads(own: np.ndarray, other: np.ndarray, reach: int, costs: np.ndarray) -> np.ndarray:
    """Dynamic time warping within a band: how many steps `other` is ahead at each of its own."""
    count, width = len(own), 2 * reach + 1
    advances = np.ones((count, width), np.int8)
    totals = np.full(width, 1e30)
    totals[reach] = 0.0
    for step in range(1, count):
        reached = np.full(width, 1e30)
        for cell in range(max(reach - step, 0), min(width, count - step + reach)):
            for advance in range(len(costs)):
                earlier = cell + 1 - advance
                if 0 <= earlier < width and totals[earlier] + costs[advance] < reached[cell]:
                    reached[cell], advances[step, cell] = totals[earlier] + costs[advance], advance
            for feature in range(own.shape[1]):
                reached[cell] += abs(own[step, feature] - other[step + cell - reach, feature])
        totals = reached
    leads, cell = np.zeros(count), reach
    for step in range(count - 1, 0, -1):
        leads[step] = cell - reach
        cell += 1 - advances[step, cell]
    return leads
