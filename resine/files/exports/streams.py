"""Views of a stream of chunks that several exports need."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from resine.core.analysis import Analysis, Pitch, Sinusoids
from resine.core.chunks import with_own_frames
from resine.core.grid import FRAME_RATE_HZ, FRAMES_PER_PITCH_FRAME
from resine.dsp.describe.powers import noise_band_power, tonal_power
from resine.dsp.sinusoids.tracks import frame_of, track_partials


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


def tracked_chunks(chunks: Iterable[Analysis]) -> Iterator[tuple[Analysis, int]]:
    """`with_own_frames`, with every partial in one slot for its whole life, across chunks too."""
    seams: dict[int, Sinusoids] = {}
    for chunk, own in with_own_frames(chunks):
        voices = list(chunk.voices)
        for index, voice in enumerate(voices):
            if isinstance(voice, Sinusoids):
                voices[index] = tracked = track_partials(voice, seams.get(index))
                seams[index] = frame_of(tracked, own)
        yield replace(chunk, voices=tuple(voices)), own
