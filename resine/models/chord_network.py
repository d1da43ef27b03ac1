"""Which keys sound, and which begin, in each 20 ms step.

The features lie on the first axis, so that every layer is one large matrix product.
"""

from itertools import count

import keras
import numpy as np
import tensorflow as tf

from resine.core.chord_config import KEY_COUNT, ChordConfig
from resine.dsp.notes.chord_features import CHANNELS, SEMITONES
from resine.models.network import EXPORTING, Network
from resine.pretrained.chords import CHORD_NETWORK

# Semitones to a key's harmonics, its neighbours, and the notes that it could be a harmonic of.
_TEMPLATE = (-24, -19, -12, -1, 0, 1, 7, 12, 19, 24, 28, 31, 34, 36, 38, 40)
_LINKED = (1, 7, 12, 19, 24)


class ChordNetwork(Network):
    def __init__(self, config: ChordConfig, seed: int = 0) -> None:
        super().__init__(CHORD_NETWORK, grid=(None, None, CHANNELS, SEMITONES))
        self.config, rng, numbers = config, np.random.default_rng(seed), count()
        width, links = config.width, config.link_width

        def weight(values: np.ndarray) -> keras.Variable:
            start = keras.initializers.Constant(values.astype(np.float32))
            return self.add_weight(values.shape, start, name=f"w{next(numbers)}")

        def matrix(rows: int, columns: int, gain: float = 1.0) -> keras.Variable:
            return weight(rng.normal(0, gain / np.sqrt(columns), (rows, columns)))

        intervals = np.isin(np.abs(np.arange(1 - KEY_COUNT, KEY_COUNT)), _LINKED)
        self.first = matrix(width, len(_TEMPLATE) * CHANNELS, 3)
        self.register = weight(np.zeros((width, KEY_COUNT)))
        self.blocks = [
            [
                matrix(links, width),
                weight(rng.normal(0, 0.3, (links, len(intervals))) * intervals),
                matrix(width, 3 * width + links),
                weight(np.zeros((width, 1))),
                matrix(width, width, 0.3),
            ]
            for _ in config.dilations
        ]
        self.last, self.bias = matrix(2, width, 0.1), weight(np.array([[-3.0], [-5.0]]))
        self.create_weights()

    def call(self, grid: tf.Tensor) -> dict[str, tf.Tensor]:
        """Logits of shape [batch, steps, KEY_COUNT]."""
        batch, steps, width = tf.shape(grid)[0], tf.shape(grid)[1], self.config.width
        below, above = -min(_TEMPLATE), max(_TEMPLATE) + KEY_COUNT - SEMITONES
        planes = tf.pad(tf.transpose(grid, [2, 0, 1, 3]), [[0, 0]] * 3 + [[below, above]])
        stacked = tf.concat([planes[..., below + s : below + s + KEY_COUNT] for s in _TEMPLATE], 0)
        state = _mixed(self.first, stacked)
        state = tf.reshape(state, [width, -1, KEY_COUNT]) + self.register[:, None]
        state = tf.reshape(tf.nn.relu(state), [width, -1])
        keys = np.arange(KEY_COUNT)
        for dilation, (narrowing, links, kernel, bias, out) in zip(
            self.config.dilations, self.blocks, strict=True
        ):
            # Each link is a filter over all intervals between two keys.
            by_interval = tf.gather(links, keys[:, None] - keys + KEY_COUNT - 1, axis=1)
            linked = tf.reshape(_mixed(narrowing, state), [self.config.link_width, -1, KEY_COUNT])
            linked = tf.reshape(linked @ by_interval, [self.config.link_width, -1])
            # The examples of a batch lie end to end, so at their edges they see each other.
            seen = _over_time(kernel, state, linked, dilation)
            state += _mixed(out, tf.nn.relu(seen + bias))
        logits = tf.reshape(_mixed(self.last, state) + self.bias, [2, batch, steps, KEY_COUNT])
        return {"sounding": logits[0], "starting": logits[1]}


def _over_time(
    kernel: keras.Variable, state: tf.Tensor, linked: tf.Tensor, dilation: int
) -> tf.Tensor:
    """The kernel's columns weigh an earlier step, this one, a later one, and then the links."""
    width, shift = kernel.shape[0], dilation * KEY_COUNT
    if EXPORTING.get():  # ONNX Runtime's convolution copies less, but TensorFlow's is slow.
        taps = tf.transpose(tf.reshape(kernel[:, : 3 * width], [width, 3, 1, width]), [1, 2, 3, 0])
        image = tf.reshape(state, [1, width, -1, KEY_COUNT])
        padding = [[0, 0], [0, 0], [dilation, dilation], [0, 0]]
        seen = tf.nn.conv2d(image, taps, 1, padding, "NCHW", [1, 1, dilation, 1])
        return tf.reshape(seen, [width, -1]) + tf.matmul(kernel[:, 3 * width :], linked)
    earlier = tf.pad(state, [[0, 0], [shift, 0]])[:, :-shift]
    later = tf.pad(state, [[0, 0], [0, shift]])[:, shift:]
    return _mixed(kernel, tf.concat([earlier, state, later, linked], 0))


def _mixed(weights: keras.Variable, features: tf.Tensor) -> tf.Tensor:
    return tf.matmul(weights, tf.reshape(features, [weights.shape[1], -1]))
