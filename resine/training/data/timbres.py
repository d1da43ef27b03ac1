"""Random spectra for synthetic notes and noises."""

import numpy as np

from resine.core.bands import noise_band_hz
from resine.core.grid import FRAME_RATE_HZ, TimeGrid
from resine.training.data.randomness import colouring, decibels, log_uniform, wander

FORMANTS_HZ = ((250, 900), (800, 2500), (2100, 3300), (3200, 4600))


def instrument_spectrum(rng: np.random.Generator, hz: np.ndarray) -> np.ndarray:
    """Amplitudes for [frames, harmonics] frequencies, from a pure sine to a bright reed."""
    numbers = np.arange(1, hz.shape[1] + 1, dtype=np.float32)
    if rng.random() < 0.07:
        return np.broadcast_to(decibels(rng, -80, -25) ** (numbers - 1.0), hz.shape).copy()
    slope = numbers ** -rng.uniform(0, 2.2)
    gains = slope * np.exp(rng.normal(0, rng.uniform(0.1, 1), len(numbers)))
    if rng.random() < 0.2:
        gains[1 : rng.choice([6, len(gains)]) : 2] *= decibels(rng, -45, -10)
    if rng.random() < 0.3 and len(gains) > 8:
        gains[: rng.choice([1, 1, 2, 3])] *= decibels(rng, -55, -8)
    if rng.random() < 0.25:  # One harmonic on a resonance, as a bassoon has.
        gains[min(int(rng.integers(1, 7)), len(gains) - 1)] = gains.max() * decibels(rng, 3, 18)
    knee_hz = max(log_uniform(rng, 500, 12000), 1.5 * float(np.median(hz[:, 0])))
    body_hz = np.geomspace(20, 24000, 60)
    body = np.exp(rng.normal(0, rng.uniform(0, 0.8), 60)) * colouring(rng, body_hz, 4)
    body /= 1 + (body_hz / knee_hz) ** rng.uniform(1.5, 5)
    return gains * np.interp(hz, body_hz, body)


def voice_spectrum(rng: np.random.Generator, hz: np.ndarray, rate_hz: float) -> np.ndarray:
    """A glottal slope through moving formants, with moments of nasal or closed-mouth murmur."""
    frames = len(hz)
    hz = hz.astype(np.float32)
    envelope = np.zeros_like(hz)
    motion = 0.5 + 0.5 * np.tanh(wander(rng, frames, rate_hz, len(FORMANTS_HZ)))
    for index, (low_hz, high_hz) in enumerate(FORMANTS_HZ):
        centre_hz = low_hz + (high_hz - low_hz) * motion[:, index : index + 1]
        width_hz = rng.uniform(40, 110) * (1 + 0.5 * index)
        envelope += decibels(rng, -9, 0) * 0.6**index / (1 + np.square((hz - centre_hz) / width_hz))
    envelope += decibels(rng, -22, 0) / (1 + np.square(hz / 250)) + decibels(rng, -55, -32)
    openness = wander(rng, frames, 1.5 * rate_hz)
    knee_hz = np.maximum(log_uniform(rng, 1200, 6000) * np.exp(np.minimum(openness, 0.3) * 2), 200)
    low_cut_hz = log_uniform(rng, 30, 350)
    return envelope / (1 + np.square(hz / knee_hz)) / (1 + np.square(low_cut_hz / hz))


def noise_shape(rng: np.random.Generator, sample_rate: int) -> np.ndarray:
    """Band magnitudes of unit RMS: white, pink or brown, often coloured, at times muffled."""
    hz = noise_band_hz(sample_rate)
    slope = rng.choice([0, 0.5, 0.5, 1, rng.uniform(-0.3, 1.2)])
    shape = np.maximum(hz, 20) ** -slope * colouring(rng, hz, rng.choice([0, 3, 8]))
    if rng.random() < 0.1:
        shape /= 1 + (hz / log_uniform(rng, 150, 5000)) ** rng.uniform(2, 8)
    return unit_rms(shape, hz)


def bursts(rng: np.random.Generator, onsets: np.ndarray, grid: TimeGrid) -> np.ndarray:
    """[frames, bands] noise around note starts: consonants, breaths and bow or key noise."""
    hz = noise_band_hz(grid.sample_rate)
    frames = np.arange(grid.frame_count)
    magnitudes = np.zeros((len(frames), len(hz)))
    for onset in onsets[rng.random(len(onsets)) < 0.7]:
        length = log_uniform(rng, 0.004, 0.05) * FRAME_RATE_HZ
        envelope = np.exp(-(np.abs((frames - onset + rng.uniform(0, 2) * length) / length) ** 2))
        octaves = np.log2(np.maximum(hz, 20) / log_uniform(rng, 200, 8000))
        shape = np.exp(-np.abs(octaves) / log_uniform(rng, 0.25, 2)) * colouring(rng, hz, 4)
        magnitudes += decibels(rng, -28, -3) * envelope[:, None] * unit_rms(shape, hz)
    return magnitudes


def unit_rms(magnitudes: np.ndarray, band_hz: np.ndarray) -> np.ndarray:
    """Scale [..., bands] magnitudes so that their noise has an RMS of 1."""
    power = np.square(magnitudes) @ np.gradient(band_hz)
    return magnitudes / np.sqrt(power + 1e-30)[..., None]
