"""Fast twin of the filtered-noise synthesizer: each frame's grain of noise gets its own filter."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy.fft

from resine.core.bands import band_triangles, noise_band_hz
from resine.core.grid import FRAME_RATE_HZ, TimeGrid
from resine.dsp.jit import kernel
from resine.dsp.spectra import centred_hann, fft_size, short_time_spectra

FILTER_S = 0.032
_BLOCK_FRAMES = 256


@dataclass(frozen=True, eq=False)
class NoiseFilterBank:
    """Turns band magnitudes into zero-phase filters for unit-variance noise."""

    window: np.ndarray  # cuts one frame's grain out of the noise
    size: int  # FFT size that holds a filtered grain
    responses: np.ndarray  # [bands, bins]


def design_filter_bank(sample_rate: int, band_hz: np.ndarray, taps: int) -> NoiseFilterBank:
    """Frequency-sampled filters of an even number of `taps`, under a Hann window."""
    window = centred_hann(2 / FRAME_RATE_HZ, sample_rate)
    size = fft_size(len(window) + taps)
    impulses = np.fft.irfft(band_triangles(band_hz, np.fft.rfftfreq(taps, 1 / sample_rate)))
    lags = np.arange(-taps // 2, taps // 2)
    padded = np.zeros((len(band_hz), size))
    padded[:, lags] = impulses[:, lags] * np.cos(np.pi * lags / taps) ** 2
    responses = np.fft.rfft(padded).real * np.sqrt(sample_rate / 2)
    return NoiseFilterBank(window, size, responses.astype(np.float32))


@cache
def noise_filter_bank(sample_rate: int) -> NoiseFilterBank:
    taps = 2 * round(FILTER_S * sample_rate / 2)
    return design_filter_bank(sample_rate, noise_band_hz(sample_rate), taps)


def filter_noise(excitation: np.ndarray, magnitudes: np.ndarray, grid: TimeGrid) -> np.ndarray:
    """Shape mono unit-variance noise by [frames, bands] magnitudes."""
    bank = noise_filter_bank(grid.sample_rate)
    samples = np.zeros(grid.sample_count, np.float32)
    all_centres = grid.nearest_samples()
    for start in range(0, len(all_centres), _BLOCK_FRAMES):
        centres = all_centres[start : start + _BLOCK_FRAMES]
        spectra = short_time_spectra(excitation, centres, bank.window, bank.size)
        spectra *= magnitudes[start : start + _BLOCK_FRAMES] @ bank.responses
        _overlap_add(scipy.fft.irfft(spectra, overwrite_x=True), centres, samples)
    return samples


@kernel
def _overlap_add(grains: np.ndarray, centres: np.ndarray, samples: np.ndarray) -> None:
    size = grains.shape[1]
    for frame, centre in enumerate(centres):
        for first, stop, shift in ((0, size // 2, 0), (-size // 2, 0, size)):
            low, high = max(first, -centre), min(stop, len(samples) - centre)
            if high > low:
                source = grains[frame, shift + low : shift + high]
                target = samples[centre + low : centre + high]
                for i in range(high - low):
                    target[i] += source[i]
