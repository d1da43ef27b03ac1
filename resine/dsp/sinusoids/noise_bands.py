"""Band powers of what the partials leave unexplained: the proposals for the noise magnitudes."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from resine.core.bands import band_triangles, noise_band_hz
from resine.core.grid import TimeGrid
from resine.dsp.jit import kernel
from resine.dsp.simd.banded import Banded, banded, multiply
from resine.dsp.simd.fft import FftPlan, fft_plan, rfft
from resine.dsp.simd.frames import cut_frames, lane_buffer, transpose
from resine.dsp.simd.lanes import LANES, load, padded, store
from resine.dsp.spectra import centred_hann, fft_size

SHORT_WINDOW_S = 0.0115
LONG_WINDOW_S = 0.034


@dataclass(frozen=True, eq=False)
class BandMeter:
    """One window, and the matrix from its power spectrum to power per hertz in each band."""

    window: np.ndarray
    size: int
    pooling: np.ndarray  # [bins, bands]

    @cached_property
    def banded_pooling(self) -> Banded:
        return banded(self.pooling)


@cache
def band_meter(window_s: float, sample_rate: int) -> BandMeter:
    window = centred_hann(window_s, sample_rate)
    size = fft_size(max(len(window), 2 * LANES))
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
    signals = [np.ascontiguousarray(x, np.float32) for x in (samples, other) if x is not None]
    centres, band_count = grid.nearest_samples(), meter.pooling.shape[1]
    powers = np.empty((padded(len(centres)), padded(band_count)), np.float32)
    framing = centres, meter.window, fft_plan(meter.size)
    _measure(signals[0], signals[-1], other is not None, *framing, meter.banded_pooling, powers)
    return powers[: len(centres), :band_count]


def propose_noise(residual: np.ndarray, tonal: np.ndarray, grid: TimeGrid) -> np.ndarray:
    """[frames, bands, 3]: the residual under the short and long window, and the tonal part."""
    views = ((residual, SHORT_WINDOW_S), (residual, LONG_WINDOW_S), (tonal, LONG_WINDOW_S))
    powers = np.empty((grid.frame_count, len(noise_band_hz(grid.sample_rate)), 3), np.float32)
    for index, (signal, window_s) in enumerate(views):
        powers[..., index] = band_powers(signal, grid, window_s)
    return powers


def channel_correlation(residuals: np.ndarray, powers: np.ndarray, grid: TimeGrid) -> np.ndarray:
    """[channels, frames, bands] correlation with channel 0, given the long window's `powers`."""
    correlation = np.ones_like(powers)
    for channel in range(1, len(residuals)):
        cross = band_powers(residuals[channel], grid, LONG_WINDOW_S, other=residuals[0])
        correlation[channel] = cross / (np.sqrt(powers[0]) * np.sqrt(powers[channel]) + 1e-30)
    return np.clip(correlation, -1, 1)


@kernel
def _measure(
    samples: np.ndarray,
    other: np.ndarray,
    crossed: bool,
    centres: np.ndarray,
    window: np.ndarray,
    plan: FftPlan,
    pooling: Banded,
    powers: np.ndarray,
) -> None:
    size, band_count = plan.size, powers.shape[1]
    rows = np.zeros((LANES, padded(len(window))), np.float32)
    frames, spectra, bands = lane_buffer(size), lane_buffer(size + 2), lane_buffer(band_count)
    others = lane_buffer(size + 2) if crossed else spectra
    for start in range(0, len(centres), LANES):
        batch = centres[start : start + LANES]
        cut_frames(samples, batch, window, rows, frames)
        rfft(frames, spectra, plan)
        if crossed:
            cut_frames(other, batch, window, rows, frames)
            rfft(frames, others, plan)
        for k in range(size // 2 + 1):
            real = load(spectra, 2 * k) * load(others, 2 * k)
            store(frames, k, real + load(spectra, 2 * k + 1) * load(others, 2 * k + 1))
        multiply(frames, pooling, bands)
        transpose(bands, powers[start:], band_count, LANES)
