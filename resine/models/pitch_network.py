"""The network that finds the pitch: the same harmonic template slides along the frequency axis."""

import keras
import numpy as np
import tensorflow as tf

from resine.core.decoding import BIN_COUNT, CENTS_PER_BIN
from resine.dsp.salience import BINS_BELOW_PITCH, GRID_BINS, GRID_CHANNELS, LEVEL_FEATURE_COUNT
from resine.models.network import Network, dense, hidden

# Each candidate looks at its harmonics, and at the ratios that would expose an octave error.
_RATIOS = np.array([1 / 3, 1 / 2, 2 / 3, 1, 1.5, 2, 2.5, 3, 3.5, *range(4, 15)])
_BINS_PER_CELL = 3
_CELLS = BIN_COUNT // _BINS_PER_CELL


def _template_bins() -> np.ndarray:
    """[cells * ratios] grid bins; those off the grid point at one extra, empty bin."""
    centres = BINS_BELOW_PITCH + _BINS_PER_CELL * np.arange(_CELLS) + _BINS_PER_CELL // 2
    bins = centres[:, None] + np.round(1200 * np.log2(_RATIOS) / CENTS_PER_BIN).astype(np.int32)
    return np.where((bins >= 0) & (bins < GRID_BINS), bins, GRID_BINS).astype(np.int32).ravel()


class PitchNetwork(Network):
    """Activations peak at the pitch, and their height is the chance that the frame is voiced."""

    def __init__(self, width: int, dilations: tuple[int, ...]) -> None:
        super().__init__(name="pitch")
        self.first = hidden(2 * width, "first")
        self.second = hidden(width, "second", activation=None)
        self.register = self.add_weight(name="register", shape=(_CELLS, width), initializer="zeros")
        self.blocks = [
            keras.layers.Conv2D(width, 3, padding="same", dilation_rate=(d, 1), name=f"block_{i}")
            for i, d in enumerate(dilations)
        ]
        self.rivals = [
            keras.layers.Dense(width, name=f"rivals_{i}") for i in range((len(dilations) + 1) // 2)
        ]
        self.bins = keras.layers.Dense(_BINS_PER_CELL, name="bins")
        self.voicing = [
            keras.layers.Conv1D(32, 5, padding="same", activation="relu", name="voicing_near"),
            keras.layers.Conv1D(32, 9, padding="same", activation="relu", name="voicing_far"),
            keras.layers.Dense(1, name="voicing"),
        ]

    def input_shapes(self) -> dict[str, tuple[int | None, ...]]:
        return {
            "grid": (None, None, GRID_BINS, GRID_CHANNELS),
            "levels": (None, None, LEVEL_FEATURE_COUNT),
        }

    def call(self, grid: tf.Tensor, levels: tf.Tensor) -> dict[str, tf.Tensor]:
        """The salience grid and `level_context`, with a batch axis, to [batch, frames, bins]."""
        batch, frames = tf.shape(grid)[0], tf.shape(grid)[1]
        padded = tf.pad(grid, [[0, 0], [0, 0], [0, 1], [0, 0]])
        stacked = tf.gather(padded, _template_bins(), axis=2)
        stacked = tf.reshape(stacked, [batch, frames, _CELLS, len(_RATIOS) * GRID_CHANNELS])
        states = dense(self.second, dense(self.first, stacked)) + self.register
        strongest = []
        for index, block in enumerate(self.blocks):
            inputs = states
            if index % 2 == 0:  # Every other block, each cell hears how well its rivals do.
                strongest.append(_strongest_cell(states))
                inputs -= self.rivals[index // 2](strongest[-1])
            states += block(tf.nn.relu(inputs))
        states = tf.nn.relu(states)
        cell_logits = dense(self.bins, states)
        logits = tf.reshape(cell_logits, [batch, frames, BIN_COUNT])

        # The maximum needs its gradient: without it, losses on the confidence raise every logit
        # at once, which nothing resists, and training diverges.
        shape = tf.exp(logits - tf.reduce_max(logits, axis=-1, keepdims=True))
        spread = tf.stop_gradient(tf.reduce_sum(shape, axis=-1, keepdims=True))
        attention = tf.stop_gradient(tf.nn.softmax(cell_logits[..., _BINS_PER_CELL // 2]))
        at_pitch = tf.matmul(attention[:, :, None, :], states)
        summary = 0.3 * tf.concat([at_pitch, *strongest], axis=-1)[:, :, 0]
        voicing = tf.concat([summary, levels, 0.5 * tf.math.log(spread) - 1], axis=-1)
        for layer in self.voicing:
            voicing = layer(voicing)
        return {
            "activations": shape * tf.sigmoid(voicing),
            "logits": logits,
            "voicing_logits": voicing[..., 0],
        }


def _strongest_cell(states: tf.Tensor) -> tf.Tensor:
    return tf.nn.max_pool2d(states, (1, _CELLS), (1, _CELLS), "VALID")
