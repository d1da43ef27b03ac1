"""A reverb that can be learned in a few hundred steps."""

import keras
import numpy as np
import tensorflow as tf

from resine.synth.reverbs import echoes

LENGTH_S = 1.0
_BAND_HZ = np.array([125.0, 350.0, 1000.0, 2800.0, 8000.0])
_MUSICAL_BANDS = slice(1, 4)
_ONSET_S = 0.012
_FIRST_LEVEL_DB = -20.0
_FIRST_DECAY_S = 0.5
_PACE = 50.0  # These few weights have far to go, at the learning rate of the decoder's many.


class Room(keras.layers.Layer):
    """Fixed noise under a level and a decay time that are learned for each of five bands.

    That is ten weights in place of `resine.synth.Reverb`'s one for every tap.
    """

    def __init__(self, sample_rate: int) -> None:
        super().__init__(name="room")
        count = round(LENGTH_S * sample_rate)
        self._times_s = (np.arange(count) / sample_rate).astype(np.float32)
        hz = np.maximum(np.fft.rfftfreq(count, 1 / sample_rate), 1.0)
        shares = [np.interp(np.log(hz), np.log(_BAND_HZ), row) for row in np.eye(len(_BAND_HZ))]
        white = np.fft.rfft(np.random.default_rng(0).standard_normal(count))
        fades = np.clip(self._times_s / _ONSET_S - 1, 0, 1)
        fades *= np.minimum(5 - 5 * self._times_s / LENGTH_S, 1)
        self._noises = (np.fft.irfft(white * shares, count) * fades).astype(np.float32)
        self._sample_rate = sample_rate
        self.levels = self.add_weight(name="levels", shape=_BAND_HZ.shape, initializer="zeros")
        self.decays = self.add_weight(name="decays", shape=_BAND_HZ.shape, initializer="zeros")
        self.built = True

    @property
    def gains(self) -> tf.Tensor:
        """Each band's amplitude against the direct sound, if the echoes began at once."""
        return 10 ** (_FIRST_LEVEL_DB / 20) * tf.exp(_PACE * self.levels)

    @property
    def decay_times_s(self) -> tf.Tensor:
        """Each band's time to fall by 60 dB."""
        return _FIRST_DECAY_S * tf.exp(1.5 * tf.tanh(_PACE / 5 * self.decays))

    @property
    def direct_gain(self) -> tf.Tensor:
        """What the direct sound is scaled by, so that with its echoes it is as loud as before."""
        at_onset = self.gains * 1000 ** (-1.5 * _ONSET_S / self.decay_times_s)
        return tf.math.rsqrt(1 + tf.reduce_mean(tf.square(at_onset[_MUSICAL_BANDS])))

    @property
    def impulse_response(self) -> tf.Tensor:
        rates = float(np.log(1000)) / self.decay_times_s[:, None]
        envelopes = tf.exp(-rates * self._times_s) * tf.sqrt(2 * rates / self._sample_rate)
        return tf.reduce_sum(self.gains[:, None] * envelopes * self._noises, axis=0)

    def call(self, audio: tf.Tensor) -> tf.Tensor:
        """[batch, samples] in and out; the tail past the end is cut."""
        return audio + echoes(audio, self.impulse_response[None])
