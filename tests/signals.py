"""Test signals, and measures in cents and decibels."""

import numpy as np


def tone(f0_hz, duration_s=1.0, sample_rate=16000, *, harmonics=8, peak=0.5, slope=1.0):
    """A harmonic tone with amplitudes 1 / k**slope; `f0_hz` may hold one value per sample."""
    count = round(duration_s * sample_rate)
    cycles = np.cumsum(np.broadcast_to(f0_hz, count)) / sample_rate
    numbers = [k for k in range(1, harmonics + 1) if k * np.max(f0_hz) < 0.45 * sample_rate]
    samples = sum(np.sin(2 * np.pi * k * cycles) / k**slope for k in numbers)
    return (peak * samples / np.abs(samples).max()).astype(np.float32)


def white_noise(duration_s=1.0, sample_rate=16000, *, rms=0.1, seed=0):
    count = round(duration_s * sample_rate)
    return (rms * np.random.default_rng(seed).standard_normal(count)).astype(np.float32)


def cents(hz, reference_hz):
    return 1200 * np.log2(np.asarray(hz) / reference_hz)


def level_db(samples):
    return 10 * np.log10(np.mean(np.square(samples, dtype=np.float64)) + 1e-30)


def error_db(actual, expected):
    """The level of the difference, relative to the expected signal."""
    return level_db(np.asarray(actual) - np.asarray(expected)) - level_db(expected)
