"""The network that turns the residual's band powers into noise magnitudes."""

import numpy as np
import tensorflow as tf

from resine.models.network import Network, correction, dense, hidden

_POWER_FLOOR = 1e-22
# The classical start uses the long window at 0 Hz and the short one from this band up (1.5 kHz).
_CROSSOVER_BAND = 25


class NoiseHead(Network):
    """Blends and scales the two windows' powers, band by band, from ratios alone."""

    def __init__(self, width: int, name: str) -> None:
        super().__init__(name=name)
        self.first, self.second = hidden(width, "first"), hidden(width, "second")
        self.correction = correction(2)

    def input_shapes(self) -> dict[str, tuple[int | None, ...]]:
        return {"powers": (None, None, None, 3)}

    def call(self, powers: tf.Tensor) -> dict[str, tf.Tensor]:
        """[batch, frames, bands, 3] from `propose_noise` to [batch, frames, bands] magnitudes."""
        levels = tf.stop_gradient(tf.math.log(powers + _POWER_FLOOR))
        own, long = levels[..., :2], levels[..., 1:2]
        in_time, in_band = _repeat_edges(own, 1, 2), _repeat_edges(own, 2, 1)
        neighbours = [in_time[:, :-4], in_time[:, 1:-3], in_time[:, 3:-1], in_time[:, 4:]]
        neighbours += [in_band[:, :, :-2], in_band[:, :, 2:]]
        ratios = [neighbour - own for neighbour in neighbours]
        ratios += [levels[..., :1] - long, 0.3 * (levels[..., 2:] - long)]
        band = tf.cast(tf.range(tf.shape(powers)[2]), tf.float32)[:, None] + tf.zeros_like(long)
        place = [tf.minimum(band / 40, 2.0) - 1, 2 / (band + 1)]
        features = tf.clip_by_value(0.6 * tf.concat(ratios + place, axis=-1), -3.0, 3.0)

        change = dense(self.correction, dense(self.second, dense(self.first, features)))
        short_share = tf.clip_by_value(band / _CROSSOVER_BAND, 0.05, 0.95)
        blend = tf.concat([short_share, 1 - short_share], axis=-1)
        gains = blend * tf.exp(float(np.log(100)) * tf.tanh(0.4 * change))
        return {"magnitudes": tf.sqrt(tf.reduce_sum(gains * powers[..., :2], -1) + 1e-30)}


def _repeat_edges(values: tf.Tensor, axis: int, count: int) -> tf.Tensor:
    first = values[:, :1] if axis == 1 else values[:, :, :1]
    last = values[:, -1:] if axis == 1 else values[:, :, -1:]
    return tf.concat([*[first] * count, values, *[last] * count], axis=axis)
