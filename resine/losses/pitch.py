"""Cross-entropy of the pitch activations against a known f0."""

import numpy as np
import tensorflow as tf

from resine.core.decoding import bin_cents
from resine.losses.basics import frame_mean

_TARGET_WIDTH_CENTS = 22.0


def activation_loss(logits: tf.Tensor, true_f0_hz: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    """[batch, frames, bins] logits against a Gaussian on the true pitch; 0 is a perfect fit."""
    true_cents = 1200 / np.log(2) * tf.math.log(true_f0_hz[..., None] / 10)
    distances = (bin_cents(logits.shape[-1]).astype(np.float32) - true_cents) / _TARGET_WIDTH_CENTS
    log_target = tf.nn.log_softmax(-0.5 * tf.minimum(tf.square(distances), 100.0))
    divergence = tf.exp(log_target) * (log_target - tf.nn.log_softmax(logits))
    return frame_mean(tf.reduce_sum(divergence, axis=-1), weights)


def voicing_loss(logits: tf.Tensor, voiced: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    return frame_mean(tf.nn.sigmoid_cross_entropy_with_logits(voiced, logits), weights)
