"""Band powers of what the partials leave unexplained: the proposals for the noise magnitudes."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from resine.core.bands import band_triangles, noise_band_hz
from resine.core.grid import TimeGrid
from resine.dsp.spectra import centred_hann, fft_size, power, short_time_spectra

SHORT_WINDOW_S = 0.0115
LONG_WINDOW_S = 0.034
_BLOCK_FRAMES = 256


@dataclass(frozen=True, eq=False)
class BandMeter:
    """One window, and the matrix from its power spectrum to power per hertz in each band."""

    window: np.ndarray
    size: int
    pooling: np.ndarray  # [bins, bands]


@cache
def band_meter(window_s: float, sample_rate: int) -> BandMeter:
    window = centred_hann(window_s, sample_rate)
    size = fft_size(len(window))
    band_hz, bin_hz = noise_band_hz(sample_rate), np.fft.rfftfreq(size, 1 / sample_rate)
    # Going through a fine grid gives bands narrower than a bin their neighbours' power.
    fine_hz = np.linspace(0, sample_rate / 2, 8 * (len(bin_hz) - 1) + 1)
    fine = np.pad(band_triangles(band_hz, fine_hz), ((0, 0), (7, 7)))
    triangle = 1 - np.abs(np.arange(-7, 8)) / 8
    pooling = (np.lib.stride_tricks.sliding_window_view(fine, 15, axis=1)[:, ::8] @ triangle).T
    pooling *= 2 / (sample_rate * np.square(window).sum()) / pooling.sum(axis=0)
    return BandMeter(window, size, np.ascontiguousarray(pooling, np.float32))


def band_powers(
    samples: np.ndarray, grid: TimeGrid, window_s: float, other: np.ndarray | None = None
) -> np.ndarray:
    """[frames, bands] power per hertz of mono samples, or their cross-power with `other`."""
    meter = band_meter(window_s, grid.sample_rate)
    all_centres = grid.nearest_samples()
    blocks = []
    for start in range(0, len(all_centres), _BLOCK_FRAMES):
        framing = all_centres[start : start + _BLOCK_FRAMES], meter.window, meter.size
        spectra = short_time_spectra(samples, *framing)
        if other is None:
            blocks.append(power(spectra) @ meter.pooling)
        else:
            cross = spectra * short_time_spectra(other, *framing).conj()
            blocks.append(np.ascontiguousarray(cross.real) @ meter.pooling)
    return np.concatenate(blocks)


def propose_noise(residual: np.ndarray, tonal: np.ndarray, grid: TimeGrid) -> np.ndarray:
    """[frames, bands, 3]: the residual under the short and long window, and the tonal part."""
    views = ((residual, SHORT_WINDOW_S), (residual, LONG_WINDOW_S), (tonal, LONG_WINDOW_S))
    return np.stack([band_powers(signal, grid, window_s) for signal, window_s in views], axis=-1)


def channel_correlation(residuals: np.ndarray, powers: np.ndarray, grid: TimeGrid) -> np.ndarray:
    """[channels, frames, bands] correlation with channel 0, given the long window's `powers`."""
    correlation = np.ones_like(powers)
    for channel in range(1, len(residuals)):
        cross = band_powers(residuals[channel], grid, LONG_WINDOW_S, other=residuals[0])
        correlation[channel] = cross / (np.sqrt(powers[0]) * np.sqrt(powers[channel]) + 1e-30)
    return np.clip(correlation, -1, 1)
