"""The processor group: partials plus filtered noise, then an optional reverb."""

from collections.abc import Callable
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from resine.core.grid import TimeGrid
from resine.dsp.render.excitation import excitation
from resine.synth.harmonic import HarmonicControls, harmonic_oscillator
from resine.synth.noise import filtered_noise
from resine.synth.processor import Reverb, add
from resine.synth.sinusoids import SinusoidControls, sinusoid_bank


class Synthesis(NamedTuple):
    """What the group played. Signals are [batch, samples]; only `audio` has the reverb."""

    audio: tf.Tensor
    tonal: tf.Tensor
    noise: tf.Tensor
    noise_magnitudes: tf.Tensor


class ProcessorGroup(keras.layers.Layer):
    """Plays either stage's controls. Its only weights are the reverb's."""

    def __init__(self, reverb: Reverb | None = None, name: str = "processor_group") -> None:
        super().__init__(name=name)
        self.reverb = reverb
        self.built = True

    def play(
        self,
        voice: SinusoidControls | HarmonicControls,
        noise_magnitudes: tf.Tensor | Callable[[tf.Tensor], tf.Tensor],
        grid: TimeGrid,
        seed: int | tf.Tensor = 0,
    ) -> Synthesis:
        """`noise_magnitudes` may be a function of the tonal signal, to fill in what it leaves."""
        if isinstance(voice, HarmonicControls):
            tonal = harmonic_oscillator(voice, grid)
        else:
            tonal = sinusoid_bank(voice, grid)
        tonal = tf.ensure_shape(tonal, [voice[0].shape[0], grid.sample_count])
        magnitudes = noise_magnitudes(tonal) if callable(noise_magnitudes) else noise_magnitudes
        noise = filtered_noise(magnitudes, _seeded_excitation(tonal, grid, seed), grid)
        dry = add([tonal, noise])
        return Synthesis(dry if self.reverb is None else self.reverb(dry), tonal, noise, magnitudes)


def _seeded_excitation(like: tf.Tensor, grid: TimeGrid, seed: int | tf.Tensor) -> tf.Tensor:
    def rows(count: np.ndarray, seed: np.ndarray) -> np.ndarray:
        return np.stack([excitation(grid, int(seed), row) for row in range(int(count))])

    noise = tf.numpy_function(rows, [tf.shape(like)[0], seed], tf.float32, stateful=False)
    return tf.ensure_shape(noise, like.shape)
