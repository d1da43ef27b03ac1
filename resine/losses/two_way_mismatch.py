"""Two-way mismatch (Maher and Beauchamp 1994) between f0 candidates and sinusoids.

One way asks whether each sinusoid sits on a harmonic; the other, whether each harmonic has a
sinusoid. Candidates are [batch, frames, candidates] and sinusoids [batch, frames, partials].
"""

from functools import partial
from typing import Annotated

import numpy as np
import tensorflow as tf

from resine.core.decoding import BIN_COUNT, CREPE_BIN_COUNT
from resine.core.errors import OptionError
from resine.dsp.pitch.mismatch import AUDIBLE_SHARE, CHECKED_HARMONICS, TOOTH_WIDTH, mismatch_table
from resine.losses.basics import frame_mean, hz_to_midi, mixture_log_density, shares
from resine.shapes import PerPartial, shapes_alike

Candidates = Annotated[tf.Tensor, "batch frames candidates"]

TEMPERATURE = 0.05


def mismatch_per_candidate(
    candidates_hz: tf.Tensor, frequencies_hz: tf.Tensor, amplitudes: tf.Tensor
) -> tf.Tensor:
    """From 0 for a perfect fit to 2; the form that training uses.

    Unlike ddsp's, the comb has no last tooth, so a bass note's high partials still fit; and
    harmonics above the highest sinusoid are not missed, so a pure sine is its own f0.
    """
    ratios = frequencies_hz[:, :, None, :] / tf.maximum(candidates_hz[..., None], 1.0)
    weights = shares(amplitudes)[:, :, None, :]
    off_comb = 1 - _tooth(ratios - tf.maximum(tf.round(ratios), 1.0))
    stray = tf.reduce_sum(weights * off_comb, axis=-1)

    numbers = np.arange(1, CHECKED_HARMONICS + 1, dtype=np.float32)
    offsets, weights = ratios[..., None, :] - numbers[:, None], weights[..., None, :]
    found = tf.reduce_sum(weights * _tooth(offsets), axis=-1)
    reached = tf.reduce_sum(weights * tf.cast(offsets > -0.5, tf.float32), axis=-1)
    expected = tf.stop_gradient(reached / (reached + 10 * AUDIBLE_SHARE)) / np.sqrt(numbers)
    missing = AUDIBLE_SHARE / (found + AUDIBLE_SHARE)
    return stray + tf.reduce_sum(shares(expected) * missing, axis=-1)


@shapes_alike
def two_way_mismatch_loss(
    candidates_hz: Candidates,
    frequencies_hz: PerPartial,
    amplitudes: PerPartial,
    *,
    temperature: float = 0.05,
    frame_weights: tf.Tensor | None = None,
) -> tf.Tensor:
    """How badly each frame's best f0 explains its sinusoids; a scalar from 0 to 2.

    It adds the share of the amplitude that lies off the harmonics and the share of the low
    harmonics that are missing (Maher and Beauchamp 1994). Unlike ddsp's, it is least at the true
    f0 for a pure sine and for a bass note too.

    Args:
        candidates_hz: [batch, frames, candidates], values of f0 in hertz.
        frequencies_hz: [batch, frames, partials], the sinusoids that f0 should explain.
        amplitudes: Theirs, linear and at least 0.
        temperature: Of the soft minimum over the candidates; above 0.
        frame_weights: [batch, frames]; a weight of 0 drops a frame.

    Example:
        >>> hz, ones = tf.constant([[[220.0]]]), tf.ones([1, 1, 1])
        >>> true, low = (losses.two_way_mismatch_loss(f0, hz, ones) for f0 in (hz, hz / 2))
        >>> bool(true < low)
        True
    """
    if not temperature > 0:
        raise OptionError(f"temperature must be above 0, not {temperature}")
    mismatch = mismatch_per_candidate(candidates_hz, frequencies_hz, amplitudes)
    best = tf.reduce_sum(mismatch * tf.nn.softmax(-mismatch / temperature), axis=-1)
    return frame_mean(best, frame_weights)


@shapes_alike
def ddsp_two_way_mismatch_loss(
    candidates_hz: Candidates,
    frequencies_hz: PerPartial,
    amplitudes: PerPartial,
    *,
    sample_rate: int = 16000,
) -> tf.Tensor:
    """The form of Engel et al. 2020 at ddsp's defaults, for comparison with that work.

    It rewards octave errors when the partials and its 30-tooth comb do not cover each other.

    Args:
        candidates_hz: [batch, frames, candidates], values of f0 in hertz.
        frequencies_hz: [batch, frames, partials], the sinusoids that f0 should explain.
        amplitudes: Theirs, linear and at least 0.
        sample_rate: In hertz; harmonics above its Nyquist frequency are not missed.

    Example:
        >>> hz, ones = tf.constant([[[220.0]]]), tf.ones([1, 1, 1])
        >>> true, low = (losses.ddsp_two_way_mismatch_loss(f0, hz, ones) for f0 in (hz, hz / 2))
        >>> bool(true < low)
        False
    """
    teeth = tf.range(1.0, 31.0)
    ratios = frequencies_hz[:, :, None, :] / tf.maximum(candidates_hz[..., None], 1e-7)
    on_comb = mixture_log_density(ratios, teeth, tf.ones_like(teeth), TOOTH_WIDTH)
    stray = -tf.reduce_sum(shares(amplitudes)[:, :, None, :] * on_comb, axis=-1)

    harmonics_hz = candidates_hz[..., None] * teeth[:CHECKED_HARMONICS]
    notes, weights = hz_to_midi(frequencies_hz)[:, :, None], amplitudes[:, :, None]
    on_sinusoid = mixture_log_density(hz_to_midi(harmonics_hz), notes, weights, width=0.5)
    below_nyquist = shares(tf.cast(harmonics_hz < sample_rate / 2, tf.float32))
    importance = tf.linspace(1.0, 1 / CHECKED_HARMONICS, CHECKED_HARMONICS)
    mismatch = stray - tf.reduce_sum(below_nyquist * importance * on_sinusoid, axis=-1)
    return tf.reduce_mean(mismatch * tf.nn.softmax(-mismatch))


def _tooth(offsets: tf.Tensor) -> tf.Tensor:
    return tf.exp(-0.5 * tf.minimum(tf.square(offsets / TOOTH_WIDTH), 100.0))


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
