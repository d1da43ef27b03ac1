"""Short-time spectra centred on given samples."""

from functools import cache

import numpy as np

from resine.dsp.jit import kernel
from resine.dsp.simd.fft import FftPlan, fft_plan, rfft
from resine.dsp.simd.frames import cut_frames, lane_buffer, transpose
from resine.dsp.simd.lanes import LANES, load, padded, store

_SILENT_POWER = 1e-18


@cache
def centred_hann(window_s: float, sample_rate: int) -> np.ndarray:
    """A Hann window with an odd length, so that it has a middle sample."""
    half = round(window_s * sample_rate / 2)
    return (np.cos(np.pi / 2 * np.arange(1 - half, half) / half) ** 2).astype(np.float32)


def fft_size(length: int) -> int:
    """The smallest size of the form 2^n or 3 * 2^n that holds `length` samples."""
    power = 1 << max(length - 1, 3).bit_length()
    return power * 3 // 4 if power * 3 // 4 >= length else power


def short_time_spectra(
    samples: np.ndarray, centres: np.ndarray, window: np.ndarray, size: int
) -> np.ndarray:
    """Complex [frames, bins] spectra of mono samples, with phases read at each centre."""
    import scipy.fft  # slow to load, and not needed for pitch or harmonics

    frames = _zero_phase_frames(np.ascontiguousarray(samples), centres, window, size)
    return scipy.fft.rfft(frames, overwrite_x=True)


def power(spectra: np.ndarray) -> np.ndarray:
    return np.square(np.abs(spectra))


def log_amplitude_spectra(
    samples: np.ndarray, centres: np.ndarray, window: np.ndarray, size: int
) -> np.ndarray:
    """[frames, bins]: the natural log of the RMS over [channels, samples], eight frames at once."""
    bins = size // 2 + 1
    powers = np.empty((padded(len(centres)), padded(bins)), np.float32)
    _mean_powers(np.ascontiguousarray(samples, np.float32), centres, window, fft_plan(size), powers)
    logs: np.ndarray = np.log(powers[: len(centres), :bins])
    logs *= np.float32(0.5)
    return logs


@kernel
def _mean_powers(
    samples: np.ndarray, centres: np.ndarray, window: np.ndarray, plan: FftPlan, powers: np.ndarray
) -> None:
    size, share = plan.size, 1 / len(samples)
    rows = np.zeros((LANES, padded(len(window))), np.float32)
    frames, spectra, total = lane_buffer(size), lane_buffer(size + 2), lane_buffer(powers.shape[1])
    for start in range(0, len(centres), LANES):
        for k in range(len(total)):
            store(total, k, _SILENT_POWER)
        for channel in range(len(samples)):
            cut_frames(samples[channel], centres[start : start + LANES], window, rows, frames)
            rfft(frames, spectra, plan)
            for k in range(size // 2 + 1):
                real, imaginary = load(spectra, 2 * k), load(spectra, 2 * k + 1)
                store(total, k, load(total, k) + share * (real * real + imaginary * imaginary))
        transpose(total, powers[start:], len(total), LANES)


@kernel
def _zero_phase_frames(
    samples: np.ndarray, centres: np.ndarray, window: np.ndarray, size: int
) -> np.ndarray:
    half = len(window) // 2
    frames = np.zeros((len(centres), size), np.float32)
    for frame, centre in enumerate(centres):
        # The later half goes first and the earlier half wraps round to the end.
        for first, stop, shift in ((0, half + 1, 0), (-half, 0, size)):
            low, high = max(first, -centre), min(stop, len(samples) - centre)
            if high > low:
                source = samples[centre + low : centre + high]
                weights = window[half + low : half + high]
                target = frames[frame, shift + low : shift + high]
                for i in range(high - low):
                    target[i] = source[i] * weights[i]
    return frames
