"""Excerpts of the recordings, packed for the timbre decoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from resine.core.bands import noise_band_hz
from resine.core.decoding import VOICED_CONFIDENCE
from resine.core.grid import first_sample
from resine.core.timbre_config import TimbreConfig
from resine.dsp.describe.timbre_features import DecoderInputs, decoder_inputs, tone_gain
from resine.training.recordings.collection import Collection, Span
from resine.training.stages.stage import frames_grid

_SPANS_FOR_AVERAGE = 200


@dataclass(frozen=True)
class Excerpt:
    """The shape of a batch. Only the `frames` after the lead-in are judged."""

    lead_frames: int  # context for the decoder, and time for the room to fill
    frames: int
    size: int
    with_sound: bool


class TimbreBatch(NamedTuple):
    """With a batch axis, and one row per frame of the lead-in, the excerpt and its context."""

    inputs: DecoderInputs
    f0_hz: tf.Tensor
    rms: tf.Tensor  # 1 is the recordings' median level
    tone: tf.Tensor
    frame_weights: tf.Tensor  # 1 in the span that was drawn, else 0
    log_amplitudes: tf.Tensor
    log_noise: tf.Tensor
    audio: tf.Tensor | None  # without the lead-in, on the scale of `rms`
    sample_weights: tf.Tensor | None


def timbre_batch(
    recordings: Collection, config: TimbreConfig, spans: Sequence[Span], shape: Excerpt
) -> TimbreBatch:
    rows = [_row(recordings, config, span, shape) for span in spans]
    batch: TimbreBatch = tf.nest.map_structure(
        lambda *parts: None if parts[0] is None else np.stack(parts).astype(np.float32), *rows
    )
    return batch


def _row(recordings: Collection, config: TimbreConfig, span: Span, shape: Excerpt) -> TimbreBatch:
    start, stop = span.start - shape.lead_frames, span.start + shape.frames + config.reach_frames
    frames = recordings.frames(span.take, start, stop)
    f0_hz, loudness_db, tone = (
        frames["f0_hz"],
        frames["loudness_db"],
        tone_gain(frames["confidence"]),
    )
    inputs = decoder_inputs(
        config, f0_hz, loudness_db, tone, recordings.takes[span.take].sample_rate
    )
    audio = sample_weights = None
    if shape.with_sound:
        grid = frames_grid(shape.frames, config.sample_rate)
        audio = recordings.samples(span, grid) * 10 ** (-config.loudness_db.median / 20)
        own_samples = first_sample(span.stop - span.start, grid.sample_rate)
        sample_weights = np.arange(grid.sample_count) < own_samples
    indices = np.arange(start, stop)
    return TimbreBatch(
        inputs,
        f0_hz,
        10 ** ((loudness_db - config.loudness_db.median) / 20),
        tone,
        (indices >= span.start) & (indices < span.stop),
        frames["log_amplitudes"][:, : config.harmonic_count],
        frames["log_noise"][:, : inputs.band_widths_hz.shape[1]],
        audio,
        sample_weights,
    )


def average_spectrum(recordings: Collection) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Median logs: the harmonics at each noise band, each harmonic above that, and the noise."""
    band_hz = noise_band_hz(recordings.sample_rate)
    spans = recordings.training[:: len(recordings.training) // _SPANS_FOR_AVERAGE + 1]
    parts = (recordings.frames(span.take, span.start, span.stop) for span in spans)
    frames = np.concatenate([part[part["confidence"] >= VOICED_CONFIDENCE][::20] for part in parts])
    # The floors keep every band within reach of the gradient.
    levels = np.maximum(frames["log_amplitudes"], -10, dtype=np.float32)
    noise = np.maximum(frames["log_noise"][:, : len(band_hz)], -13, dtype=np.float32)
    hz = frames["f0_hz"][:, None] * np.arange(1, levels.shape[1] + 1)
    envelope = np.median([np.interp(band_hz, *row) for row in zip(hz, levels, strict=True)], 0)
    above = np.ma.masked_where(hz > band_hz[-1], levels - np.interp(hz, band_hz, envelope))
    return envelope, np.ma.median(above, 0).filled(0), np.median(noise, 0)
