"""The sinusoidal encoder: corrects spectral peaks, drops those that are noise, and adds noise."""

import keras
import numpy as np
import tensorflow as tf

from resine.core.config import ModelConfig
from resine.dsp.proposals import FEATURE_COUNT, LOG_SCALE, PROMINENCE_FEATURE, WINDOW_COUNT
from resine.models.network import Network, correction, dense, hidden
from resine.models.noise_head import NoiseHead

# The classical start plays the middle window's peaks that stand this far above their surroundings.
CLASSICAL_PROMINENCE_DB = 10.0
_CLASSICAL_WINDOWS = np.array([0, 1, 0], np.float32)
_GATE_SLOPE = 8.0
_SHIFT_HZ = 2.0


class SinusoidNetwork(Network):
    """Works on one proposal at a time, with a summary of its frame for context."""

    def __init__(self, width: int) -> None:
        super().__init__(name="sinusoids")
        self.prominence_db = CLASSICAL_PROMINENCE_DB
        self.first = hidden(width, "first")
        self.second = hidden(width, "second", activation=None)
        self.context = hidden(width, "context", activation=None)
        self.correction = correction(3 + 2 * WINDOW_COUNT)

    def input_shapes(self) -> dict[str, tuple[int | None, ...]]:
        return {
            "features": (None, None, None, FEATURE_COUNT),
            "peak_hz": (None, None, None, WINDOW_COUNT),
            "peak_amplitudes": (None, None, None, WINDOW_COUNT),
        }

    def call(
        self, features: tf.Tensor, peak_hz: tf.Tensor, peak_amplitudes: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        """Inputs are `Proposals` with a batch axis. A sinusoid is its peaks times their gains."""
        states = dense(self.first, features)
        loudness = _sum_windows(peak_amplitudes)
        weights = loudness / (tf.reduce_sum(loudness, axis=-1, keepdims=True) + 1e-12)
        summary = tf.matmul(weights[:, :, None, :], states)
        states = tf.nn.relu(dense(self.second, states) + dense(self.context, summary))
        presence, gate, shift, gains, trust = tf.split(
            dense(self.correction, states), [1, 1, 1, WINDOW_COUNT, WINDOW_COUNT], axis=-1
        )

        threshold = LOG_SCALE * self.prominence_db / 20 * float(np.log(10))
        prominent = features[..., PROMINENCE_FEATURE : PROMINENCE_FEATURE + 1] - threshold
        window_gains = tf.sigmoid(_GATE_SLOPE * prominent + 4 * gate) * (_CLASSICAL_WINDOWS + gains)
        votes = tf.exp(4 * tf.tanh(0.5 * trust) + 3 * _CLASSICAL_WINDOWS) * peak_amplitudes
        mean_hz = _sum_windows(votes * peak_hz) / (_sum_windows(votes) + 1e-15)
        return {
            "frequencies_hz": tf.nn.relu(mean_hz + _SHIFT_HZ * tf.tanh(shift[..., 0])),
            "window_gains": window_gains,
            "amplitudes": tf.abs(_sum_windows(window_gains * peak_amplitudes)),
            "presence_logits": (4 * prominent + 2 * presence)[..., 0],
        }


def _sum_windows(values: tf.Tensor) -> tf.Tensor:
    """A matrix product is much faster than a reduction over so short an axis."""
    flat = tf.matmul(tf.reshape(values, [-1, WINDOW_COUNT]), tf.ones([WINDOW_COUNT, 1]))
    return tf.reshape(flat, tf.shape(values)[:-1])


class SinusoidalEncoder(keras.layers.Layer):
    """The first stage's two networks."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(name="sinusoidal_encoder")
        self.sinusoids = SinusoidNetwork(config.sinusoid_width)
        self.noise = NoiseHead(config.head_width, "sinusoidal_noise")
        self.built = True

    @property
    def networks(self) -> tuple[Network, ...]:
        return self.sinusoids, self.noise
