"""What the edits do to the noise."""

from dataclasses import replace

import numpy as np

from resine.core.analysis import Noise, Voice
from resine.core.bands import band_triangles, noise_band_hz


def shift_noise(noise: Noise, sample_rate: int, ratio: float) -> Noise:
    """Multiply the noise's frequencies by `ratio`, at equal power."""
    if ratio == 1:
        return noise
    band_hz = noise_band_hz(sample_rate)
    reading = band_triangles(band_hz, band_hz / ratio).astype(np.float32)
    correlation = None if noise.correlation is None else noise.correlation @ reading
    return Noise(np.sqrt(np.square(noise.magnitudes) @ reading / np.float32(ratio)), correlation)


def blur_noise(noise: Noise, sample_rate: int, f0_hz: np.ndarray, amount: np.ndarray) -> Noise:
    """Average over the spacing of the harmonics, by [frames] `amount` from 0 to 1.

    The noise has a ripple at that spacing, in which the old pitch would go on sounding.
    """
    band_hz = noise_band_hz(sample_rate)
    edges_hz = np.concatenate([[0], (band_hz[1:] + band_hz[:-1]) / 2, [sample_rate / 2]])
    density = np.square(noise.magnitudes, dtype=np.float64)
    power = density * np.diff(edges_hz)
    below = np.cumsum(power, axis=-1) - power

    def power_below(hz: np.ndarray) -> np.ndarray:
        band = np.clip(np.searchsorted(edges_hz, hz) - 1, 0, len(band_hz) - 1)[None]
        inside = np.take_along_axis(density, band, -1) * (hz - edges_hz[band])
        return np.take_along_axis(below, band, -1) + inside

    half_hz = f0_hz[:, None] / 2
    low_hz = np.maximum(band_hz - half_hz, np.minimum(half_hz, band_hz))
    high_hz = np.minimum(band_hz + half_hz, sample_rate / 2)
    blurred = np.maximum(power_below(high_hz) - power_below(low_hz), 0) / (high_hz - low_hz)
    share = amount[:, None] * (band_hz > half_hz)  # Rumble under the fundamental stays as it is.
    magnitudes = np.sqrt(density * (1 - share) + blurred * share)
    return replace(noise, magnitudes=magnitudes.astype(np.float32))


def partials_as_noise(voice: Voice, share: np.ndarray, sample_rate: int) -> Noise:
    """Noise with [frames, partials] `share` of the partials' power, in the nearest bands."""
    hz, powers = voice.frequencies_hz, np.square(voice.amplitudes) * share / 2
    band_hz = noise_band_hz(sample_rate)
    frames, bands = len(hz), len(band_hz)
    nearest = np.searchsorted((band_hz[1:] + band_hz[:-1]) / 2, hz)
    cells = (nearest + bands * np.arange(frames)[:, None]).ravel()
    added = np.stack([np.bincount(cells, row.ravel(), frames * bands) for row in powers])
    density = added.reshape(-1, frames, bands) / np.gradient(band_hz)
    return Noise(np.sqrt(density).astype(np.float32))
