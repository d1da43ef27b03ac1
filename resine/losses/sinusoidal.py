"""Consistency between two sets of sinusoids, each [batch, frames, partials] in any order."""

from typing import Annotated

import tensorflow as tf

from resine.core.errors import OptionError
from resine.losses.basics import frame_mean, hz_to_midi, mixture_log_density, shares
from resine.shapes import PerPartial, shapes_alike

PerOtherPartial = Annotated[tf.Tensor, "batch frames other_partials"]


@shapes_alike
def kernel_density_loss(
    amplitudes_a: PerPartial,
    frequencies_a_hz: PerPartial,
    amplitudes_b: PerOtherPartial,
    frequencies_b_hz: PerOtherPartial,
    *,
    width_semitones: float = 0.1,
    amplitude_weight: float = 1.0,
    outlier_density: float = 0.0,
    frame_weights: tf.Tensor | None = None,
) -> tf.Tensor:
    """How unlikely each set of sinusoids is under Gaussians placed on the other; a scalar.

    It is a negative log density, so a close fit is below 0.

    Args:
        amplitudes_a: [batch, frames, partials], linear and at least 0, in any order.
        frequencies_a_hz: Like `amplitudes_a`, in hertz.
        amplitudes_b: The other set, which may have another number of partials.
        frequencies_b_hz: Like `amplitudes_b`, in hertz.
        width_semitones: Each Gaussian's standard deviation; above 0.
        amplitude_weight: Of the difference between the sets' mean amplitudes, which is added.
        outlier_density: Above 0, it caps what one stray partial can cost.
        frame_weights: [batch, frames]; a weight of 0 drops a frame.

    Example:
        >>> ones, hz = tf.ones([1, 1, 2]), tf.constant([[[220.0, 440.0]]])
        >>> near, far = (losses.kernel_density_loss(ones, hz, ones, x * hz) for x in (1.001, 1.01))
        >>> bool(near < far)
        True
    """
    if not width_semitones > 0:
        raise OptionError(f"width_semitones must be above 0, not {width_semitones}")
    notes_a, notes_b = hz_to_midi(frequencies_a_hz), hz_to_midi(frequencies_b_hz)

    def surprise(
        amplitudes: tf.Tensor, notes: tf.Tensor, other_amplitudes: tf.Tensor, other_notes: tf.Tensor
    ) -> tf.Tensor:
        log_density = mixture_log_density(notes, other_notes, other_amplitudes, width_semitones)
        if outlier_density:
            log_density = tf.math.log(tf.exp(log_density) + outlier_density)
        return -tf.reduce_mean(log_density * shares(amplitudes), axis=-1)

    level_gap = tf.abs(tf.reduce_mean(amplitudes_a, -1) - tf.reduce_mean(amplitudes_b, -1))
    return frame_mean(
        surprise(amplitudes_a, notes_a, amplitudes_b, notes_b)
        + surprise(amplitudes_b, notes_b, amplitudes_a, notes_a)
        + amplitude_weight * level_gap,
        frame_weights,
    )


@shapes_alike
def wasserstein_loss(
    amplitudes_a: PerPartial,
    frequencies_a_hz: PerPartial,
    amplitudes_b: PerOtherPartial,
    frequencies_b_hz: PerOtherPartial,
    *,
    frame_weights: tf.Tensor | None = None,
) -> tf.Tensor:
    """Amplitude times semitones that must move to turn one set into the other; a scalar.

    As in ddsp the amplitudes are taken as they are; pass shares for a true Wasserstein distance.

    Args:
        amplitudes_a: [batch, frames, partials], linear and at least 0, in any order.
        frequencies_a_hz: Like `amplitudes_a`, in hertz.
        amplitudes_b: The other set, which may have another number of partials.
        frequencies_b_hz: Like `amplitudes_b`, in hertz.
        frame_weights: [batch, frames]; a weight of 0 drops a frame.

    Example:
        >>> one = tf.ones([1, 1, 1])
        >>> round(float(losses.wasserstein_loss(one, 220 * one, one, 440 * one)))
        12
    """
    notes = hz_to_midi(tf.concat([frequencies_a_hz, frequencies_b_hz], axis=-1))
    order = tf.argsort(notes, axis=-1)
    notes = tf.gather(notes, order, batch_dims=2)
    masses = tf.gather(tf.concat([amplitudes_a, -amplitudes_b], axis=-1), order, batch_dims=2)
    carried = tf.abs(tf.cumsum(masses, axis=-1))[..., :-1]
    work = tf.reduce_sum(carried * (notes[..., 1:] - notes[..., :-1]), axis=-1)
    return frame_mean(work, frame_weights)


def matched_amplitudes(
    frequencies_hz: tf.Tensor, true_amplitudes: tf.Tensor, true_frequencies_hz: tf.Tensor
) -> tf.Tensor:
    """The amplitude of the strongest true partial at each frequency, or 0 if there is none."""
    tolerance_hz = 10 + 0.006 * frequencies_hz[..., None]
    near = tf.abs(frequencies_hz[..., None] - true_frequencies_hz[..., None, :]) < tolerance_hz
    return tf.reduce_max(tf.where(near, true_amplitudes[..., None, :], 0.0), axis=-1)


def presence_loss(
    logits: tf.Tensor, peak_amplitudes: tf.Tensor, matched: tf.Tensor, frame_weights: tf.Tensor
) -> tf.Tensor:
    """Cross-entropy of "this peak is a partial, not noise", favouring the louder peaks."""
    is_partial = tf.cast(matched > 0.5 * peak_amplitudes, tf.float32)
    errors = tf.nn.sigmoid_cross_entropy_with_logits(is_partial, logits)
    return frame_mean(tf.reduce_sum(errors * shares(peak_amplitudes**0.5), -1), frame_weights)


def false_partial_loss(
    amplitudes: tf.Tensor, peak_amplitudes: tf.Tensor, matched: tf.Tensor, frame_weights: tf.Tensor
) -> tf.Tensor:
    """The share of a frame's peak energy that is played as sinusoids although it is noise."""
    is_noise = tf.cast(matched < 0.25 * peak_amplitudes, tf.float32)
    played = tf.reduce_sum(is_noise * tf.abs(amplitudes) * peak_amplitudes, axis=-1)
    return frame_mean(played / (tf.reduce_sum(peak_amplitudes**2, axis=-1) + 1e-12), frame_weights)
