"""Rooms, measured or made up. The labels stay those of the direct sound."""

from dataclasses import replace

import numpy as np
import scipy.signal
import soxr

from resine.core.grid import TimeGrid
from resine.training.data.clips import Clip
from resine.training.data.example import Example
from resine.training.data.randomness import decibels, log_uniform, rms

LONGEST_RESPONSE_S = 1.3
_MEASURED_SHARE = 0.75
_DIRECT_SHARE_OF_PEAK = 0.6  # In a far room an echo may be louder than the direct sound.
_EARLY_FRAMES = 3
_AUDIBLE_ECHO = 0.02  # of the loudest moment


def studio(rng: np.random.Generator, example: Example, grid: TimeGrid) -> Example:
    """A close microphone: the direct sound is louder than the reverb."""
    response = _decaying_noise(rng, log_uniform(rng, 0.15, 1.6), decibels(rng, -22, -1), grid)
    return _reverberated(response, example, grid)


def real_room(
    rng: np.random.Generator, example: Example, grid: TimeGrid, measured: list[Clip]
) -> Example:
    """A microphone anywhere in the room."""
    if measured and rng.random() < _MEASURED_SHARE:
        response = _varied(rng, measured[rng.integers(len(measured))], grid)
    else:
        response = _decaying_noise(rng, log_uniform(rng, 0.25, 1.0), decibels(rng, -3, 11), grid)
    return _reverberated(response, example, grid)


def _decaying_noise(
    rng: np.random.Generator, decay_s: float, wet: float, grid: TimeGrid
) -> np.ndarray:
    times_s = np.arange(int(0.7 * decay_s * grid.sample_rate)) / grid.sample_rate
    tail = rng.standard_normal(len(times_s)) * 1000 ** (-times_s / decay_s)
    tail[times_s < rng.uniform(0.003, 0.025)] = 0
    response = (wet * tail / np.linalg.norm(tail)).astype(np.float32)
    response[0] = 1
    return response


def _varied(rng: np.random.Generator, room: Clip, grid: TimeGrid) -> np.ndarray:
    """The room made larger or smaller, and often damped, so that a few stand for many."""
    stored_rate = room.sample_rate * log_uniform(rng, 0.75, 1.3)
    response = soxr.resample(room.example.samples.astype("f4"), stored_rate, grid.sample_rate, "MQ")
    if rng.random() < 0.5:
        late_s = np.maximum(np.arange(len(response)) - _direct(response), 0) / grid.sample_rate
        response *= 1000 ** (-late_s / log_uniform(rng, 0.7, 4))
    return response


def _direct(response: np.ndarray) -> int:
    return int(np.argmax(np.abs(response) >= _DIRECT_SHARE_OF_PEAK * np.abs(response).max()))


def _reverberated(response: np.ndarray, example: Example, grid: TimeGrid) -> Example:
    lead = _direct(response)
    samples = scipy.signal.fftconvolve(example.samples, response)[lead : lead + grid.sample_count]
    frames = (np.arange(len(response) - lead) / grid.hop_samples).astype(np.int64)
    echoes = np.bincount(frames, np.square(response[lead:])) / np.square(response).sum()
    echoes[:_EARLY_FRAMES] = 0
    echo_level = np.sqrt(np.convolve(np.square(example.level), echoes)[: grid.frame_count])
    return replace(
        example,
        samples=samples * np.float32(rms(example.samples) / rms(samples)),
        controls=None,
        dry=example.alone,
        other_tones=example.other_tones | (echo_level > _AUDIBLE_ECHO * example.level.max()),
    )
