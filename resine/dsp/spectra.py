"""Short-time spectra centred on given samples."""

from functools import cache

import numpy as np
import scipy.fft

from resine.dsp.jit import kernel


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
    frames = _zero_phase_frames(np.ascontiguousarray(samples), centres, window, size)
    return scipy.fft.rfft(frames, overwrite_x=True)


def power(spectra: np.ndarray) -> np.ndarray:
    return np.square(np.abs(spectra))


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
