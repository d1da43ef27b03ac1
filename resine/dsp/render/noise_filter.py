"""Fast twin of the filtered-noise synthesizer: each frame's grain of noise gets its own filter."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from resine.core.bands import band_triangles, noise_band_hz
from resine.core.grid import FRAME_RATE_HZ, TimeGrid
from resine.dsp.jit import inlined, kernel
from resine.dsp.simd.banded import Banded, banded, multiply
from resine.dsp.simd.fft import FftPlan, fft_plan, irfft, rfft
from resine.dsp.simd.frames import cut_frames, lane_buffer, transpose
from resine.dsp.simd.lanes import LANES, load, padded, store
from resine.dsp.spectra import centred_hann, fft_size

FILTER_S = 0.032
_FAINT_RESPONSE = 1e-5  # of the largest; the far skirts of each band's filter are left out


@dataclass(frozen=True, eq=False)
class NoiseFilterBank:
    """Turns band magnitudes into zero-phase filters for unit-variance noise."""

    window: np.ndarray  # cuts one frame's grain out of the noise
    size: int  # FFT size that holds a filtered grain
    responses: np.ndarray  # [bands, bins]

    @cached_property
    def banded_responses(self) -> Banded:
        """Divided by the size, which the inverse FFT multiplies by."""
        return banded(self.responses / self.size, _FAINT_RESPONSE)


def design_filter_bank(sample_rate: int, band_hz: np.ndarray, taps: int) -> NoiseFilterBank:
    """Frequency-sampled filters of an even number of `taps`, under a Hann window."""
    window = centred_hann(2 / FRAME_RATE_HZ, sample_rate)
    size = fft_size(max(len(window) + taps, 2 * LANES))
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
    centres, band_count = grid.nearest_samples(), len(bank.responses)
    whole_vectors = np.zeros((padded(len(centres)), padded(band_count)), np.float32)
    whole_vectors[: len(centres), :band_count] = magnitudes[: len(centres)]
    samples = np.zeros(grid.sample_count, np.float32)
    framing = centres, bank.window, fft_plan(bank.size)
    source = np.ascontiguousarray(excitation, np.float32)
    _filter(source, whole_vectors, *framing, bank.banded_responses, samples)
    return samples


@kernel
def _filter(
    excitation: np.ndarray,
    magnitudes: np.ndarray,
    centres: np.ndarray,
    window: np.ndarray,
    plan: FftPlan,
    responses: Banded,
    samples: np.ndarray,
) -> None:
    size, band_count = plan.size, magnitudes.shape[1]
    rows = np.zeros((LANES, padded(len(window))), np.float32)
    grains = np.zeros((LANES, size + LANES), np.float32)
    frames, spectra, bands = lane_buffer(size), lane_buffer(size + 2), lane_buffer(band_count)
    for start in range(0, len(centres), LANES):
        batch = centres[start : start + LANES]
        cut_frames(excitation, batch, window, rows, frames)
        rfft(frames, spectra, plan)
        transpose(magnitudes[start:], bands, LANES, band_count)
        multiply(bands, responses, frames)
        for row in range(size + 2):
            store(spectra, row, load(spectra, row) * load(frames, row >> 1))
        irfft(spectra, frames, plan)
        transpose(frames, grains, size, LANES)
        # A grain began with its window, so what the filter spread earlier has wrapped round.
        later = len(window) // 2 + size // 2
        for lane, centre in enumerate(batch):
            _add(grains[lane, :later], samples, centre - len(window) // 2)
            _add(grains[lane, later:size], samples, centre - size // 2)


@inlined
def _add(values: np.ndarray, samples: np.ndarray, start: int) -> None:
    low, high = max(-start, 0), min(len(values), len(samples) - start)
    if high > low:
        source, target = values[low:high], samples[start + low : start + high]
        for i in range(high - low):
            target[i] += source[i]
