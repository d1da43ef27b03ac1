"""Differentiable twins of the steps before and after the pitch network."""

import numpy as np
import tensorflow as tf

from resine.core.decoding import CENTS_PER_BIN, MAX_F0_HZ, MIN_F0_HZ, Neighbourhood, bin_cents
from resine.dsp.pitch.salience import GRID_BINS, GRID_FIRST_CENTS, SINUSOID_EXPONENT
from resine.dsp.pitch.tracking import search_range


def sinusoid_salience(
    frequencies_hz: tf.Tensor, amplitudes: tf.Tensor, presence: tf.Tensor, reference: tf.Tensor
) -> tf.Tensor:
    """[batch, steps, GRID_BINS]: twin of `resine.dsp.pitch.salience.add_sinusoid_salience`."""
    relative = amplitudes / reference[..., None]
    compressed = tf.maximum(relative, 1e-12) ** SINUSOID_EXPONENT
    values = presence * tf.where(relative > 0, compressed, 0.0)
    cents = 1200 / np.log(2) * tf.math.log(tf.maximum(frequencies_hz, 1.0) / 10)
    positions = tf.clip_by_value((cents - GRID_FIRST_CENTS) / CENTS_PER_BIN, 0, GRID_BINS - 1.001)
    below = tf.floor(positions)
    upper = values * (positions - below)
    batch, frames = tf.shape(values)[0], tf.shape(values)[1]
    rows = tf.reshape(tf.range(batch * frames), [batch, frames, 1])
    bins = rows * GRID_BINS + tf.cast(below, tf.int32)
    lines = tf.math.unsorted_segment_sum(
        tf.stack([values - upper, upper]), tf.stack([bins, bins + 1]), batch * frames * GRID_BINS
    )
    lines = tf.pad(tf.reshape(lines, [batch, frames, GRID_BINS]), [[0, 0], [0, 0], [2, 2]])
    return tf.add_n([(1 - abs(i - 2) / 3) * lines[..., i : i + GRID_BINS] for i in range(5)])


def to_activations(logits: tf.Tensor, voicing_logits: tf.Tensor) -> tf.Tensor:
    """Activations peak at the pitch, and their height is the chance that the frame is voiced."""
    # The maximum needs its gradient: without it, losses on the confidence raise every logit
    # at once, which nothing resists, and training diverges.
    shape = tf.exp(logits - tf.reduce_max(logits, axis=-1, keepdims=True))
    return shape * tf.sigmoid(voicing_logits)[..., None]


def decode_activations(
    activations: tf.Tensor,
    *,
    centres: tf.Tensor | None = None,
    neighbourhood: Neighbourhood = "crepe",
) -> tuple[tf.Tensor, tf.Tensor]:
    """Twin of `resine.core.decoding.decode_activations`."""
    cents = bin_cents(activations.shape[-1]).astype(np.float32)
    centres = tf.cast(tf.argmax(activations, -1) if centres is None else centres, tf.int32)
    wanted = centres[..., None] + tf.range(-4, 5 if neighbourhood == "crepe" else 6)
    bins = tf.clip_by_value(wanted, 0, len(cents) - 1)
    weights = tf.gather(activations, bins, batch_dims=len(activations.shape) - 1)
    if neighbourhood == "crepe":
        weights *= tf.cast(bins == wanted, tf.float32)
    moments = tf.reduce_sum(weights * tf.cast(bins - centres[..., None], tf.float32), axis=-1)
    offsets = moments / tf.maximum(tf.reduce_sum(weights, axis=-1), 1e-12)
    f0_hz = 10 * 2 ** ((tf.gather(cents, centres) + CENTS_PER_BIN * offsets) / 1200)
    return f0_hz, tf.reduce_max(activations, axis=-1)


def decode_path(logits: tf.Tensor, bins: tf.Tensor, neighbourhood: Neighbourhood) -> tf.Tensor:
    """Twin of the f0 of `resine.dsp.pitch.tracking.decode_track`, given its path."""
    on_path = tf.stop_gradient(tf.gather(logits, bins, batch_dims=2))
    weights = tf.exp(tf.clip_by_value(logits - on_path[..., None], -40.0, 40.0))
    f0_hz = decode_activations(weights, centres=bins, neighbourhood=neighbourhood)[0]
    return tf.clip_by_value(f0_hz, *search_range(MIN_F0_HZ, MAX_F0_HZ))
