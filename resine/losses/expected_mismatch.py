"""Pitch without labels: two-way mismatch, averaged under a network's belief about the pitch."""

from functools import partial
from typing import Annotated

import tensorflow as tf

from resine.core.decoding import BIN_COUNT, CREPE_BIN_COUNT
from resine.core.errors import OptionError
from resine.dsp.pitch.mismatch import mismatch_table
from resine.losses.basics import frame_mean
from resine.shapes import PerPartial, shapes_alike

TEMPERATURE = 0.05


@shapes_alike
def expected_mismatch_loss(
    logits: Annotated[tf.Tensor, "batch frames bins"],
    frequencies_hz: PerPartial,
    amplitudes: PerPartial,
    *,
    temperature: float = TEMPERATURE,
    frame_weights: tf.Tensor | None = None,
) -> tf.Tensor:
    """Teach pitch without labels: the two-way mismatch that the logits' softmax can expect.

    The mismatch of one decoded f0 has a useful gradient only near the answer; this has one
    everywhere. It is 0 when the softmax is that of `-mismatch / temperature`. Only the logits get
    a gradient.

    Args:
        logits: [batch, frames, bins], over CREPE's 360 bins or Resine's 450. Bins are 20 cents
            apart, from 31.7 Hz and from 25.7 Hz.
        frequencies_hz: [batch, frames, partials], the sinusoids that the pitch should explain.
        amplitudes: Theirs, linear and at least 0.
        temperature: Rewards spread, so that the mean of the bins around the peak falls between
            bins where the pitch does. Above 0.
        frame_weights: [batch, frames]; 0 drops a frame.

    Example:
        >>> hz, amplitudes = tf.constant([[[220.0, 440, 660]]]), tf.ones([1, 1, 3])
        >>> logits = tf.zeros([1, 1, 360])
        >>> with tf.GradientTape() as tape:
        ...     tape.watch(logits)
        ...     loss = losses.expected_mismatch_loss(logits, hz, amplitudes)
        >>> round(31.7 * 2 ** (int(tf.argmin(tape.gradient(loss, logits)[0, 0])) / 60), -1)
        220.0
    """
    if logits.shape[-1] not in (CREPE_BIN_COUNT, BIN_COUNT):
        raise OptionError(
            f"logits must have {CREPE_BIN_COUNT} or {BIN_COUNT} bins, not {logits.shape[-1]}"
        )
    if not temperature > 0:
        raise OptionError(f"temperature must be above 0, not {temperature}")
    tabulate = partial(mismatch_table, bin_count=logits.shape[-1])
    sinusoids = [tf.stop_gradient(frequencies_hz), tf.stop_gradient(amplitudes)]
    mismatch = tf.numpy_function(tabulate, sinusoids, tf.float32, stateful=False)
    return expected_excess(
        logits, tf.ensure_shape(mismatch, logits.shape), frame_weights, temperature
    )


def expected_excess(
    logits: tf.Tensor,
    mismatch: tf.Tensor,
    frame_weights: tf.Tensor | None,
    temperature: float = TEMPERATURE,
) -> tf.Tensor:
    """The same loss, from a `mismatch_table` that has been worked out before."""
    log_belief = tf.nn.log_softmax(logits)
    excess = log_belief - tf.nn.log_softmax(-mismatch / temperature)
    belief = tf.exp(tf.maximum(log_belief, -40.0))  # Denormal numbers are slow.
    return temperature * frame_mean(tf.reduce_sum(belief * excess, axis=-1), frame_weights)
