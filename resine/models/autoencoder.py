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
from resine.models.harmonic_encoder import HarmonicEncoder
from resine.models.inputs import PitchInputs, SoundInputs, measure_along_pitch, measure_track
from resine.models.network import Network
from resine.models.noise_head import NoiseHead
from resine.models.pitch_layers import (
    decode_activations,
    decode_path,
    sinusoid_salience,
    to_activations,
)
from resine.models.sinusoidal_encoder import SinusoidalEncoder
from resine.synth.harmonic import HarmonicControls
from resine.synth.sinusoids import SinusoidControls
from resine.synth.spectra import propose_noise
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
    pitch: PitchOutputs | None
    refined: RefinedPitch | None
    sinusoidal_sound: Synthesis | None
    harmonics: HarmonicControls | None
    harmonic_sound: Synthesis | None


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
        second_stage = self.harmonic_encoder.networks if self.harmonic_encoder else ()
        return self.sinusoidal_encoder.networks + second_stage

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
        refined = sinusoidal_sound = harmonics = harmonic_sound = None
        if sound is not None:
            full_band, window_gains = self._score(sound)
            sinusoids = ScoredSinusoids(*(part[:, ::FRAMES_PER_SEARCH_FRAME] for part in full_band))
            voice = SinusoidControls(full_band.frequencies_hz, *_polar(sound.phasors, window_gains))
            sinusoidal_sound = self._play(voice, self.sinusoidal_encoder.noise, sound, grid, seed)
            if self.harmonic_encoder and pitch:
                refined = self._refine(sound, pitch, grid)
                harmonics = self._find_harmonics(sound, refined, grid, max_harmonics)
                noise_head = self.harmonic_encoder.noise
                harmonic_sound = self._play(harmonics, noise_head, sound, grid, seed)
        barred = self._barrier(sinusoids)
        return Outputs(
            sinusoids, barred, pitch, refined, sinusoidal_sound, harmonics, harmonic_sound
        )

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
        salience = sinusoid_salience(
            sinusoids.frequencies_hz, sinusoids.amplitudes, presence, inputs.reference
        )
        own_channel = np.eye(GRID_CHANNELS, dtype=np.float32)[SINUSOID_CHANNEL, :, None]
        grid = inputs.peak_salience + salience[:, :, None] * own_channel
        found = self.harmonic_encoder.pitch(grid, inputs.levels)
        activations = to_activations(**found)
        f0_hz, confidence = decode_activations(activations, neighbourhood=self.config.decoding)
        return PitchOutputs(**found, f0_hz=f0_hz, confidence=confidence)

    def _refine(self, sound: SoundInputs, pitch: PitchOutputs, grid: TimeGrid) -> RefinedPitch:
        assert self.harmonic_encoder is not None
        decoding = self.config.decoding
        track = measure_track(sound.audio, pitch.logits, pitch.voicing_logits, grid, decoding)
        track_hz = decode_path(pitch.logits, track.bins, decoding)
        found = self.harmonic_encoder.refiner(track.features, track.readings_cents)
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
        measured = measure_along_pitch(
            sound.audio, pitch.f0_hz, pitch.confidence, grid, max_harmonics
        )
        # The phases are measured and the oscillator runs from each to the next along f0, so a
        # wrong f0 makes neighbouring frames cancel. That is the spectral loss's way to the pitch.
        f0_hz = tf.exp(_every_frame(tf.math.log(pitch.f0_hz), grid))
        confidence = _every_frame(pitch.confidence, grid)
        gains = self.harmonic_encoder.partials(
            measured.features, tf.gather_nd(confidence, measured.cells[:, :2])
        )["gains"]
        width = tf.maximum(tf.reduce_max(measured.cells[:, 2]), 0) + 1
        shape = [tf.shape(f0_hz)[0], grid.frame_count, width]
        amplitudes, phases_rad = (
            tf.scatter_nd(measured.cells, values, shape) for values in _polar(measured.bases, gains)
        )
        amplitude = tf.reduce_sum(amplitudes, axis=-1)
        distribution = amplitudes / tf.maximum(amplitude[..., None], 1e-12)
        return HarmonicControls(f0_hz, amplitude, distribution, phases_rad)

    def _play(
        self,
        voice: SinusoidControls | HarmonicControls,
        noise_head: NoiseHead,
        sound: SoundInputs,
        grid: TimeGrid,
        seed: int | tf.Tensor,
    ) -> Synthesis:
        def noise_magnitudes(tonal: tf.Tensor) -> tf.Tensor:
            return noise_head(propose_noise(sound.audio - tonal, tonal, grid))["magnitudes"]

        return synthesize(voice, noise_magnitudes, grid, seed)


def _every_frame(values: tf.Tensor, grid: TimeGrid) -> tf.Tensor:
    """From 10 ms to 5 ms frames, in straight lines."""
    doubled = tf.repeat(values, FRAMES_PER_PITCH_FRAME, axis=1)
    return ((doubled[:, :-1] + doubled[:, 1:]) / 2)[:, : grid.frame_count]


def _polar(phasors: tf.Tensor, gains: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Amplitude and phase of the weighted sum over the last axis, with finite gradients at 0."""
    real = tf.reduce_sum(tf.math.real(phasors) * gains, axis=-1) + 1e-12
    imaginary = tf.reduce_sum(tf.math.imag(phasors) * gains, axis=-1)
    return tf.sqrt(tf.square(real) + tf.square(imaginary) + 1e-30), tf.atan2(imaginary, real)
