"""Short-time spectra centred on given samples."""

from functools import cache

import numpy as np

from resine.dsp.jit import kernel, subroutine
from resine.dsp.simd.fft import FftPlan, fft_plan, irfft, rfft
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
    parts = np.empty((padded(len(centres)), size + LANES), np.float32)
    source, turns = np.ascontiguousarray(samples, np.float32), _centring(len(window), size)
    _spectra(source, centres, window, turns, fft_plan(size), parts)
    return parts.view(np.complex64)[: len(centres), : size // 2 + 1]


def add_spectra(
    spectra: np.ndarray, centres: np.ndarray, window: np.ndarray, samples: np.ndarray
) -> None:
    """The way back from `short_time_spectra`: add each frame to `samples`, under the window."""
    size = 2 * (spectra.shape[1] - 1)
    parts = np.zeros((padded(len(centres)), size + LANES), np.float32)
    parts.view(np.complex64)[: len(centres), : size // 2 + 1] = spectra
    # A real sound has no phase at 0 Hz or at half the rate. Each would leak to the other end.
    parts[:, 1] = parts[:, size + 1] = 0
    _add_frames(
        parts, centres, window / size, _centring(len(window), size), fft_plan(size), samples
    )


@cache
def _centring(length: int, size: int) -> np.ndarray:
    """Turns that move time 0 from a window's first sample to its middle."""
    return np.exp(2j * np.pi * np.arange(size // 2 + 1) * (length // 2) / size).astype(np.complex64)


def power(spectra: np.ndarray) -> np.ndarray:
    return np.square(spectra.real) + np.square(spectra.imag)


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
def _spectra(
    samples: np.ndarray,
    centres: np.ndarray,
    window: np.ndarray,
    turns: np.ndarray,
    plan: FftPlan,
    parts: np.ndarray,
) -> None:
    rows = np.zeros((LANES, padded(len(window))), np.float32)
    frames, spectra = lane_buffer(plan.size), lane_buffer(plan.size + LANES)
    for start in range(0, len(centres), LANES):
        cut_frames(samples, centres[start : start + LANES], window, rows, frames)
        rfft(frames, spectra, plan)
        _turn(spectra, turns, 1.0)
        transpose(spectra, parts[start:], plan.size + 2, LANES)


@kernel
def _add_frames(
    parts: np.ndarray,
    centres: np.ndarray,
    window: np.ndarray,
    turns: np.ndarray,
    plan: FftPlan,
    samples: np.ndarray,
) -> None:
    rows = np.zeros((LANES, plan.size), np.float32)
    frames, spectra = lane_buffer(plan.size), lane_buffer(plan.size + LANES)
    for start in range(0, len(centres), LANES):
        transpose(parts[start:], spectra, LANES, plan.size + 2)
        _turn(spectra, turns, -1.0)
        irfft(spectra, frames, plan)
        transpose(frames, rows, plan.size, LANES)
        for lane, centre in enumerate(centres[start : start + LANES]):
            first = centre - len(window) // 2
            low, high = max(-first, 0), min(len(window), len(samples) - first)
            if high > low:
                source, weights = rows[lane, low:high], window[low:high]
                target = samples[first + low : first + high]
                for i in range(high - low):
                    target[i] += source[i] * weights[i]


@subroutine
def _turn(spectra: np.ndarray, turns: np.ndarray, way: float) -> None:
    for k in range(len(turns)):
        cos, sin = turns[k].real, way * turns[k].imag
        real, imaginary = load(spectra, 2 * k), load(spectra, 2 * k + 1)
        store(spectra, 2 * k, real * cos - imaginary * sin)
        store(spectra, 2 * k + 1, real * sin + imaginary * cos)
