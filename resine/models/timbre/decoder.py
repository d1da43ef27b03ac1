"""The timbre decoder: from pitch and loudness over time to harmonics and noise."""

import keras
import numpy as np
import tensorflow as tf

from resine.core.bands import noise_band_hz
from resine.core.timbre_config import TimbreConfig
from resine.dsp.describe.timbre_features import FEATURE_COUNT
from resine.models.network import Network, correction, dense, hidden

_OWN_HARMONICS = 32  # Up to here each harmonic has an output of its own.
_BODY_LOWEST_HZ = 25.0
_BODY_CELLS_PER_OCTAVE = 48
_BODY_CELLS = 10 * _BODY_CELLS_PER_OCTAVE + 1
_BODY_SCALE = 4.0  # A table has no inputs to amplify its weights, so it would learn too slowly.
_LOG_RANGE = 20.0


class TimbreDecoder(Network):
    """Gives the shape of the spectrum at a power of 1, so the input's dynamics are always kept.

    A harmonic's log amplitude is the sum of three parts: one for its number (a clarinet's weak
    even harmonics), a moving envelope at its frequency (brightness), and a fixed, fine response
    at its frequency (the body's resonances, which turn vibrato into a shimmer).
    """

    def __init__(self, config: TimbreConfig, seed: int = 0) -> None:
        super().__init__(
            "timbre",
            features=(None, None, FEATURE_COUNT),
            harmonic_hz=(None, None, None),
            band_widths_hz=(None, None, len(noise_band_hz(config.sample_rate))),
        )
        keras.utils.set_random_seed(seed)
        self.config = config
        self.band_hz = noise_band_hz(config.sample_rate)
        self.first = hidden(config.width, "first")
        self.second = hidden(config.width, "second", activation=None)
        self.blocks = [
            keras.layers.Conv1D(config.width, 3, padding="same", dilation_rate=d, name=f"block_{i}")
            for i, d in enumerate(config.dilations)
        ]
        self.numbers = correction(_OWN_HARMONICS, "numbers")
        self.envelope = correction(len(self.band_hz), "envelope")
        self.noise = correction(len(self.band_hz), "noise")
        self.body = self.add_weight(name="body", shape=(_BODY_CELLS,), initializer="zeros")
        self.create_weights()

    def start_from(
        self, log_envelope: np.ndarray, log_numbers: np.ndarray, log_noise: np.ndarray
    ) -> None:
        """Play one fixed spectrum, given as natural logs by noise band and by harmonic number."""
        self.envelope.bias.assign(log_envelope)
        self.numbers.bias.assign(log_numbers[:_OWN_HARMONICS])
        self.noise.bias.assign(log_noise)

    def call(
        self, features: tf.Tensor, harmonic_hz: tf.Tensor, band_widths_hz: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        """`DecoderInputs` with a batch axis, to each harmonic's amplitude and noise magnitudes."""
        states = dense(self.second, dense(self.first, features))
        for block in self.blocks:
            states += 0.5 * block(tf.nn.relu(states))
        states = tf.nn.relu(states)

        count = tf.shape(harmonic_hz)[-1]
        by_number = tf.pad(dense(self.numbers, states), [[0, 0], [0, 0], [0, count]])[..., :count]
        levels = by_number + self._envelope_at(states, harmonic_hz) + self._body_at(harmonic_hz)
        amplitudes = _from_log(levels) * tf.sign(harmonic_hz)
        magnitudes = _from_log(dense(self.noise, states)) * tf.sign(band_widths_hz)

        power = tf.reduce_sum(tf.square(amplitudes), axis=-1, keepdims=True) / 2
        power += tf.reduce_sum(tf.square(magnitudes) * band_widths_hz, axis=-1, keepdims=True)
        scale = tf.math.rsqrt(power)
        return {"amplitudes": amplitudes * scale, "noise_magnitudes": magnitudes * scale}

    def _envelope_at(self, states: tf.Tensor, hz: tf.Tensor) -> tf.Tensor:
        bands = len(self.band_hz)
        # The centres are corner * (ratio ** band - 1), so a logarithm finds a frequency's band.
        ratio = self.band_hz[2] / self.band_hz[1] - 1
        position = tf.math.log(1 + hz * float((ratio - 1) / self.band_hz[1])) / float(np.log(ratio))
        batch, frames = tf.shape(hz)[0], tf.shape(hz)[1]
        rows = tf.reshape(tf.range(batch * frames) * bands, [batch, frames, 1])
        return _look_up(tf.reshape(dense(self.envelope, states), [-1]), position, bands, rows)

    def _body_at(self, hz: tf.Tensor) -> tf.Tensor:
        octaves = tf.math.log(tf.maximum(hz / _BODY_LOWEST_HZ, 1.0)) / float(np.log(2))
        return _look_up(_BODY_SCALE * self.body, octaves * _BODY_CELLS_PER_OCTAVE, _BODY_CELLS, 0)


def _look_up(
    table: tf.Tensor, position: tf.Tensor, length: int, first: tf.Tensor | int
) -> tf.Tensor:
    """Interpolate within the `length` cells of a flat table that begin at `first`."""
    position = tf.minimum(position, length - 1.001)
    below = tf.floor(position)
    cells = tf.cast(below, tf.int32) + first
    lower, upper = tf.gather(table, cells), tf.gather(table, cells + 1)
    return lower + (upper - lower) * (position - below)


def _from_log(levels: tf.Tensor) -> tf.Tensor:
    return tf.exp(tf.clip_by_value(levels, -_LOG_RANGE, _LOG_RANGE))
