"""Spectral peaks of one frame, and their grouping across window lengths."""

import numpy as np

from resine.dsp.jit import inlined, subroutine

SILENCE_LOG = -18.0  # natural log of amplitude: -156 dB
LOWEST_PEAK_HZ = 20.0

# Columns of a peak table.
HZ, LOG_AMPLITUDE, CURVATURE = range(3)


@subroutine
def find_peaks(log_spectrum: np.ndarray, bin_hz: float, window_s: float, limit: int) -> np.ndarray:
    """The `limit` strongest peaks as rows of (Hz, log amplitude, curvature), low to high.

    Curvature is about 1 for a steady sinusoid under a Hann window.
    """
    maxima = np.empty(len(log_spectrum), np.int32)
    count = 0
    for i in range(1, len(log_spectrum) - 1):
        maxima[count] = i  # Written without a branch, which noise would mispredict.
        count += (log_spectrum[i] > log_spectrum[i - 1]) & (log_spectrum[i] >= log_spectrum[i + 1])
    levels = np.empty(count, np.float32)
    for j in range(count):
        levels[j] = log_spectrum[maxima[j]]
    threshold = max(level_of_rank(levels, limit), SILENCE_LOG)

    lobes_per_bin = bin_hz * window_s
    peaks = np.empty((limit, 3), np.float32)
    found = 0
    for j in range(count):
        if levels[j] < threshold or found == limit:
            continue
        i = maxima[j]
        below, above = log_spectrum[i - 1], log_spectrum[i + 1]
        bend = max(2 * levels[j] - below - above, 1e-6)
        offset = 0.5 * (above - below) / bend
        hz = (i + offset) * bin_hz
        if hz < LOWEST_PEAK_HZ or _is_side_lobe(maxima, levels, j, lobes_per_bin):
            continue
        peaks[found, HZ] = hz
        # A neighbour in a null would make the parabola overshoot.
        peaks[found, LOG_AMPLITUDE] = levels[j] + min(0.25 * (above - below) * offset, 0.2)
        peaks[found, CURVATURE] = bend / (1.35 * lobes_per_bin**2)
        found += 1
    return peaks[:found]


@subroutine
def level_of_rank(levels: np.ndarray, rank: int) -> float:
    """A threshold that at most `rank` of the log amplitudes reach, and nearly that many."""
    low, high = np.float32(SILENCE_LOG), np.float32(-SILENCE_LOG)
    if len(levels) <= rank:
        return float(low)
    for _ in range(14):  # Counting vectorises, so bisection beats a partial sort.
        middle = (low + high) / np.float32(2)
        reached = 0
        for i in range(len(levels)):
            reached += levels[i] >= middle
        if reached > rank:
            low = middle
        else:
            high = middle
    return float(high)


@inlined
def _is_side_lobe(maxima: np.ndarray, levels: np.ndarray, j: int, lobes_per_bin: float) -> bool:
    for other in range(max(j - 4, 0), min(j + 5, len(levels))):
        excess = levels[other] - levels[j]
        if excess > 3.0:
            distance = max(abs(maxima[other] - maxima[j]) * lobes_per_bin - 0.5, 2.0)
            # A Hann window's side lobes fall as 1 / (pi d (d^2 - 1)) at d bins.
            if np.exp(excess) > 0.7 * np.pi * distance * (distance**2 - 1):
                return True
    return False


@subroutine
def join_peaks(
    groups: np.ndarray, peaks: np.ndarray, window: int, tolerance_hz: float
) -> np.ndarray:
    """Add one window's peaks to `groups`, a [groups, windows + 1, 3] table sorted by frequency.

    A peak joins the strongest group within the tolerance, or starts its own, so each peak is in
    exactly one group. A group's last row is a copy of its founder, with its loudest level.
    """
    joined = np.zeros((len(groups) + len(peaks), groups.shape[1], 3), np.float32)
    copied = count = 0
    for peak in range(len(peaks)):
        hz = peaks[peak, HZ]
        while copied < len(groups) and groups[copied, -1, HZ] <= hz + tolerance_hz:
            for row in range(groups.shape[1]):
                for column in range(3):
                    joined[count, row, column] = groups[copied, row, column]
            copied += 1
            count += 1
        best = -1
        other = count - 1
        while other >= 0 and joined[other, -1, HZ] >= hz - tolerance_hz:
            if joined[other, window, HZ] == 0 and (
                best < 0 or joined[other, -1, LOG_AMPLITUDE] > joined[best, -1, LOG_AMPLITUDE]
            ):
                best = other
            other -= 1
        if best < 0:
            best = count
            count += 1
            joined[best, -1, HZ] = hz
            joined[best, -1, LOG_AMPLITUDE] = SILENCE_LOG
        for column in range(3):
            joined[best, window, column] = peaks[peak, column]
        joined[best, -1, LOG_AMPLITUDE] = max(
            joined[best, -1, LOG_AMPLITUDE], peaks[peak, LOG_AMPLITUDE]
        )
    for rest in range(copied, len(groups)):
        for row in range(groups.shape[1]):
            for column in range(3):
                joined[count, row, column] = groups[rest, row, column]
        count += 1
    return joined[:count]
