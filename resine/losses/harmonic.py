"""Losses on harmonic and noise controls, with shapes as in `resine.synth`."""

from typing import NamedTuple

import tensorflow as tf

from resine.losses.basics import frame_mean, hz_to_midi


class HarmonicLosses(NamedTuple):
    amplitude: tf.Tensor
    distribution: tf.Tensor
    f0: tf.Tensor  # in semitones


def harmonic_consistency_loss(
    amplitude: tf.Tensor,
    true_amplitude: tf.Tensor,
    distribution: tf.Tensor,
    true_distribution: tf.Tensor,
    f0_hz: tf.Tensor,
    true_f0_hz: tf.Tensor,
    *,
    audible_amplitude: float = 1e-4,
    frame_weights: tf.Tensor | None = None,
) -> HarmonicLosses:
    """Mean absolute errors. Distribution and f0 count only where the truth is audible."""
    audible = tf.cast(true_amplitude >= audible_amplitude, tf.float32)
    errors = (
        tf.abs(amplitude - true_amplitude),
        audible * tf.reduce_mean(tf.abs(distribution - true_distribution), axis=-1),
        audible * tf.abs(hz_to_midi(f0_hz) - hz_to_midi(true_f0_hz)),
    )
    return HarmonicLosses(*(frame_mean(error, frame_weights) for error in errors))


def noise_consistency_loss(
    magnitudes: tf.Tensor, true_magnitudes: tf.Tensor, *, frame_weights: tf.Tensor | None = None
) -> tf.Tensor:
    """Mean absolute error of the noise magnitudes."""
    return frame_mean(tf.reduce_mean(tf.abs(magnitudes - true_magnitudes), axis=-1), frame_weights)


def harmonic_prior_loss(distribution: tf.Tensor) -> tf.Tensor:
    """Prefers low harmonics, which argues against an f0 that is an octave too low.

    Each share is weighted by a ramp that is 0 at the fundamental and 1 at the last harmonic.
    """
    ramp = tf.linspace(0.0, 1.0, tf.shape(distribution)[-1])
    return tf.reduce_mean(distribution * ramp)
