"""The wavetable synthesizer."""

from typing import Annotated

import numpy as np
import tensorflow as tf

from resine.shapes import Curve, shapes_conformed
from resine.synth.hops import HopLayout
from resine.synth.processor import Controls, Synthesizer, exp_sigmoid, serializable

Tables = Annotated[tf.Tensor, "batch frames|1 points"]


@serializable
class Wavetable(Synthesizer):
    """One period, read over and over at f0. Its overtones above Nyquist alias.

    Args:
        sample_rate: Of the audio, in hertz.
        frame_rate: Frames of controls per second.
        **kwargs: Those of a Keras layer, such as `name`.

    Example:
        >>> triangle, ones = tf.constant([[[0.0, 1.0, 0.0, -1.0]]]), tf.ones([1, 200])
        >>> sound = synth.Wavetable().get_signal(ones, triangle, 2000 * ones)
        >>> sound[0, :8].numpy().tolist()
        [0.0, 0.5, 1.0, 0.5, 0.0, -0.5, -1.0, -0.5]
    """

    @shapes_conformed
    def get_controls(self, amplitude: Curve, wavetables: Tables, f0_hz: Curve) -> Controls:
        """The arguments of `get_signal`.

        Args:
            amplitude: [batch, frames], any values; scaled by `exp_sigmoid`.
            wavetables: [batch, frames or 1, points], any values; scaled by tanh.
            f0_hz: [batch, frames], in hertz; passed on as it is.
        """
        tables = tf.tanh(wavetables)
        return {"amplitude": exp_sigmoid(amplitude), "wavetables": tables, "f0_hz": f0_hz}

    @shapes_conformed
    def get_signal(
        self, amplitude: Curve, wavetables: Tables, f0_hz: Curve, sample_count: int | None = None
    ) -> tf.Tensor:
        """[batch, samples] audio.

        Args:
            amplitude: [batch, frames], linear gains.
            wavetables: [batch, frames or 1, points], usually from -1 to 1. Straight lines join
                the points, the last point to the first, and each frame to the next.
            f0_hz: [batch, frames], in hertz.
            sample_count: The length; by default a hop for each frame.
        """
        grid = self._grid("amplitude", amplitude, sample_count)
        amplitude, wavetables, f0_hz = grid.filled(amplitude, wavetables, f0_hz)
        layout, (_, table_count, points) = HopLayout(grid), wavetables.shape
        # Reading starts at the table's first point, so a sample's own step does not count.
        cycles = layout.running_glide(f0_hz[..., None]).at(np.arange(-1.0, layout.width - 1))
        places = (cycles[:, :, 0] - tf.stop_gradient(tf.floor(cycles[:, :, 0]))) * points
        below = tf.stop_gradient(tf.floor(places))
        between, below = tf.cast(places - below, tf.float32), tf.cast(below, tf.int32)
        flat = tf.reshape(wavetables, [-1, table_count * points])
        firsts = points * np.minimum(np.arange(grid.frame_count), table_count - 1)[:, None]

        def read(first: np.ndarray) -> tf.Tensor:
            low, high = (
                tf.gather(flat, first + (below + i) % points, batch_dims=1) for i in (0, 1)
            )
            return low + (high - low) * between

        gains = layout.cross_fade(amplitude[:, :-1, None], amplitude[:, 1:, None])
        return gains * layout.interpolate(read(firsts[:-1]), read(firsts[1:]))
