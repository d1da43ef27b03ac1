"""Slow random movement that is a function of the time alone, so that chunks agree."""

from collections.abc import Sequence

import numpy as np

WANDER_RMS = 6**-0.5  # of three rates


def wander(times_s: np.ndarray, rates_hz: Sequence[float], seed: int | Sequence[int]) -> np.ndarray:
    """From -1 to 1: the mean of sines near these rates."""
    rng, count = np.random.default_rng(seed), len(rates_hz)
    cycles = np.outer(times_s, rates_hz * rng.uniform(0.8, 1.2, count)) + rng.random(count)
    return np.sin(2 * np.pi * cycles).mean(axis=1)
