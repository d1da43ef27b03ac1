"""Recordings with pitch labels, stored on disk and replayed at other speeds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soxr

from resine.core.grid import FRAME_RATE_HZ, TimeGrid
from resine.files.atomic import replacing
from resine.training.data.example import Example

_LABELS = ("f0_hz", "level", "trust")


@dataclass(frozen=True, eq=False)
class Clip:
    """A mono recording, and the labels that `Example` describes."""

    example: Example
    sample_rate: int
    source: int = 0  # Clips of one instrument share this number.

    @property
    def duration_s(self) -> float:
        return len(self.example.samples) / self.sample_rate

    def excerpt(self, grid: TimeGrid, start_s: float, speed: float) -> Example:
        """Fill `grid` from `start_s` on, played `speed` times as fast; silence lies outside."""
        first = round(start_s * self.sample_rate)
        count = int(grid.duration_s * speed * self.sample_rate) + 64
        piece = self.example.samples[max(first, 0) : max(first + count, 0)].astype(np.float32)
        piece = np.pad(piece, (max(-first, 0), 0))
        played = soxr.resample(piece, self.sample_rate * speed, grid.sample_rate, "MQ")
        samples = np.pad(played[: grid.sample_count], (0, max(grid.sample_count - len(played), 0)))

        frames = (start_s + grid.times_s() * speed) * FRAME_RATE_HZ
        known = np.arange(len(self.example.f0_hz))
        return Example(
            samples,
            speed * np.interp(frames, known, self.example.f0_hz),
            np.interp(frames, known, self.example.level, left=0, right=0),
            np.interp(frames, known, self.example.trust),
        )


def save_clips(clips: list[Clip], path: Path) -> None:
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(clip.example, name) for clip in clips] or [[]]).astype(kind)
        for name, kind in [("samples", np.float16), *((label, np.float32) for label in _LABELS)]
    }
    index = [
        (len(clip.example.samples), len(clip.example.f0_hz), clip.sample_rate, clip.source)
        for clip in clips
    ]
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, index=np.array(index, np.int64).reshape(-1, 4), **arrays)


def load_clips(path: Path) -> list[Clip]:
    with np.load(path) as stored:
        index = stored["index"]
        samples = np.split(stored["samples"], np.cumsum(index[:, 0])[:-1])
        f0_hz, level, trust = [
            np.split(stored[name], np.cumsum(index[:, 1])[:-1]) for name in _LABELS
        ]
    return [
        Clip(Example(samples[i], f0_hz[i], level[i], trust[i]), int(rate), int(source))
        for i, (_, _, rate, source) in enumerate(index)
    ]
