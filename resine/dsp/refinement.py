"""Sharpening a decoded f0 with the frequencies of the sinusoids on its harmonics."""

import numpy as np

from resine.dsp.jit import kernel

_TOLERANCE = 0.012  # about 20 cents
_HIGHEST_HARMONIC = 10


@kernel
def refine_f0(f0_hz: np.ndarray, frequencies_hz: np.ndarray, amplitudes: np.ndarray) -> np.ndarray:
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
