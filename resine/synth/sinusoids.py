"""The sinusoid bank."""

from typing import Annotated, Any, NamedTuple

import numpy as np
import tensorflow as tf

from resine.core.grid import TimeGrid
from resine.shapes import shapes_conformed
from resine.synth.hops import Glide, HopLayout, both_frames
from resine.synth.processor import Controls, Synthesizer, exp_sigmoid, serializable

_LOWEST_HZ = 440 * 2 ** (-69 / 12)  # MIDI note 0
PerSinusoid = Annotated[tf.Tensor, "batch frames sinusoids"]


class SinusoidControls(NamedTuple):
    """All [batch, frames, slots]; see `resine.Sinusoids`."""

    frequencies_hz: tf.Tensor
    amplitudes: tf.Tensor
    phases_rad: tf.Tensor | None = None


@serializable
class SinusoidBank(Synthesizer):
    """Sinusoids at free frequencies. One at or above Nyquist is silent.

    Args:
        sample_rate: Of the audio, in hertz.
        frame_rate: Frames of controls per second.
        **kwargs: Those of a Keras layer, such as `name`.

    Example:
        >>> ones = tf.ones([1, 200, 2])
        >>> sound = synth.SinusoidBank().get_signal(ones * [0.1, 0.3], ones * [440.0, 1234.0])
        >>> int(np.abs(np.fft.rfft(sound[0])).argmax())
        1234
    """

    @shapes_conformed
    def get_controls(self, amplitudes: PerSinusoid, frequencies: PerSinusoid) -> Controls:
        """The arguments of `get_signal`, without phases.

        Args:
            amplitudes: [batch, frames, sinusoids], any values; scaled by `exp_sigmoid`.
            frequencies: Like `amplitudes`; a sigmoid spreads them evenly in pitch, from 8.2 Hz to
                Nyquist.
        """
        span = float(np.log(self.sample_rate / 2 / _LOWEST_HZ))
        frequencies_hz = _LOWEST_HZ * tf.exp(span * tf.sigmoid(frequencies))
        return {"amplitudes": exp_sigmoid(amplitudes), "frequencies_hz": frequencies_hz}

    @shapes_conformed
    def get_signal(
        self,
        amplitudes: PerSinusoid,
        frequencies_hz: PerSinusoid,
        phases_rad: PerSinusoid | None = None,
        sample_count: int | None = None,
    ) -> tf.Tensor:
        """[batch, samples] audio.

        Args:
            amplitudes: [batch, frames, sinusoids], linear peak values.
            frequencies_hz: Like `amplitudes`, in hertz, from 0 up.
            phases_rad: Like `amplitudes`: cosine phases at the frames. With them each frame is a
                steady grain of its own. With None each sinusoid is a sine that runs on from time 0.
            sample_count: The length; by default a hop for each frame.
        """
        grid = self._grid("amplitudes", amplitudes, sample_count)
        controls = SinusoidControls(*grid.filled(frequencies_hz, amplitudes, phases_rad))
        return sinusoid_bank(controls, grid)


def sinusoid_bank(controls: SinusoidControls, grid: TimeGrid) -> tf.Tensor:
    """[batch, samples] audio. A sinusoid at or above Nyquist is silent."""
    frequencies_hz, amplitudes, phases_rad = controls
    amplitudes = tf.where(frequencies_hz < grid.sample_rate / 2, amplitudes, 0.0)
    layout = HopLayout(grid)
    if phases_rad is None:
        # Within one hop float32 is exact enough, and no error outlives its hop.
        glide = [tf.cast(2 * np.pi * x, tf.float32) for x in layout.running_glide(frequencies_hz)]
        pair = _gliding_sines(both_frames(amplitudes), Glide(*glide), layout.width)
        return layout.cross_fade(*tf.unstack(pair, num=2, axis=2))

    # Each grain starts one hop before its frame's centre.
    starts = np.append(layout.starts[0] - layout.width, layout.starts)
    lead = (starts - grid.centres()).astype(np.float32)[:, None]
    steps_rad = frequencies_hz * (2 * np.pi / grid.sample_rate)
    grains = _steady_grains(amplitudes, phases_rad + lead * steps_rad, steps_rad, 2 * layout.width)
    shortfall = layout.width - np.diff(starts)  # 1 after a hop that was rounded down
    leaving = grains[:, :-1, layout.width : 2 * layout.width]
    if shortfall.any():
        earlier = grains[:, :-1, layout.width - 1 : 2 * layout.width - 1]
        leaving = tf.where(shortfall[:, None] > 0, earlier, leaving)
    return layout.cross_fade(leaving, grains[:, 1:, : layout.width])


def _gliding_sines(amplitudes: tf.Tensor, glide_rad: Glide, width: int) -> tf.Tensor:
    """[batch, hops, 2, width] sums of sines, under [batch, hops, 2, slots] amplitudes.

    Its gradient is two matrix products, and keeps no samples-by-slots array but the angles.
    """
    ramp = np.arange(width, dtype=np.float32)

    @tf.custom_gradient
    def sums(amplitudes: tf.Tensor, *glide: tf.Tensor) -> Any:
        angles = Glide(*glide).at(ramp)

        def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, ...]:
            weighted = tf.concat([upstream * ramp**power for power in range(3)], axis=2)
            moments = tf.split(tf.matmul(weighted, tf.cos(angles), transpose_b=True), 3, axis=2)
            on_glide = (tf.reduce_sum(amplitudes * moment, axis=2) for moment in moments)
            return tf.matmul(upstream, tf.sin(angles), transpose_b=True), *on_glide

        return tf.matmul(amplitudes, tf.sin(angles)), gradient

    return sums(amplitudes, *glide_rad)


def _steady_grains(
    amplitudes: tf.Tensor, phases_rad: tf.Tensor, steps_rad: tf.Tensor, length: int
) -> tf.Tensor:
    """Sums of steady cosines, [batch, frames, at least `length`].

    Writing sample n as coarse + fine turns the sum into a matrix product, which needs only
    4 * sqrt(length) sines and cosines per partial. The gradient uses the same ones again.
    """
    side = int(np.ceil(np.sqrt(length)))
    ramp = np.arange(side, dtype=np.float32)[:, None]
    samples = side * ramp + ramp.T

    @tf.custom_gradient
    def squares(amplitudes: tf.Tensor, phases_rad: tf.Tensor, steps_rad: tf.Tensor) -> Any:
        fine = steps_rad[:, :, None] * ramp
        coarse = phases_rad[:, :, None] + side * fine
        cos_fine, sin_fine, cos, sin = tf.cos(fine), tf.sin(fine), tf.cos(coarse), tf.sin(coarse)

        def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, ...]:
            def on_phase(real: tf.Tensor, imaginary: tf.Tensor) -> tf.Tensor:
                return -amplitudes * tf.reduce_sum(sin * real + cos * imaginary, axis=2)

            real, imaginary = tf.matmul(upstream, cos_fine), tf.matmul(upstream, sin_fine)
            timed = upstream * samples
            return (
                tf.reduce_sum(cos * real - sin * imaginary, axis=2),
                on_phase(real, imaginary),
                on_phase(tf.matmul(timed, cos_fine), tf.matmul(timed, sin_fine)),
            )

        scale = amplitudes[:, :, None]
        square = tf.matmul(scale * cos, cos_fine, transpose_b=True)
        return square - tf.matmul(scale * sin, sin_fine, transpose_b=True), gradient

    square = squares(amplitudes, phases_rad, steps_rad)
    return tf.reshape(square, [tf.shape(square)[0], tf.shape(square)[1], side * side])
