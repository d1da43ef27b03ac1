"""Examples packed into arrays for one training step."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from resine.core.bands import noise_band_hz
from resine.core.grid import FRAMES_PER_PITCH_FRAME, FRAMES_PER_SEARCH_FRAME, TimeGrid
from resine.models.inputs import PitchInputs, SoundInputs, pitch_inputs, sound_inputs
from resine.training.data.example import Example, refiner_target_hz
from resine.training.data.mixing import at_unit_level
from resine.training.self_labels import SelfLabels, self_labels

SAMPLED_FRAMES = 12  # per example, for the losses that compare every partial with every other
TRUE_PARTIALS = 128


class Truth(NamedTuple):
    """Labels, with a batch axis. An example without labels has weights of 0."""

    f0_hz: tf.Tensor  # These six have one value every 10 ms.
    refiner_target_hz: tf.Tensor
    voiced: tf.Tensor
    voicing_weights: tf.Tensor
    tone_weights: tf.Tensor  # the same, less the pauses in which another tone sounds
    pitch_weights: tf.Tensor
    known: tf.Tensor  # 1 if the controls below are known
    partial_hz: tf.Tensor  # [sampled frames, TRUE_PARTIALS]: the strongest of all voices
    partial_amplitudes: tf.Tensor
    harmonic_amplitudes: tf.Tensor  # [sampled frames, TRUE_PARTIALS]
    noise_magnitudes: tf.Tensor  # [sampled frames, bands]


class Batch(NamedTuple):
    """Real, synthetic or mixed audio. Without `sound` nothing is synthesized."""

    pitch: PitchInputs
    sound: SoundInputs | None
    sampled_frames: tf.Tensor  # [batch, SAMPLED_FRAMES], counted in 20 ms steps
    truth: Truth
    own: SelfLabels


def make_batch(
    rng: np.random.Generator, examples: Sequence[Example], grid: TimeGrid, slots: int | None
) -> Batch:
    """`slots` is the number of sinusoids to synthesize; None makes a batch for pitch alone."""
    examples = [at_unit_level(example) for example in examples]
    audio = np.stack([example.samples for example in examples])
    pitch = pitch_inputs(audio, grid)
    sampled = rng.integers(
        grid.frame_count // FRAMES_PER_SEARCH_FRAME, size=(len(examples), SAMPLED_FRAMES)
    )
    pitch_frames = pitch.levels.shape[1] * FRAMES_PER_SEARCH_FRAME // FRAMES_PER_PITCH_FRAME
    every_10_ms = np.minimum(np.arange(pitch_frames) * FRAMES_PER_PITCH_FRAME, grid.frame_count - 1)
    rows = [
        _truth(example, frames * FRAMES_PER_SEARCH_FRAME, every_10_ms, grid, refined=bool(slots))
        for example, frames in zip(examples, sampled, strict=True)
    ]
    own = stacked([self_labels(example, grid, every_10_ms) for example in examples])
    sound = None if slots is None else sound_inputs(audio, grid, slots)
    return Batch(pitch, sound, sampled.astype(np.int32), stacked(rows), own)


def combined(join: Callable[[Any], np.ndarray], rows: Sequence[Any]) -> Any:
    """Tuples of arrays as one such tuple, by `np.stack` or the like. A part may be None."""
    return tf.nest.map_structure(lambda *parts: None if parts[0] is None else join(parts), *rows)


def stacked(rows: Sequence[Any]) -> Any:
    """Tuples of arrays as one such tuple of float32 arrays, with a batch axis."""
    return combined(lambda parts: np.stack(parts).astype(np.float32), rows)


def _truth(
    example: Example, frames: np.ndarray, every_10_ms: np.ndarray, grid: TimeGrid, *, refined: bool
) -> Truth:
    target_hz = example.f0_hz
    if refined and example.trust.any():
        target_hz = np.repeat(refiner_target_hz(example, grid), FRAMES_PER_PITCH_FRAME)
    voiced, voicing_weights, pitch_weights = example.voicing()
    # Whether a tone that sounds is the voice is for the refiner to say. The pitch network's
    # voicing also decides what is rebuilt as harmonics, and an echo should be.
    tone_weights = voicing_weights * (voiced | np.logical_not(example.other_tones))
    labels = example.f0_hz, target_hz, voiced, voicing_weights, tone_weights, pitch_weights
    controls = example.controls
    voices = controls.voices if controls else ()
    padding = np.zeros((len(frames), TRUE_PARTIALS))
    hz = np.hstack([*(voice.frequencies_hz[frames] for voice in voices), padding])
    amplitudes = np.hstack([*(voice.amplitudes[0, frames] for voice in voices), padding])
    strongest = np.argsort(-amplitudes, axis=1)[:, :TRUE_PARTIALS]
    harmonics = np.hstack([*(voice.amplitudes[0, frames] for voice in voices[:1]), padding])
    no_noise = np.zeros((len(frames), len(noise_band_hz(grid.sample_rate))))
    return Truth._make(
        [
            *(label[every_10_ms] for label in labels),
            np.array(controls is not None),
            np.take_along_axis(hz, strongest, axis=1),
            np.take_along_axis(amplitudes, strongest, axis=1),
            harmonics[:, :TRUE_PARTIALS],
            controls.noise_magnitudes[frames] if controls else no_noise,
        ]
    )
