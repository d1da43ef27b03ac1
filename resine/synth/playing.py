"""Playing either stage's controls: partials plus filtered noise, then an optional reverb."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from resine.core.grid import TimeGrid
from resine.synth.harmonic import HarmonicControls, harmonic_oscillator
from resine.synth.noise import filtered_noise, seeded_excitation
from resine.synth.sinusoids import SinusoidControls, sinusoid_bank


class Synthesis(NamedTuple):
    """What was played. Signals are [batch, samples]; only `audio` has the reverb."""

    audio: tf.Tensor
    tonal: tf.Tensor
    noise: tf.Tensor
    noise_magnitudes: tf.Tensor
    voice: SinusoidControls | HarmonicControls


def play(
    voice: SinusoidControls | HarmonicControls,
    noise_magnitudes: tf.Tensor | Callable[[tf.Tensor], tf.Tensor],
    grid: TimeGrid,
    seed: int | tf.Tensor = 0,
    reverb: Callable[[tf.Tensor], tf.Tensor] | None = None,
) -> Synthesis:
    """`noise_magnitudes` may be a function of the tonal signal, to fill in what it leaves."""
    if isinstance(voice, HarmonicControls):
        tonal = harmonic_oscillator(voice, grid)
    else:
        tonal = sinusoid_bank(voice, grid)
    tonal = tf.ensure_shape(tonal, [voice[0].shape[0], grid.sample_count])
    magnitudes = noise_magnitudes(tonal) if callable(noise_magnitudes) else noise_magnitudes
    noise = filtered_noise(magnitudes, seeded_excitation(tf.shape(tonal)[0], grid, seed), grid)
    dry = tonal + noise
    return Synthesis(dry if reverb is None else reverb(dry), tonal, noise, magnitudes, voice)
