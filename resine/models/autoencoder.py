"""Both encoders and the processor group, joined across the stop-gradient."""

from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from resine.core.config import ModelConfig
from resine.core.grid import FRAMES_PER_PITCH_FRAME, FRAMES_PER_SEARCH_FRAME, TimeGrid
from resine.dsp.harmonics.measure import MAX_HARMONICS
from resine.dsp.pitch.salience import GRID_CHANNELS, SINUSOID_CHANNEL
from resine.dsp.pitch.tracking import HARMONIC_FADE_CONFIDENCE
from resine.models import pitch_layers
from resine.models.harmonic_encoder import HarmonicEncoder
from resine.models.inputs import PitchInputs, SoundInputs, measure_along_pitch, measure_track
from resine.models.network import Network
from resine.models.noise_head import NoiseHead, propose_noise
from resine.models.sinusoidal_encoder import SinusoidalEncoder
from resine.synth.harmonic import HarmonicControls
from resine.synth.sinusoids import SinusoidControls
from resine.synth.synthesis import Synthesis, synthesize


class ScoredSinusoids(NamedTuple):
    """The sinusoidal encoder's verdict on each proposal; all [batch, frames, slots]."""

    frequencies_hz: tf.Tensor
    amplitudes: tf.Tensor
    presence_logits: tf.Tensor
    peak_amplitudes: tf.Tensor  # of the proposal's loudest window


class PitchOutputs(NamedTuple):
    """One row every 10 ms."""

    logits: tf.Tensor
    voicing_logits: tf.Tensor
    f0_hz: tf.Tensor
    confidence: tf.Tensor


class RefinedPitch(NamedTuple):
    """One value every 10 ms. `voicing_logits` passes no gradient on to the pitch network."""

    f0_hz: tf.Tensor
    voicing_logits: tf.Tensor
    confidence: tf.Tensor


class Outputs(NamedTuple):
    """What one pass made. Parts that were not asked for, or not configured, are None."""

    sinusoids: ScoredSinusoids  # every 20 ms
    barred_sinusoids: ScoredSinusoids  # the same, as the harmonic stage may use them
    pitch: PitchOutputs | None = None
    refined: RefinedPitch | None = None
    sinusoidal_sound: Synthesis | None = None
    harmonic_sound: Synthesis | None = None


class Autoencoder(keras.layers.Layer):
    """Audio to sinusoids to harmonics, and each stage back to audio."""

    def __init__(self, config: ModelConfig | None = None, seed: int = 0) -> None:
        super().__init__(name="autoencoder")
        self.config = config = config or ModelConfig()
        keras.utils.set_random_seed(seed)
        self.sinusoidal_encoder = SinusoidalEncoder(config)
        self.harmonic_encoder = HarmonicEncoder(config) if config.harmonic_encoder else None
        for network in self.networks:
            network.create_weights()
        self.built = True

    @property
    def networks(self) -> tuple[Network, ...]:
        first, second = self.sinusoidal_encoder, self.harmonic_encoder
        return first.sinusoids, first.noise, *(second.networks if second else ())

    def run(
        self,
        pitch_inputs: PitchInputs,
        sound: SoundInputs | None,
        grid: TimeGrid,
        *,
        seed: int | tf.Tensor = 0,
        max_harmonics: int = MAX_HARMONICS,
    ) -> Outputs:
        """Without `sound` only the sinusoids and the pitch are found, which costs far less."""
        sinusoids = self._score(pitch_inputs)[0]
        pitch = self._find_pitch(pitch_inputs, self._barrier(sinusoids))
        if sound is None:
            return Outputs(sinusoids, self._barrier(sinusoids), pitch)

        def play(voice: SinusoidControls | HarmonicControls, head: NoiseHead) -> Synthesis:
            def noise_magnitudes(tonal: tf.Tensor) -> tf.Tensor:
                return head(propose_noise(sound.audio - tonal, tonal, grid))["magnitudes"]

            return synthesize(voice, noise_magnitudes, grid, seed)

        full_band, window_gains = self._score(sound)
        sinusoids = ScoredSinusoids(*(part[:, ::FRAMES_PER_SEARCH_FRAME] for part in full_band))
        voice = SinusoidControls(full_band.frequencies_hz, *_polar(sound.phasors, window_gains))
        first_sound = play(voice, self.sinusoidal_encoder.noise)
        refined = second_sound = None
        if self.harmonic_encoder and pitch:
            refined = self._refine(sound, pitch, grid)
            harmonics = self._find_harmonics(sound, refined, grid, max_harmonics)
            second_sound = play(harmonics, self.harmonic_encoder.noise)
        barred = self._barrier(sinusoids)
        return Outputs(sinusoids, barred, pitch, refined, first_sound, second_sound)

    def _barrier(self, sinusoids: ScoredSinusoids) -> ScoredSinusoids:
        """The stop-gradient between the two stages."""
        if not self.config.stop_gradient:
            return sinusoids
        return ScoredSinusoids(*map(tf.stop_gradient, sinusoids))

    def _score(self, inputs: PitchInputs | SoundInputs) -> tuple[ScoredSinusoids, tf.Tensor]:
        found = self.sinusoidal_encoder.sinusoids(
            inputs.features, inputs.peak_hz, inputs.peak_amplitudes
        )
        loudest = tf.reduce_max(inputs.peak_amplitudes, axis=-1)
        scored = ScoredSinusoids(
            found["frequencies_hz"], found["amplitudes"], found["presence_logits"], loudest
        )
        return scored, found["window_gains"]

    def _find_pitch(self, inputs: PitchInputs, sinusoids: ScoredSinusoids) -> PitchOutputs | None:
        if self.harmonic_encoder is None:
            return None
        presence = tf.sigmoid(sinusoids.presence_logits)
        salience = pitch_layers.sinusoid_salience(
            sinusoids.frequencies_hz, sinusoids.amplitudes, presence, inputs.reference
        )
        own_channel = np.eye(GRID_CHANNELS, dtype=np.float32)[SINUSOID_CHANNEL, :, None]
        grid = inputs.peak_salience + salience[:, :, None] * own_channel
        found = self.harmonic_encoder.pitch(grid, inputs.levels)
        f0_hz, confidence = pitch_layers.decode_activations(
            pitch_layers.to_activations(**found), neighbourhood=self.config.decoding
        )
        return PitchOutputs(**found, f0_hz=f0_hz, confidence=confidence)

    def _refine(self, sound: SoundInputs, pitch: PitchOutputs, grid: TimeGrid) -> RefinedPitch:
        assert self.harmonic_encoder is not None
        decoding = self.config.decoding
        bins, *described = measure_track(
            sound.audio, pitch.logits, pitch.voicing_logits, grid, decoding
        )
        track_hz = pitch_layers.decode_path(pitch.logits, bins, decoding)
        found = self.harmonic_encoder.refiner(*described)
        sure = tf.sigmoid(pitch.voicing_logits + found["voicing_shift"])
        return RefinedPitch(
            track_hz * 2 ** (found["shift_cents"] / 1200),
            tf.stop_gradient(pitch.voicing_logits) + found["voicing_shift"],
            tf.maximum(sure, tf.minimum(pitch.confidence, HARMONIC_FADE_CONFIDENCE[1])),
        )

    def _find_harmonics(
        self, sound: SoundInputs, pitch: RefinedPitch, grid: TimeGrid, max_harmonics: int
    ) -> HarmonicControls:
        assert self.harmonic_encoder is not None
        features, bases, cells = measure_along_pitch(
            sound.audio, pitch.f0_hz, pitch.confidence, grid, max_harmonics
        )
        # The phases are measured and the oscillator runs from each to the next along f0, so a
        # wrong f0 makes neighbouring frames cancel. That is the spectral loss's way to the pitch.
        f0_hz = tf.exp(every_frame(tf.math.log(pitch.f0_hz), grid))
        confidence = tf.gather_nd(every_frame(pitch.confidence, grid), cells[:, :2])
        gains = self.harmonic_encoder.partials(features, confidence)["gains"]
        width = tf.maximum(tf.reduce_max(cells[:, 2]), 0) + 1
        shape = [tf.shape(f0_hz)[0], grid.frame_count, width]
        amplitudes, phases_rad = (tf.scatter_nd(cells, x, shape) for x in _polar(bases, gains))
        amplitude = tf.reduce_sum(amplitudes, axis=-1)
        distribution = amplitudes / tf.maximum(amplitude[..., None], 1e-12)
        return HarmonicControls(f0_hz, amplitude, distribution, phases_rad)


def every_frame(values: tf.Tensor, grid: TimeGrid) -> tf.Tensor:
    """From 10 ms to 5 ms frames, in straight lines."""
    doubled = tf.repeat(values, FRAMES_PER_PITCH_FRAME, axis=1)
    return ((doubled[:, :-1] + doubled[:, 1:]) / 2)[:, : grid.frame_count]


def _polar(phasors: tf.Tensor, gains: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Amplitude and phase of the weighted sum over the last axis, with finite gradients at 0."""
    real = tf.reduce_sum(tf.math.real(phasors) * gains, axis=-1) + 1e-12
    imaginary = tf.reduce_sum(tf.math.imag(phasors) * gains, axis=-1)
    return tf.sqrt(tf.square(real) + tf.square(imaginary) + 1e-30), tf.atan2(imaginary, real)
