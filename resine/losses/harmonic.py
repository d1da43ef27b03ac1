"""Losses on harmonic and noise controls, with shapes as in `resine.synth`."""

from typing import NamedTuple

import tensorflow as tf

from resine.losses.basics import frame_mean, hz_to_midi
from resine.shapes import Curve, PerBand, PerHarmonic, shapes_alike


class HarmonicLosses(NamedTuple):
    amplitude: tf.Tensor
    distribution: tf.Tensor
    f0: tf.Tensor  # in semitones


@shapes_alike
def harmonic_consistency_loss(
    amplitude: Curve,
    true_amplitude: Curve,
    distribution: PerHarmonic,
    true_distribution: PerHarmonic,
    f0_hz: Curve,
    true_f0_hz: Curve,
    *,
    audible_amplitude: float = 1e-4,
    frame_weights: tf.Tensor | None = None,
) -> HarmonicLosses:
    """Mean absolute errors as three scalars: `amplitude`, `distribution`, and `f0` in semitones.

    Args:
        amplitude: [batch, frames], linear.
        true_amplitude: Like `amplitude`.
        distribution: [batch, frames, harmonics], shares from 0 to 1.
        true_distribution: Like `distribution`.
        f0_hz: [batch, frames], in hertz.
        true_f0_hz: Like `f0_hz`.
        audible_amplitude: Distribution and f0 count only where the true amplitude reaches this.
        frame_weights: [batch, frames]; a weight of 0 drops a frame.

    Example:
        >>> one, even = tf.ones([1, 5]), tf.fill([1, 5, 4], 0.25)
        >>> errors = losses.harmonic_consistency_loss(one, one, even, even, 220 * one, 440 * one)
        >>> round(float(errors.f0))
        12
    """
    audible = tf.cast(true_amplitude >= audible_amplitude, tf.float32)
    errors = (
        tf.abs(amplitude - true_amplitude),
        audible * tf.reduce_mean(tf.abs(distribution - true_distribution), axis=-1),
        audible * tf.abs(hz_to_midi(f0_hz) - hz_to_midi(true_f0_hz)),
    )
    return HarmonicLosses(*(frame_mean(error, frame_weights) for error in errors))


@shapes_alike
def noise_consistency_loss(
    magnitudes: PerBand, true_magnitudes: PerBand, *, frame_weights: tf.Tensor | None = None
) -> tf.Tensor:
    """The mean absolute error of noise magnitudes; a scalar.

    Args:
        magnitudes: [batch, frames, bands]. Pass logarithms to make quiet bands count as well.
        true_magnitudes: Like `magnitudes`.
        frame_weights: [batch, frames]; a weight of 0 drops a frame.

    Example:
        >>> float(losses.noise_consistency_loss(tf.ones([1, 5, 4]), tf.fill([1, 5, 4], 0.75)))
        0.25
    """
    return frame_mean(tf.reduce_mean(tf.abs(magnitudes - true_magnitudes), axis=-1), frame_weights)


def harmonic_prior_loss(distribution: tf.Tensor) -> tf.Tensor:
    """Prefers low harmonics, which argues against an f0 that is an octave too low.

    Each share is weighted by a ramp that is 0 at the fundamental and 1 at the last harmonic.
    """
    ramp = tf.linspace(0.0, 1.0, tf.shape(distribution)[-1])
    return tf.reduce_mean(distribution * ramp)
