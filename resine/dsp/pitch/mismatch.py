"""Two-way mismatch at every pitch bin: the fast twin of `resine.losses.two_way_mismatch`."""

import numpy as np

from resine.core.decoding import bin_cents, cents_to_hz
from resine.dsp.jit import kernel

CHECKED_HARMONICS = 10
TOOTH_WIDTH = 0.2  # in harmonic numbers
AUDIBLE_SHARE = 0.01

_TOOTH_STEPS = 1024  # per harmonic number
_TOOTH = np.exp(-0.5 * np.square(np.arange(_TOOTH_STEPS + 1) / _TOOTH_STEPS / TOOTH_WIDTH))


def mismatch_table(
    frequencies_hz: np.ndarray, amplitudes: np.ndarray, bin_count: int
) -> np.ndarray:
    """[..., partials] sinusoids to [..., bins], from 0 for a perfect fit to 2."""
    shares = amplitudes / np.maximum(amplitudes.sum(axis=-1, keepdims=True), 1e-12)
    hz, shares = (
        np.ascontiguousarray(x, np.float32).reshape(-1, x.shape[-1])
        for x in (frequencies_hz, shares)
    )
    table = _tabulate(hz, shares, cents_to_hz(bin_cents(bin_count)), _TOOTH)
    return table.reshape(*amplitudes.shape[:-1], bin_count)


@kernel
def _tabulate(
    frequencies_hz: np.ndarray, shares: np.ndarray, candidates_hz: np.ndarray, tooth: np.ndarray
) -> np.ndarray:
    table = np.empty((len(shares), len(candidates_hz)), np.float32)
    top = CHECKED_HARMONICS + 1  # Every higher harmonic is counted here.
    found, nearest = np.empty(top + 2), np.empty(top + 2)
    for frame in range(len(shares)):
        hz = frequencies_hz[frame]
        sounding = np.flatnonzero((shares[frame] > 0) & (hz >= 0) & (hz < 1e6))
        for column in range(len(candidates_hz)):
            found.fill(0)
            nearest.fill(0)
            stray, period_s = 0.0, 1 / candidates_hz[column]
            for partial in sounding:
                share, ratio = shares[frame, partial], hz[partial] * period_s
                below = int(ratio)
                step = int((ratio - below) * _TOOTH_STEPS + 0.5)
                lower, upper = tooth[step] * (below > 0), tooth[_TOOTH_STEPS - step]
                stray += share * (1 - max(lower, upper))
                found[min(below, top)] += share * lower
                found[min(below, top) + 1] += share * upper
                nearest[min(int(ratio + 0.5), top)] += share
            reached, expected, missed = nearest[top], 0.0, 0.0
            for number in range(CHECKED_HARMONICS, 0, -1):
                reached += nearest[number]
                weight = reached / ((reached + 10 * AUDIBLE_SHARE) * np.sqrt(number))
                expected += weight
                missed += weight * AUDIBLE_SHARE / (found[number] + AUDIBLE_SHARE)
            table[frame, column] = stray + missed / max(expected, 1e-12)
    return table
