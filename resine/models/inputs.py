"""The measurements that the autoencoder corrects, made outside the gradient's reach."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from resine.core.decoding import Neighbourhood
from resine.core.grid import TimeGrid
from resine.dsp.harmonics.carrier import frame_cycles
from resine.dsp.harmonics.features import FEATURE_COUNT, propose_partials
from resine.dsp.harmonics.measure import harmonic_counts, measure_harmonics
from resine.dsp.pitch.salience import at_pitch_rate, level_context, peak_salience, propose_for_pitch
from resine.dsp.pitch.track_features import FEATURE_COUNT as TRACK_FEATURE_COUNT
from resine.dsp.pitch.track_features import READING_COUNT, describe_track
from resine.dsp.pitch.tracking import decode_track, harmonic_fade, to_control_frames
from resine.dsp.sinusoids.proposals import propose_sinusoids


class PitchInputs(NamedTuple):
    """Proposals at 16 kHz every 20 ms, and their salience, with a batch axis."""

    features: tf.Tensor
    peak_hz: tf.Tensor
    peak_amplitudes: tf.Tensor
    reference: tf.Tensor
    levels: tf.Tensor
    peak_salience: tf.Tensor


class SoundInputs(NamedTuple):
    """The audio and its proposals, at its own rate every 5 ms, with a batch axis."""

    audio: tf.Tensor
    features: tf.Tensor
    peak_hz: tf.Tensor
    peak_amplitudes: tf.Tensor
    phasors: tf.Tensor


def pitch_inputs(audio: np.ndarray, grid: TimeGrid) -> PitchInputs:
    """Measure [batch, samples] audio for the pitch network."""
    rows = []
    for samples in audio:
        narrow = at_pitch_rate(samples[None], grid.sample_rate)
        proposals, between = propose_for_pitch(narrow, grid.frame_count)
        reference, levels = level_context(proposals.peak_amplitudes)
        salience = peak_salience(proposals, between, reference)
        rows.append((*proposals[:3], reference, levels, salience))
    return PitchInputs(*map(np.stack, zip(*rows, strict=True)))


def sound_inputs(audio: np.ndarray, grid: TimeGrid, slots: int) -> SoundInputs:
    """Measure [batch, samples] audio for resynthesis with up to `slots` sinusoids."""
    proposals = [propose_sinusoids(samples[None], grid, slots, phasors=True) for samples in audio]
    features, peak_hz, peak_amplitudes, phasors = map(np.stack, zip(*proposals, strict=True))
    return SoundInputs(audio, features, peak_hz, peak_amplitudes, phasors[:, 0])


def measure_track(
    audio: tf.Tensor,
    logits: tf.Tensor,
    voicing_logits: tf.Tensor,
    grid: TimeGrid,
    decoding: Neighbourhood,
) -> list[tf.Tensor]:
    """The Viterbi path's bins and its two `TrackFeatures`, by the kernels that inference uses."""

    def measure(*arrays: np.ndarray) -> tuple[np.ndarray, ...]:
        rows = []
        for samples, *found in zip(*arrays, strict=True):
            track = decode_track(found[0], found[1], decoding=decoding)
            narrow = at_pitch_rate(samples[None], grid.sample_rate)
            rows.append((track.bins.astype(np.int32), *describe_track(narrow, track)))
        return tuple(map(np.stack, zip(*rows, strict=True)))

    inputs = [audio, tf.stop_gradient(logits), tf.stop_gradient(voicing_logits)]
    outputs = tf.numpy_function(measure, inputs, [tf.int32, tf.float32, tf.float32])
    frames = voicing_logits.shape
    shapes = [frames, (*frames, TRACK_FEATURE_COUNT), (*frames, READING_COUNT)]
    return list(map(tf.ensure_shape, outputs, shapes))


def measure_along_pitch(
    audio: tf.Tensor, f0_hz: tf.Tensor, confidence: tf.Tensor, grid: TimeGrid, max_harmonics: int
) -> list[tf.Tensor]:
    """Measure the harmonics of a 10 ms curve with the kernels that inference uses.

    Each has a row of features, of three complex bases that are faded by confidence, and of its
    place: example, frame and harmonic.
    """

    def measure(*arrays: np.ndarray) -> tuple[np.ndarray, ...]:
        rows = []
        for example, (samples, curve_hz, sureness) in enumerate(zip(*arrays, strict=True)):
            f0_hz, confidence = to_control_frames(curve_hz, sureness, grid.frame_count)
            fade = harmonic_fade(confidence)
            counts = np.minimum(harmonic_counts(f0_hz, grid.sample_rate), max_harmonics)
            counts = counts * (fade > 0)
            measured = measure_harmonics(samples, f0_hz, counts, grid)
            features, bases, frames, harmonics = propose_partials(
                measured[None], f0_hz, counts, frame_cycles(f0_hz, grid)
            )
            cells = np.column_stack([np.full_like(frames, example), frames, harmonics])
            rows.append((features, bases[0] * fade[frames, None], cells.astype(np.int32)))
        return tuple(map(np.concatenate, zip(*rows, strict=True)))

    types = [tf.float32, tf.complex64, tf.int32]
    shapes = [(None, FEATURE_COUNT), (None, 3), (None, 3)]
    inputs = [audio, tf.stop_gradient(f0_hz), tf.stop_gradient(confidence)]
    outputs = tf.numpy_function(measure, inputs, types)
    return list(map(tf.ensure_shape, outputs, shapes))
