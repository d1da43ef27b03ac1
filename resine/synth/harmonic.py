"""The harmonic oscillator."""

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from resine.core.grid import TimeGrid
from resine.shapes import Curve, PerHarmonic, shapes_conformed
from resine.synth.hops import HopLayout, both_frames, to_radians
from resine.synth.processor import Controls, Synthesizer, exp_sigmoid, serializable


class HarmonicControls(NamedTuple):
    """See `resine.Harmonics`."""

    f0_hz: tf.Tensor  # [batch, frames]
    amplitude: tf.Tensor  # [batch, frames]
    distribution: tf.Tensor  # [batch, frames, harmonics]
    phases_rad: tf.Tensor | None = None  # like distribution


@serializable
class Harmonic(Synthesizer):
    """Sines at whole multiples of f0. A harmonic at or above Nyquist is silent.

    Args:
        sample_rate: Of the audio, in hertz.
        frame_rate: Frames of controls per second.
        **kwargs: Those of a Keras layer, such as `name`.

    Example:
        >>> f0_hz = tf.fill([1, 200], 330.0)
        >>> sound = synth.Harmonic()(tf.zeros([1, 200]), tf.zeros([1, 200, 8]), f0_hz)
        >>> round(float(np.median(resine.track_pitch(resine.Audio(sound, 16000)).f0_hz)))
        330
    """

    @shapes_conformed
    def get_controls(self, amplitude: Curve, distribution: PerHarmonic, f0_hz: Curve) -> Controls:
        """The arguments of `get_signal`, without phases.

        Args:
            amplitude: [batch, frames], any values; scaled by `exp_sigmoid`.
            distribution: [batch, frames, harmonics], any values; scaled by `exp_sigmoid`, and
                then to sum to 1 below Nyquist.
            f0_hz: [batch, frames], in hertz; passed on as it is.
        """
        distribution = normalize_distribution(exp_sigmoid(distribution), f0_hz, self.sample_rate)
        return {"amplitude": exp_sigmoid(amplitude), "distribution": distribution, "f0_hz": f0_hz}

    @shapes_conformed
    def get_signal(
        self,
        amplitude: Curve,
        distribution: PerHarmonic,
        f0_hz: Curve,
        phases_rad: PerHarmonic | None = None,
        sample_count: int | None = None,
    ) -> tf.Tensor:
        """[batch, samples] audio.

        Args:
            amplitude: [batch, frames], the sum of the harmonics' linear peak amplitudes.
            distribution: [batch, frames, harmonics], each harmonic's share, from 0 to 1.
            f0_hz: [batch, frames], in hertz, from 0 up.
            phases_rad: Like `distribution`: cosine phases at the frames. None runs sines on from
                time 0.
            sample_count: The length; by default a hop for each frame.
        """
        grid = self._grid("amplitude", amplitude, sample_count)
        controls = HarmonicControls(*grid.filled(f0_hz, amplitude, distribution, phases_rad))
        return harmonic_oscillator(controls, grid)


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
    below = harmonic_frequencies_hz(f0_hz, distribution) < grid.sample_rate / 2
    amplitudes = both_frames(tf.where(below, amplitude[..., None] * distribution, 0.0))
    layout = HopLayout(grid)
    if phases_rad is None:
        glide = layout.running_glide(f0_hz[..., None])
        cosines, sines = tf.zeros_like(amplitudes), amplitudes
    else:
        glide, hop_cycles = layout.local_glide(f0_hz[..., None])
        arriving = phases_rad[:, 1:] - to_radians(hop_cycles) * harmonic_numbers(distribution)
        offsets = tf.stack([phases_rad[:, :-1], arriving], axis=2)
        cosines, sines = amplitudes * tf.cos(offsets), -amplitudes * tf.sin(offsets)
    angles = to_radians(glide.at(np.arange(layout.width, dtype=np.float64)))
    pair = _fourier_series(angles, cosines, sines)
    return layout.cross_fade(*tf.unstack(pair, num=2, axis=2))


@tf.custom_gradient
def _fourier_series(angles: tf.Tensor, cosines: tf.Tensor, sines: tf.Tensor) -> Any:
    """The sum over k of `cosines[k - 1] * cos(k * angle) + sines[k - 1] * sin(k * angle)`.

    Angles are [batch, hops, 1, width], coefficients [batch, hops, 2, harmonics] and the result
    [batch, hops, 2, width]. Writing k as coarse + fine turns the sum into a matrix product, so a
    sample needs about 4 * sqrt(harmonics) sines and cosines, and so does its gradient.
    """
    batch, hops, _, count = tf.unstack(tf.shape(sines), num=4)
    columns = tf.cast(tf.math.ceil(tf.sqrt(2 * tf.cast(count, tf.float32))), tf.int32)
    rows = (count + columns - 1) // columns

    def waves(numbers: tf.Tensor) -> tf.Tensor:
        multiples = angles * tf.cast(numbers, tf.float32)[:, None]
        return tf.concat([tf.cos(multiples), tf.sin(multiples)], axis=2)

    fine, coarse = waves(1 + tf.range(columns)), waves(columns * tf.range(rows))[:, :, None]

    def series(*coefficients: tf.Tensor) -> tf.Tensor:
        padding = [[0, 0], [0, 0], [0, 0], [0, rows * columns - count]]
        p, q = (tf.reshape(tf.pad(x, padding), [-1, rows, columns]) for x in coefficients)
        matrix = tf.concat([tf.concat([p, q], axis=2), tf.concat([q, -p], axis=2)], axis=1)
        inner = tf.matmul(tf.reshape(matrix, [batch, hops, 4 * rows, 2 * columns]), fine)
        inner = tf.reshape(inner, [batch, hops, 2, 2 * rows, angles.shape[-1]])
        return tf.reduce_sum(inner * coarse, axis=3)

    def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, ...]:
        numbers = harmonic_numbers(sines)
        slopes = series(numbers * sines, -numbers * cosines)
        spread = tf.reshape(upstream[:, :, :, None] * coarse, [batch, hops, 4 * rows, -1])
        blocks = tf.reshape(tf.matmul(spread, fine, transpose_b=True), [-1, 2 * rows, 2 * columns])
        (cos_cos, cos_sin), (sin_cos, sin_sin) = (
            tf.split(half, 2, axis=2) for half in tf.split(blocks, 2, axis=1)
        )
        on_coefficients = (
            tf.reshape(x, [batch, hops, 2, rows * columns])[..., :count]
            for x in (cos_cos - sin_sin, cos_sin + sin_cos)
        )
        return tf.reduce_sum(upstream * slopes, axis=2, keepdims=True), *on_coefficients

    return tf.ensure_shape(series(cosines, sines), [*sines.shape[:3], angles.shape[-1]]), gradient
