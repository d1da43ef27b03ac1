"""The sinusoidal encoder: corrects spectral peaks, drops those that are noise, and adds noise."""

import keras
import numpy as np
import tensorflow as tf

from resine.core.config import ModelConfig
from resine.dsp.sinusoids import proposals
from resine.dsp.sinusoids.proposals import FEATURE_COUNT, WINDOW_COUNT
from resine.models.network import Network, correction, dense, hidden
from resine.models.noise_head import NoiseHead

# The classical start plays the middle window's peaks that stand this far above their surroundings.
CLASSICAL_PROMINENCE_DB = 10.0
_CLASSICAL_WINDOWS = np.array([[0], [1], [0]], np.float32)
_PROMINENCE = np.eye(FEATURE_COUNT, dtype=np.float32)[:, [proposals.PROMINENCE_FEATURE]]
_GATE_SLOPE = 8.0
_SHIFT_HZ = 2.0


class SinusoidNetwork(Network):
    """Works on one proposal at a time, with a summary of its frame for context."""

    def __init__(self, width: int) -> None:
        features, peaks = (None, None, None, FEATURE_COUNT), (None, None, None, WINDOW_COUNT)
        super().__init__("sinusoids", features=features, peak_hz=peaks, peak_amplitudes=peaks)
        self.prominence_db = CLASSICAL_PROMINENCE_DB
        self.first = hidden(width, "first")
        self.second = hidden(width, "second", activation=None)
        self.context = hidden(width, "context", activation=None)
        self.correction = correction(3 + 2 * WINDOW_COUNT)
        self.correction.build((None, width))

    def call(
        self, features: tf.Tensor, peak_hz: tf.Tensor, peak_amplitudes: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        """Inputs are `Proposals` with a batch axis. A sinusoid is its peaks times their gains."""
        slots = tf.shape(features)[:-1]
        hz, amplitudes = (_in_rows(x, tf.eye(WINDOW_COUNT)) for x in (peak_hz, peak_amplitudes))
        states = dense(self.first, features)
        loudness = tf.reshape(_sum_rows(amplitudes), slots)
        weights = loudness / (tf.reduce_sum(loudness, axis=-1, keepdims=True) + 1e-12)
        summary = tf.matmul(weights[:, :, None, :], states)
        states = tf.nn.relu(dense(self.second, states) + dense(self.context, summary))
        outputs = _in_rows(states, self.correction.kernel) + self.correction.bias[:, None]
        presence, gate, shift, gains, trust = tf.split(outputs, [1, 1, 1, *[WINDOW_COUNT] * 2])

        threshold = proposals.LOG_SCALE * self.prominence_db / 20 * float(np.log(10))
        prominent = _in_rows(features, _PROMINENCE) - threshold
        window_gains = tf.sigmoid(_GATE_SLOPE * prominent + 4 * gate) * (_CLASSICAL_WINDOWS + gains)
        votes = tf.exp(4 * tf.tanh(0.5 * trust) + 3 * _CLASSICAL_WINDOWS) * amplitudes
        mean_hz = _sum_rows(votes * hz) / (_sum_rows(votes) + 1e-15)
        return {
            "frequencies_hz": tf.reshape(tf.nn.relu(mean_hz + _SHIFT_HZ * tf.tanh(shift)), slots),
            "window_gains": tf.reshape(tf.transpose(window_gains), tf.shape(peak_hz)),
            "amplitudes": tf.reshape(tf.abs(_sum_rows(window_gains * amplitudes)), slots),
            "presence_logits": tf.reshape(4 * prominent + 2 * presence, slots),
        }


def _in_rows(values: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    """Their product as [outputs, proposals]: both runtimes are slow along a short last axis."""
    flat = tf.reshape(values, [-1, values.shape[-1]])
    return tf.matmul(kernel, flat, transpose_a=True, transpose_b=True)


def _sum_rows(values: tf.Tensor) -> tf.Tensor:
    return tf.matmul(tf.ones([1, WINDOW_COUNT]), values)


class SinusoidalEncoder(keras.layers.Layer):
    """The first stage's two networks."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(name="sinusoidal_encoder")
        self.sinusoids = SinusoidNetwork(config.sinusoid_width)
        self.noise = NoiseHead(config.head_width, "sinusoidal_noise")
        self.built = True
