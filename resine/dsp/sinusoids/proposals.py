"""Candidate sinusoids for the sinusoidal encoder: spectral peaks at three window lengths.

Peaks of different windows that show the same partial share one slot, so no partial is proposed
twice. Features are relative levels and shapes, so one network serves every level and rate.
"""

from typing import NamedTuple

import numpy as np

from resine.core.grid import FRAME_RATE_HZ, TimeGrid
from resine.dsp.jit import inlined, kernel, subroutine
from resine.dsp.sinusoids.peaks import (
    CURVATURE,
    HZ,
    LOG_AMPLITUDE,
    find_peaks,
    join_peaks,
    level_of_rank,
)
from resine.dsp.spectra import (
    centred_hann,
    fft_size,
    log_amplitude_spectra,
    short_time_spectra,
)

WINDOWS_S = (0.128, 0.052, 0.024)
WINDOW_COUNT = len(WINDOWS_S)
FEATURES_PER_WINDOW = 7
FEATURE_COUNT = WINDOW_COUNT * FEATURES_PER_WINDOW + 6
LONG_PROMINENCE_FEATURE = 4
PROMINENCE_FEATURE = FEATURES_PER_WINDOW + LONG_PROMINENCE_FEATURE  # of the middle window
LOG_SCALE = 0.5  # brings natural-log differences near the range -1..1

_SHARE_OF_SLOTS = (0.75, 0.65, 0.4)
_LAGS = (8, 4, 4)  # frames to the earlier and later spectrum that each window is compared with
_FLOOR_LOBES = 12
_BLOCK_FRAMES = 256  # keeps the spectra in cache


class Proposals(NamedTuple):
    """Arrays that start with [frames, slots]. A window without a peak has amplitude 0."""

    features: np.ndarray  # [frames, slots, FEATURE_COUNT]
    peak_hz: np.ndarray  # [frames, slots, windows]
    peak_amplitudes: np.ndarray  # [frames, slots, windows]; RMS over the channels
    phasors: np.ndarray  # complex [channels, frames, slots, windows]; no channels unless asked for


class Heard(NamedTuple):
    """What the sinusoidal encoder makes of the proposals: [frames, slots] arrays."""

    hz: np.ndarray
    amplitudes: np.ndarray
    presence: np.ndarray


def propose_sinusoids(
    samples: np.ndarray, grid: TimeGrid, slots: int, *, step: int = 1, phasors: bool = False
) -> Proposals:
    """Propose up to `slots` sinusoids for every `step`th frame of [channels, samples].

    Channels are summed as power, so opposite phases do not cancel.
    """
    centres = grid.centres()[::step]
    shape = (len(centres), slots, WINDOW_COUNT)
    result = Proposals(
        np.zeros((*shape[:2], FEATURE_COUNT), np.float32),
        np.zeros(shape, np.float32),
        np.zeros(shape, np.float32),
        np.zeros((len(samples) if phasors else 0, *shape), np.complex64),
    )
    framings = [peak_framing(window_s, grid.sample_rate) for window_s in WINDOWS_S]
    bin_hz = grid.sample_rate / np.array([size for _, size in framings])
    lags = np.array(_LAGS) // step
    margin = int(lags.max())
    for start in range(0, len(centres), _BLOCK_FRAMES):
        block = slice(start, min(start + _BLOCK_FRAMES, len(centres)))
        frames = np.arange(block.start - margin, block.stop + margin)
        exact = centres[0] + frames * step * grid.sample_rate / FRAME_RATE_HZ
        nearest = np.floor(exact + 0.5 + 1e-6).astype(np.int64)
        logs = tuple(log_amplitude_spectra(samples, nearest, *framing) for framing in framings)
        _describe_block(logs, bin_hz, lags, *(array[block] for array in result[:3]))
        if phasors:
            late_s = (exact - nearest)[margin:-margin] / grid.sample_rate
            own = nearest[margin:-margin]
            for index, framing in enumerate(framings):
                for row, found in zip(samples, result.phasors[:, block], strict=True):
                    spectra = short_time_spectra(row, own, *framing)
                    _read_peaks(spectra, result.peak_hz[block], index, bin_hz[index], found)
            peak_hz, amplitudes = result.peak_hz[block], result.peak_amplitudes[block]
            _share_peaks(peak_hz, amplitudes, late_s, result.phasors, start)
    return result


def short_peaks(
    samples: np.ndarray, centres: np.ndarray, sample_rate: int, slots: int
) -> np.ndarray:
    """[2, centres, peaks]: Hz and amplitude of the peaks that the short window would propose."""
    window, size = peak_framing(WINDOWS_S[-1], sample_rate)
    logs = log_amplitude_spectra(samples, centres, window, size)
    return _tabulate_peaks(logs, sample_rate / size, int(slots * _SHARE_OF_SLOTS[-1]))


def peak_framing(window_s: float, sample_rate: int) -> tuple[np.ndarray, int]:
    """A window under which a sinusoid peaks at its amplitude, and its FFT size."""
    window = centred_hann(window_s, sample_rate)
    return window * (2 / window.sum()), fft_size(max(len(window), 16))


@kernel
def _tabulate_peaks(log_spectra: np.ndarray, bin_hz: float, limit: int) -> np.ndarray:
    table = np.zeros((2, len(log_spectra), limit), np.float32)
    for frame in range(len(log_spectra)):
        for slot, peak in enumerate(find_peaks(log_spectra[frame], bin_hz, WINDOWS_S[-1], limit)):
            table[0, frame, slot], table[1, frame, slot] = peak[HZ], np.exp(peak[LOG_AMPLITUDE])
    return table


@kernel
def _read_peaks(
    spectra: np.ndarray, peak_hz: np.ndarray, window: int, bin_hz: float, phasors: np.ndarray
) -> None:
    for frame in range(len(peak_hz)):
        for slot in range(peak_hz.shape[1]):
            position = peak_hz[frame, slot, window] / bin_hz
            below = min(int(position), spectra.shape[1] - 2)
            lower, upper = spectra[frame, below], spectra[frame, below + 1]
            phasors[frame, slot, window] = lower + (upper - lower) * (position - below)


@kernel
def _share_peaks(
    hz: np.ndarray, amplitudes: np.ndarray, late_s: np.ndarray, phasors: np.ndarray, start: int
) -> None:
    """Make them each channel's share of the peaks, with the phase at the frame's exact centre."""
    for frame in range(len(hz)):
        for slot in range(hz.shape[1]):
            for window in range(WINDOW_COUNT):
                at, turn = (start + frame, slot, window), 0j
                if amplitudes[frame, slot, window] > 0:
                    total = 1e-30
                    for channel in range(len(phasors)):
                        total += phasors[channel][at].real ** 2 + phasors[channel][at].imag ** 2
                    late_rad = 2 * np.pi * hz[frame, slot, window] * late_s[frame]
                    turn = complex(np.cos(late_rad), np.sin(late_rad)) if late_rad else 1 + 0j
                    turn *= amplitudes[frame, slot, window] * np.sqrt(len(phasors) / total)
                for channel in range(len(phasors)):
                    phasors[channel][at] *= turn


@kernel
def _describe_block(
    logs: tuple[np.ndarray, ...],
    bin_hz: np.ndarray,
    lags: np.ndarray,
    features: np.ndarray,
    peak_hz: np.ndarray,
    peak_amplitudes: np.ndarray,
) -> None:
    slots = features.shape[1]
    margin = (len(logs[0]) - len(features)) // 2
    for frame in range(len(features)):
        groups = np.zeros((0, WINDOW_COUNT + 1, 3), np.float32)
        for window in range(WINDOW_COUNT):
            limit = int(slots * _SHARE_OF_SLOTS[window])
            spectrum = logs[window][frame + margin]
            peaks = find_peaks(spectrum, bin_hz[window], WINDOWS_S[window], limit)
            groups = join_peaks(groups, peaks, window, 1 / WINDOWS_S[window])
        kept = _strongest(groups, slots)
        _describe_neighbours(groups, kept, features[frame])
        for window in range(WINDOW_COUNT):
            _describe_window(
                logs[window],
                frame + margin,
                lags[window],
                bin_hz[window],
                groups,
                kept,
                window,
                features[frame],
            )
            for slot, group in enumerate(kept):
                hz = groups[group, window, HZ]
                peak_hz[frame, slot, window] = hz if hz > 0 else groups[group, -1, HZ]
                if hz > 0:
                    level = groups[group, window, LOG_AMPLITUDE]
                    peak_amplitudes[frame, slot, window] = np.exp(level)


@subroutine
def _strongest(groups: np.ndarray, slots: int) -> np.ndarray:
    levels = np.empty(len(groups), np.float32)
    for group in range(len(groups)):
        levels[group] = groups[group, -1, LOG_AMPLITUDE]
    threshold = level_of_rank(levels, slots)
    kept = np.empty(len(groups), np.int64)
    count = 0
    for group in range(len(groups)):
        kept[count] = group
        count += levels[group] >= threshold
    return kept[: min(count, slots)]


@subroutine
def _describe_neighbours(groups: np.ndarray, kept: np.ndarray, features: np.ndarray) -> None:
    """Level in the frame, frequency, and the gap and level to the next slot on each side."""
    first = WINDOW_COUNT * FEATURES_PER_WINDOW
    loudest = -np.inf
    for group in kept:
        loudest = max(loudest, groups[group, -1, LOG_AMPLITUDE])
    for slot, group in enumerate(kept):
        hz, level = groups[group, -1, HZ], groups[group, -1, LOG_AMPLITUDE]
        features[slot, first] = 1 + 0.25 * max(level - loudest, -10.0)
        features[slot, first + 1] = (hz - 1000) / (hz + 1000)
        for side in range(2):
            other = slot + 2 * side - 1
            if 0 <= other < len(kept):
                gap_hz = abs(groups[kept[other], -1, HZ] - hz)
                features[slot, first + 2 + side] = 80 / (gap_hz + 40)
                excess = groups[kept[other], -1, LOG_AMPLITUDE] - level
                features[slot, first + 4 + side] = _squash(excess)


@subroutine
def _describe_window(
    log_spectra: np.ndarray,
    frame: int,
    lag: int,
    bin_hz: float,
    groups: np.ndarray,
    kept: np.ndarray,
    window: int,
    features: np.ndarray,
) -> None:
    """What one window shows at each slot's frequency, whether or not it has a peak there."""
    spectrum = log_spectra[frame]
    reach = int(_FLOOR_LOBES / (WINDOWS_S[window] * bin_hz))
    running = np.zeros(len(spectrum) + 1, np.float32)
    for i in range(len(spectrum)):
        running[i + 1] = running[i] + (spectrum[i] - spectrum[0])
    first = window * FEATURES_PER_WINDOW
    for slot, group in enumerate(kept):
        hz, founder_hz = groups[group, window, HZ], groups[group, -1, HZ]
        i = min(int((hz if hz > 0 else founder_hz) / bin_hz + 0.5), len(spectrum) - 1)
        level = spectrum[i]
        if hz > 0:
            level = groups[group, window, LOG_AMPLITUDE]
            features[slot, first] = 1
            features[slot, first + 1] = 2 * abs(hz - founder_hz) * WINDOWS_S[window]
            features[slot, first + 2] = min(groups[group, window, CURVATURE], 3.0) - 1
        low, high = max(i - reach, 0), min(i + reach + 1, len(spectrum))
        floor = spectrum[0] + (running[high] - running[low]) / (high - low)
        features[slot, first + 3] = _squash(3 * (level - groups[group, -1, LOG_AMPLITUDE]))
        features[slot, first + 4] = _squash(level - floor)
        features[slot, first + 5] = _squash(2 * (log_spectra[frame - lag, i] - spectrum[i]))
        features[slot, first + 6] = _squash(2 * (log_spectra[frame + lag, i] - spectrum[i]))


@inlined
def _squash(log_ratio: float) -> float:
    return min(max(LOG_SCALE * log_ratio, -3.0), 3.0)
