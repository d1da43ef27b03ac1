"""The harmonic oscillator."""

from typing import NamedTuple

import tensorflow as tf

from resine.core.grid import TimeGrid
from resine.synth.hops import HopLayout, to_radians
from resine.synth.processor import check_frames


class HarmonicControls(NamedTuple):
    """See `resine.Harmonics`."""

    f0_hz: tf.Tensor  # [batch, frames]
    amplitude: tf.Tensor  # [batch, frames]
    distribution: tf.Tensor  # [batch, frames, harmonics]
    phases_rad: tf.Tensor | None = None  # like distribution


def harmonic_numbers(distribution: tf.Tensor) -> tf.Tensor:
    return tf.range(1, tf.shape(distribution)[-1] + 1, dtype=tf.float32)


def harmonic_frequencies_hz(f0_hz: tf.Tensor, distribution: tf.Tensor) -> tf.Tensor:
    return f0_hz[..., None] * harmonic_numbers(distribution)


def normalize_distribution(
    distribution: tf.Tensor, f0_hz: tf.Tensor, sample_rate: int
) -> tf.Tensor:
    """Zero the harmonics at or above Nyquist and scale the rest to sum to 1."""
    below = harmonic_frequencies_hz(f0_hz, distribution) < sample_rate / 2
    distribution = tf.where(below, distribution, 0.0)
    return tf.math.divide_no_nan(distribution, tf.reduce_sum(distribution, -1, keepdims=True))


def harmonic_oscillator(controls: HarmonicControls, grid: TimeGrid) -> tf.Tensor:
    """[batch, samples] audio. A harmonic at or above Nyquist is silent."""
    f0_hz, amplitude, distribution, phases_rad = controls
    check_frames(distribution, grid)
    below = harmonic_frequencies_hz(f0_hz, distribution) < grid.sample_rate / 2
    amplitudes = tf.where(below, amplitude[..., None] * distribution, 0.0)
    numbers = harmonic_numbers(distribution)
    layout = HopLayout(grid)
    at_samples, at_frames = layout.cycles(f0_hz[..., None], grid)
    angles = to_radians(at_samples) * numbers

    def both_frames(values: tf.Tensor) -> tf.Tensor:
        return tf.stack([values[:, :-1], values[:, 1:]], axis=-1)

    if phases_rad is None:
        pair = tf.matmul(tf.sin(angles), both_frames(amplitudes))
    else:
        offsets = phases_rad - to_radians(at_frames) * numbers
        pair = tf.matmul(tf.cos(angles), both_frames(amplitudes * tf.cos(offsets)))
        pair -= tf.matmul(tf.sin(angles), both_frames(amplitudes * tf.sin(offsets)))
    return layout.cross_fade(*tf.unstack(pair, num=2, axis=-1))
