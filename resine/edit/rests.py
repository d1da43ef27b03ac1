"""Keeping a lead silent in its rests, so that the mix keeps its own samples there."""

from collections.abc import Iterable, Iterator

import numpy as np

from resine.core.audio import Audio
from resine.core.grid import FRAME_RATE_HZ
from resine.core.streams import Piece

_HELD_FRAMES, _FADE_FRAMES = 2, 6  # beside the last frame that sounds


def frame_powers(blocks: Iterable[Audio]) -> np.ndarray:
    """The mean square of the samples from each frame's centre to the next."""
    frames, sums, done = [], [], 0
    for block in filter(lambda block: block.sample_count, blocks):
        own = (done + np.arange(block.sample_count)) * FRAME_RATE_HZ // block.sample_rate
        starts = np.flatnonzero(np.diff(own, prepend=-1))
        squares = np.square(block.samples, dtype=np.float64).mean(axis=0)
        frames.append(own[starts])
        sums.append(np.add.reduceat(squares, starts) * FRAME_RATE_HZ / block.sample_rate)
        done += block.sample_count
    return np.bincount(np.concatenate(frames), np.concatenate(sums))


def gate(sounding: np.ndarray) -> np.ndarray:
    """A gain for each frame: 1 in and just around the `sounding` ones, and 0 away from them."""
    frames = np.arange(len(sounding))
    last = np.maximum.accumulate(np.where(sounding, frames, -np.inf))
    following = np.minimum.accumulate(np.where(sounding, frames, np.inf)[::-1])[::-1]
    away_frames = np.minimum(frames - last, following - frames)
    fade = np.clip((away_frames - _HELD_FRAMES) / _FADE_FRAMES, 0, 1)
    return np.asarray((1 + np.cos(np.pi * fade)) / 2)


def gated(pieces: Iterable[Piece], gains: np.ndarray) -> Iterator[Piece]:
    """Every sound of the stream, times a gain for each frame."""
    done, frames = 0, np.arange(len(gains), dtype=np.float64)
    for piece in pieces:
        count, rate = piece[0].sample_count, piece[0].sample_rate
        positions = (done + np.arange(count)) * (FRAME_RATE_HZ / rate)
        curve = np.interp(positions, frames, gains).astype(np.float32)
        yield [Audio(block.samples * curve, rate) for block in piece]
        done += count
