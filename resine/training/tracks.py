"""The refiner's material: tracks that the trained pitch network found, beside the true ones.

Finding a track costs far more than learning from it, so a fixed stock is made once and reused.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from resine.core.grid import FRAMES_PER_PITCH_FRAME, TimeGrid
from resine.dsp.pitch.salience import PITCH_SAMPLE_RATE
from resine.dsp.pitch.track_features import CENTS_FEATURE_COUNT, describe_track
from resine.dsp.pitch.tracking import decode_track
from resine.inference.model import Model
from resine.inference.pitch import encode_window, search_pitch
from resine.training.data.corpus import Corpus
from resine.training.data.example import refiner_target_hz
from resine.training.data.mixing import at_unit_level, long_example

_GRID = TimeGrid(PITCH_SAMPLE_RATE, 4 * PITCH_SAMPLE_RATE)
_BATCH_SIZE = 24
_EXCERPT_FRAMES = 128
_FRAME_JITTER = 0.05
_TRACK_JITTER = 0.12


class TrackBatch(NamedTuple):
    """Every part starts with [examples, 10 ms frames]."""

    features: tf.Tensor
    readings_cents: tf.Tensor
    voicing_logits: tf.Tensor
    true_shift_cents: tf.Tensor
    voiced: tf.Tensor
    voicing_weights: tf.Tensor
    pitch_weights: tf.Tensor


def find_tracks(model: Model, corpus: Corpus, count: int, seed: int) -> TrackBatch:
    rows = [_find_track(model, corpus, np.random.default_rng([seed, i, 1])) for i in range(count)]
    return TrackBatch(*map(np.stack, zip(*rows, strict=True)))


def _find_track(model: Model, corpus: Corpus, rng: np.random.Generator) -> list[np.ndarray]:
    example = long_example(rng, _GRID, corpus)
    narrow = at_unit_level(example).samples[None]
    found = search_pitch(encode_window(narrow, _GRID.frame_count, model), model)
    track = decode_track(*found, decoding=model.folder.config.decoding)
    f0_hz = refiner_target_hz(example, _GRID)
    labels = (label[::FRAMES_PER_PITCH_FRAME] for label in example.refiner_voicing())
    true_shift_cents = 1200 * np.log2(f0_hz / track.f0_hz[: len(f0_hz)])
    parts = (*describe_track(narrow, track), track.voicing_logits, true_shift_cents, *labels)
    return [part[: len(f0_hz)].astype(np.float16) for part in parts]


def draw_batch(stock: TrackBatch, seed: int, step: int) -> TrackBatch:
    rng = np.random.default_rng([seed, step, 2])
    count, frames = stock.voiced.shape
    rows = rng.integers(count, size=(_BATCH_SIZE, 1))
    starts = rng.integers(frames - _EXCERPT_FRAMES + 1, size=rows.shape)
    columns = starts + np.arange(_EXCERPT_FRAMES)
    batch = TrackBatch(*(part[rows, columns].astype(np.float32) for part in stock))
    # Without jitter the refiner would learn to recognise each track by its levels.
    jitter = _FRAME_JITTER * rng.standard_normal(batch.features.shape, np.float32)
    offsets = _TRACK_JITTER * rng.standard_normal(jitter[:, :1, CENTS_FEATURE_COUNT:].shape)
    jitter[..., CENTS_FEATURE_COUNT:] += offsets
    return batch._replace(features=batch.features + jitter)
