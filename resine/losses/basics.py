"""Pieces that several losses use."""

import numpy as np
import tensorflow as tf

from resine.shapes import ShapeError


def hz_to_midi(hz: tf.Tensor) -> tf.Tensor:
    """Fractional MIDI notes; 0 where the frequency is not positive."""
    positive = hz > 0
    notes = 69 + 12 / np.log(2) * tf.math.log(tf.where(positive, hz, 440.0) / 440)
    return tf.where(positive, notes, 0.0)


def shares(amplitudes: tf.Tensor) -> tf.Tensor:
    """Each partial's share of its frame's amplitude; all zero in a silent frame."""
    return amplitudes / tf.maximum(tf.reduce_sum(amplitudes, axis=-1, keepdims=True), 1e-12)


def frame_mean(values: tf.Tensor, frame_weights: tf.Tensor | None) -> tf.Tensor:
    """The mean of [batch, frames] values. A weight of 0 drops a frame but still counts it."""
    if frame_weights is None:
        return tf.reduce_mean(values)
    weights = tf.cast(frame_weights, values.dtype)
    if weights.shape.rank is not None and weights.shape.rank > max(values.shape.rank or 0, 2):
        raise ShapeError(
            f"frame_weights must have shape [batch, frames], not {weights.shape.as_list()}"
        )
    return tf.reduce_mean(values * weights)


def mixture_log_density(
    points: tf.Tensor, centres: tf.Tensor, weights: tf.Tensor, width: float
) -> tf.Tensor:
    """Log density at [..., points] of Gaussians at [..., centres]. Zero weights count as 1e-7."""
    weights = tf.where(weights == 0, 1e-7, weights)
    log_weights = tf.math.log(shares(tf.maximum(weights, 1e-20)))
    distances = (points[..., :, None] - centres[..., None, :]) / width
    exponents = log_weights[..., None, :] - 0.5 * tf.square(distances)
    return tf.reduce_logsumexp(exponents, axis=-1) - float(np.log(width * np.sqrt(2 * np.pi)))
