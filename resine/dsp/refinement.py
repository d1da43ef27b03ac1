"""Sharpening a decoded f0 with the frequencies of the sinusoids on its harmonics."""

import numpy as np

from resine.core.decoding import hz_to_cents
from resine.dsp.jit import kernel
from resine.dsp.proposals import WINDOWS_S

_TOLERANCE = 0.012  # about 20 cents
_HIGHEST_HARMONIC = 10
_BASS_HZ = 70.0  # Below this only the long window tells the harmonics apart.
_UNSTEADY_CENTS = 15.0  # mean change per 10 ms frame


def refine_f0(
    f0_hz: np.ndarray, frequencies_hz: np.ndarray, long_peak_hz: np.ndarray, amplitudes: np.ndarray
) -> np.ndarray:
    """Refine a 10 ms curve where it is steady; in fast speech the network's own f0 is better."""
    bass = f0_hz < _BASS_HZ
    frequencies_hz = frequencies_hz.copy()
    frequencies_hz[bass] = _without_parabola_bias(long_peak_hz[bass])
    steps_cents = np.abs(np.diff(hz_to_cents(np.pad(f0_hz, 2, "edge"))))
    unsteadiness = np.convolve(steps_cents, np.full(4, 1 / 4), "valid") / _UNSTEADY_CENTS
    trust = 1 / (1 + unsteadiness**4)
    return f0_hz + trust * (_fit_harmonics(f0_hz, frequencies_hz, amplitudes) - f0_hz)


def _without_parabola_bias(long_peak_hz: np.ndarray) -> np.ndarray:
    """A parabola puts a Hann peak up to 1.6% of a bin too far out: 8 cents on the lowest A."""
    bins = long_peak_hz * WINDOWS_S[0]
    offsets = bins - np.round(bins)
    return (bins - offsets * (0.25 - offsets**2) / 3) / WINDOWS_S[0]


@kernel
def _fit_harmonics(
    f0_hz: np.ndarray, frequencies_hz: np.ndarray, amplitudes: np.ndarray
) -> np.ndarray:
    """Move each frame's f0 to the weighted mean of its harmonics' frequencies over their numbers.

    Where little of the frame's amplitude lies on the harmonics, f0 moves little.
    """
    refined = np.empty(len(f0_hz))
    for frame, f0 in enumerate(f0_hz):
        for _ in range(2):
            shift = total = loudest = 0.0
            for slot in range(frequencies_hz.shape[1]):
                ratio = frequencies_hz[frame, slot] / f0
                number = int(ratio + 0.5)
                loudest = max(loudest, amplitudes[frame, slot])
                if 1 <= number <= _HIGHEST_HARMONIC:
                    error = ratio / number - 1
                    closeness = max(1 - (error / (2 * _TOLERANCE)) ** 2, 0.0) ** 2
                    weight = amplitudes[frame, slot] * closeness
                    shift += weight * error
                    total += weight
            f0 *= 1 + shift / (total + 0.1 * loudest + 1e-20)
        refined[frame] = f0
    return refined
