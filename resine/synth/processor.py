"""What the processors share, and the two that need no controls of their own."""

from collections.abc import Iterable

import keras
import tensorflow as tf

from resine.core.grid import TimeGrid


def check_frames(control: tf.Tensor, grid: TimeGrid) -> None:
    frames = control.shape[1]
    if frames is not None and frames != grid.frame_count:
        raise ValueError(
            f"{grid.sample_count} samples at {grid.sample_rate} Hz need {grid.frame_count} "
            f"frames of controls, not {frames}"
        )


def add(signals: Iterable[tf.Tensor]) -> tf.Tensor:
    """Sum [batch, samples] signals."""
    return tf.add_n(list(signals))


class Reverb(keras.layers.Layer):
    """The dry signal plus its convolution with a learned impulse response."""

    def __init__(self, length_samples: int, seed: int = 0, name: str = "reverb") -> None:
        super().__init__(name=name)
        self.impulse_response = self.add_weight(
            name="impulse_response",
            shape=(length_samples,),
            initializer=keras.initializers.RandomNormal(stddev=1e-6, seed=seed),
        )
        self.built = True

    def call(self, audio: tf.Tensor) -> tf.Tensor:
        """[batch, samples] in and out; the tail past the end is cut."""
        length = audio.shape[-1]
        # The first tap is left out, so the reverb cannot stand in for the dry gain.
        echoes = tf.pad(self.impulse_response[1:length], [[1, 0]])
        size = [1 << (length + echoes.shape[0]).bit_length()]
        wet = tf.signal.irfft(tf.signal.rfft(audio, size) * tf.signal.rfft(echoes, size), size)
        return audio + wet[:, :length]
