"""The noise and offset kernels, against their plain forms."""

import numpy as np
import pytest

from resine import TimeGrid
from resine.core.bands import noise_band_hz
from resine.dsp.dc_offset import remove_offset
from resine.dsp.render.excitation import _flatten
from resine.dsp.render.noise_filter import filter_noise, noise_filter_bank
from resine.dsp.sinusoids.noise_bands import (
    LONG_WINDOW_S,
    SHORT_WINDOW_S,
    band_meter,
    band_powers,
    propose_noise,
)
from resine.dsp.spectra import centred_hann
from tests.signals import error_db, tone, white_noise

each_grid = pytest.mark.parametrize(
    "grid",
    [
        TimeGrid(16000, 3000),
        TimeGrid(44100, 6001, start_frame=37),
        TimeGrid(11025, 777),
        TimeGrid(192000, 9000),
        TimeGrid(8000, 1),
    ],
)


def noise(grid, seed=0):
    return white_noise(grid.duration_s, grid.sample_rate, seed=seed)


def plain_spectra(samples, grid, window, size):
    """Of frames with the window in their middle."""
    centred = np.pad(window, ((size - len(window) + 1) // 2, (size - len(window)) // 2))
    indices = grid.nearest_samples()[:, None] + np.arange(size) - size // 2
    return np.fft.rfft(np.pad(samples.astype(np.float64), size)[indices + size] * centred)


def plain_powers(samples, other, grid, window_s):
    meter = band_meter(window_s, grid.sample_rate)
    first, second = (plain_spectra(x, grid, meter.window, meter.size) for x in (samples, other))
    return (first * second.conj()).real @ meter.pooling


@each_grid
def test_band_powers(grid):
    residual, tonal = noise(grid), noise(grid, 1)
    views = (residual, SHORT_WINDOW_S), (residual, LONG_WINDOW_S), (tonal, LONG_WINDOW_S)
    expected = np.stack([plain_powers(x, x, grid, window_s) for x, window_s in views], axis=-1)
    np.testing.assert_allclose(propose_noise(residual, tonal, grid), expected, rtol=1e-4)
    crossed = band_powers(residual, grid, LONG_WINDOW_S, other=tonal)
    assert error_db(1e6 * crossed, 1e6 * plain_powers(residual, tonal, grid, LONG_WINDOW_S)) < -110


@each_grid
def test_filtering_noise(grid):
    bank, white = noise_filter_bank(grid.sample_rate), noise(grid)
    shape = grid.frame_count, len(noise_band_hz(grid.sample_rate))
    magnitudes = np.random.default_rng(0).random(shape, np.float32) ** 4
    spectra = plain_spectra(white, grid, bank.window, bank.size) * (magnitudes @ bank.responses)
    expected = np.zeros(grid.sample_count + 2 * bank.size)
    for centre, grain in zip(grid.nearest_samples(), np.fft.irfft(spectra), strict=True):
        expected[centre + bank.size // 2 :][: bank.size] += grain
    assert error_db(filter_noise(white, magnitudes, grid), expected[bank.size : -bank.size]) < -85


@pytest.mark.parametrize("size", [64, 768])
def test_flattening_the_excitation(size):
    samples, window = white_noise(3 * size, 1), np.hanning(size + 1)[:-1]
    expected = np.zeros(len(samples))
    for start in range(0, len(samples), size // 4):
        span = (start + np.arange(size)) % len(samples)
        phases_rad = np.angle(np.fft.rfft(samples[span] * window))
        expected[span] += np.fft.irfft(np.exp(1j * phases_rad)) * window
    assert error_db(_flatten(samples, size), expected) < -100


@pytest.mark.parametrize(
    ("rate", "count"), [(16000, 48000), (11025, 30001), (8000, 799), (8000, 1)]
)
def test_removing_an_offset(rate, count):
    samples = (tone(100, 3, rate) + np.linspace(0.1, 0.4, 3 * rate, dtype=np.float32))[:count]
    window = centred_hann(0.2, rate)
    centres = np.arange(count * 10 // rate + 1) * rate // 10
    sums, weights = (
        np.convolve(x, window)[centres + len(window) // 2] for x in (samples, np.ones(count))
    )
    means = np.pad(sums / weights, 8, "reflect")
    medians = [np.median(means[i : i + 17]) for i in range(len(centres))]
    expected = samples - np.interp(np.arange(count), centres, medians)
    found = remove_offset(np.stack([samples, -samples]), rate)
    np.testing.assert_allclose(found, [expected, -expected], atol=2e-6)
