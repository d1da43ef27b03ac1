"""Where a stem lies in its mix, and how loud it is there."""

from typing import NamedTuple

import numpy as np
import scipy.fft

_WINDOW_S = 0.05
_STEPS_PER_SAMPLE = 64
_WHITENING = 0.7  # Without it, any held note of the same pitch would match.
_GAIN_ROUNDS = 12


class StemFit(NamedTuple):
    delay_samples: float
    gains: np.ndarray  # one for each channel of the mix
    agreement: float  # of the phases where the stem is loud: 0 by chance, and 1 without a backing


def rough_delay(mix: np.ndarray, stem: np.ndarray) -> int:
    """How many samples later one channel of a stem sounds in the mix; it may be negative."""
    size = scipy.fft.next_fast_len(len(mix) + len(stem), real=True)
    cross = scipy.fft.rfft(mix, size)
    cross *= scipy.fft.rfft(stem, size).conj()
    cross /= np.abs(cross) ** _WHITENING + 1e-20
    lag = int(np.abs(scipy.fft.irfft(cross, size)).argmax())
    return lag if lag < len(mix) else lag - size


def fit_stem(mix: np.ndarray, stem: np.ndarray, sample_rate: int, reach_samples: int) -> StemFit:
    """From [channels, samples] of each that are aligned to within `reach_samples`."""
    size = scipy.fft.next_fast_len(round(_WINDOW_S * sample_rate), real=True)
    mixed, alone = (_spectra(samples, size) for samples in (mix, stem))
    radians = 2 * np.pi * scipy.fft.rfftfreq(size)  # in a sample, for each bin

    # Each bin counts by how much of it is the stem's, so a loud backing does not blur the peak.
    level = np.linalg.norm(mixed) / (np.linalg.norm(alone) + 1e-20)
    weights = 1 / (np.abs(mixed) ** 2 + np.abs(level * alone) ** 2 + 1e-20)
    cross = (weights * mixed * alone.conj()).sum(axis=1)
    steps = np.arange(-reach_samples * _STEPS_PER_SAMPLE, reach_samples * _STEPS_PER_SAMPLE + 1)
    matches = np.abs(scipy.fft.irfft(cross, size * _STEPS_PER_SAMPLE)[:, steps]).sum(axis=0)
    delay_samples = float(steps[matches.argmax()] / _STEPS_PER_SAMPLE)

    alone = alone * np.exp(-1j * radians * delay_samples).astype(np.complex64)
    gains = np.array([_gain(*pair) for pair in zip(mixed, alone, strict=True)], np.float32)
    alone *= gains[:, None, None]
    along = (mixed * alone.conj()).real / (np.abs(mixed) + 1e-20)
    return StemFit(delay_samples, gains, float(along.sum() / (np.abs(alone).sum() + 1e-20)))


def _gain(mixed: np.ndarray, alone: np.ndarray) -> float:
    """By least absolute error: least squares would be misled by a band that doubles the melody."""
    products, powers = (mixed * alone.conj()).real, np.abs(alone) ** 2
    gain, weights = 0.0, np.ones_like(powers)
    for _ in range(_GAIN_ROUNDS):
        gain = float((weights * products).sum() / ((weights * powers).sum() + 1e-30))
        weights = 1 / (np.abs(mixed - gain * alone) + 1e-3 * np.abs(mixed) + 1e-12)
    return gain


def _spectra(samples: np.ndarray, size: int) -> np.ndarray:
    """[channels, frames, bins]"""
    padded = np.pad(samples, ((0, 0), (size // 2, size)))
    frames = np.lib.stride_tricks.sliding_window_view(padded, size, axis=1)[:, :: size // 2]
    return np.asarray(scipy.fft.rfft(frames * np.hanning(size).astype(np.float32)))
