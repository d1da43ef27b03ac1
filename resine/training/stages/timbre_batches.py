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
from resine.dsp.describe.timbre_features import (
    DecoderInputs,
    decoder_features,
    decoder_inputs,
    tone_gain,
)
from resine.dsp.describe.timbre_frames import HIGHEST_RATE
from resine.training.batches import stacked
from resine.training.recordings.collection import Collection, Span
from resine.training.stages.stage import frames_grid

_SPANS_FOR_AVERAGE = 200
_LEAST_CONTINUED_HZ, _AUDIBLE_HZ = 14_000, 19_000
_JITTER = (4.0, 6.0)  # standard deviations at full smoothing, in semitones and dB
_TOP_SLOPE = 4.0  # 24 dB an octave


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
    return stacked([_row(recordings, config, span, shape) for span in spans])


def jittered(
    batch: TimbreBatch, config: TimbreConfig, amount: float, rng: np.random.Generator
) -> TimbreBatch:
    """The batch with each excerpt's pitch and level a little off, in the decoder's inputs only.

    It then cannot tell single takes apart, and learns what neighbouring ones share.
    """
    features = []
    for f0_hz, rms, tone in zip(batch.f0_hz, batch.rms, batch.tone, strict=True):
        semitones, off_db = amount * rng.normal(0, _JITTER)
        loudness_db = config.loudness_db.median + 20 * np.log10(rms) + off_db
        features.append(decoder_features(config, f0_hz * 2 ** (semitones / 12), loudness_db, tone))
    return batch._replace(inputs=batch.inputs._replace(features=np.stack(features)))


def _row(recordings: Collection, config: TimbreConfig, span: Span, shape: Excerpt) -> TimbreBatch:
    start, stop = span.start - shape.lead_frames, span.start + shape.frames + config.reach_frames
    frames = recordings.frames(span.take, start, stop)
    f0_hz, loudness_db = frames["f0_hz"], frames["loudness_db"]
    tone = tone_gain(frames["confidence"])
    take = recordings.takes[span.take]
    heard_rate = min(take.sample_rate, 2 * take.bandwidth_hz)  # Nothing above it is judged.
    if take.bandwidth_hz >= _LEAST_CONTINUED_HZ and not shape.with_sound:
        _continue_top(frames, take.bandwidth_hz)
        heard_rate = take.sample_rate
    inputs = decoder_inputs(config, f0_hz, loudness_db, tone, heard_rate)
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


def _continue_top(frames: np.ndarray, bandwidth_hz: float) -> None:
    """Give back what a lossy encoder cut off: the level just below the cut, falling gently."""
    if bandwidth_hz >= _AUDIBLE_HZ:
        return
    harmonic_hz = frames["f0_hz"][:, None] * np.arange(1, frames["log_amplitudes"].shape[1] + 1)
    for name, hz in (("log_amplitudes", harmonic_hz), ("log_noise", noise_band_hz(HIGHEST_RATE))):
        logs = frames[name].astype(np.float32)
        edge = np.broadcast_to((hz > 0.8 * bandwidth_hz) & (hz <= bandwidth_hz), logs.shape)
        level = np.ma.masked_where(~edge, logs).mean(axis=1, keepdims=True).filled(logs.min())
        falling = level - _TOP_SLOPE * np.log(np.maximum(hz / (0.9 * bandwidth_hz), 1))
        frames[name] = np.where(hz > bandwidth_hz, falling, logs)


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
