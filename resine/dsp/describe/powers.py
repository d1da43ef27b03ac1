"""How loud the parts of an analysis are: mean-square power, averaged over the channels."""

import numpy as np

from resine.core.analysis import Analysis
from resine.core.bands import noise_band_hz


def tonal_power(analysis: Analysis) -> np.ndarray:
    """[frames] power of all the voices."""
    total = np.zeros(analysis.grid.frame_count)
    for voice in analysis.voices:
        amplitudes = voice.amplitudes
        total += np.einsum("cfk,cfk->f", amplitudes, amplitudes)
    return total / (2 * analysis.channel_count)


def noise_band_power(analysis: Analysis) -> np.ndarray:
    """[frames, bands] power of the noise."""
    widths_hz = np.gradient(noise_band_hz(analysis.grid.sample_rate))
    magnitudes = analysis.noise.magnitudes
    return np.einsum("cfb,cfb->fb", magnitudes, magnitudes) * (widths_hz / len(magnitudes))
