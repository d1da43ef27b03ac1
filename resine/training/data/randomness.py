"""Random shapes that the generators share."""

import numpy as np

from resine.core.grid import FRAME_RATE_HZ


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def decibels(rng: np.random.Generator, low_db: float, high_db: float) -> float:
    """An amplitude ratio that is uniform in decibels."""
    return float(10 ** (rng.uniform(low_db, high_db) / 20))


def wander(rng: np.random.Generator, frames: int, rate_hz: float, count: int = 1) -> np.ndarray:
    """[frames, count] smooth curves of about unit variance, with `rate_hz` turns a second."""
    position = np.arange(frames) * rate_hz / FRAME_RATE_HZ + rng.random()
    knots = rng.standard_normal((int(position[-1]) + 2, count), np.float32)
    before = position.astype(np.int64)
    rise = (np.sin(np.pi / 2 * (position - before)) ** 2).astype(np.float32)[:, None]
    return knots[before] * (1 - rise) + knots[before + 1] * rise


def colouring(rng: np.random.Generator, hz: np.ndarray, depth_db: float) -> np.ndarray:
    """Gains of a random equaliser with one band per octave."""
    octaves = np.log2(np.maximum(hz, 20) / 20)
    return 10 ** (np.interp(octaves, np.arange(12), rng.normal(0, depth_db, 12)) / 20)


def smooth(values: np.ndarray, frames: int) -> np.ndarray:
    """A Hann-weighted moving average over `frames` to either side."""
    window = np.hanning(2 * frames + 3)[1:-1]
    return np.convolve(np.pad(values, frames, "edge"), window / window.sum(), "valid")


def rms(samples: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(samples)))) + 1e-12
