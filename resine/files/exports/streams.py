"""The outline of a recording, which several exports need."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from resine.core.analysis import Analysis, Pitch
from resine.core.chunks import with_own_frames
from resine.core.grid import FRAME_RATE_HZ, FRAMES_PER_PITCH_FRAME
from resine.dsp.describe.powers import noise_band_power, tonal_power


class Outline(NamedTuple):
    """The few values per frame that fit in memory for a recording of any length."""

    pitch: Pitch
    power: np.ndarray
    loudest_partial: float
    duration_s: float

    def pitch_frames(self) -> Pitch:
        """Every 10 ms, as `resine pitch` gives it."""
        pitch, frames = self.pitch, np.rint(self.pitch.times_s * FRAME_RATE_HZ)
        kept = (frames % FRAMES_PER_PITCH_FRAME == 0) & (pitch.times_s <= self.duration_s + 1e-9)
        return Pitch(pitch.times_s[kept], pitch.f0_hz[kept], pitch.confidence[kept])


def outline(chunks: Iterable[Analysis]) -> Outline:
    columns, loudest = [], 0.0
    for chunk, own in with_own_frames(chunks):
        power = tonal_power(chunk) + noise_band_power(chunk).sum(axis=1)
        columns.append(
            [x[:own] for x in (chunk.grid.times_s(), chunk.f0_hz, chunk.confidence, power)]
        )
        loudest = max([loudest, *(float(voice.amplitudes.max()) for voice in chunk.voices)])
    times_s, f0_hz, confidence, power = map(np.concatenate, zip(*columns, strict=True))
    duration_s = (chunk.grid.start_sample + chunk.grid.sample_count) / chunk.grid.sample_rate
    return Outline(Pitch(times_s, f0_hz, confidence), power, loudest, duration_s)
