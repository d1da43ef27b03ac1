"""Consistency between two sets of sinusoids, each [batch, frames, partials] in any order."""

import tensorflow as tf

from resine.losses.basics import frame_mean, hz_to_midi, mixture_log_density, shares


def kernel_density_loss(
    amplitudes_a: tf.Tensor,
    frequencies_a_hz: tf.Tensor,
    amplitudes_b: tf.Tensor,
    frequencies_b_hz: tf.Tensor,
    *,
    width_semitones: float = 0.1,
    amplitude_weight: float = 1.0,
    outlier_density: float = 0.0,
    frame_weights: tf.Tensor | None = None,
) -> tf.Tensor:
    """How unlikely each set is under Gaussians placed on the other, plus their level difference.

    An `outlier_density` above 0 caps what one stray partial can cost.
    """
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


def wasserstein_loss(
    amplitudes_a: tf.Tensor,
    frequencies_a_hz: tf.Tensor,
    amplitudes_b: tf.Tensor,
    frequencies_b_hz: tf.Tensor,
    *,
    frame_weights: tf.Tensor | None = None,
) -> tf.Tensor:
    """Amplitude times semitones that must move to turn one set into the other.

    As in ddsp the amplitudes are taken as they are; pass shares for a true Wasserstein distance.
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
