"""Frames at any rate, and samples laid out as [hops, samples per hop] between them.

A hop need not be a whole number of samples.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from resine.core.grid import TimeGrid


@dataclass(frozen=True, kw_only=True)
class HopGrid(TimeGrid):
    """A grid that starts at time 0, with frames `hop` samples apart."""

    hop: Fraction

    @property
    def frame_count(self) -> int:
        return math.ceil(self.sample_count / self.hop) + 1

    @property
    def hop_samples(self) -> float:
        return float(self.hop)

    def times_s(self) -> np.ndarray:
        return self.centres() / self.sample_rate

    def centres(self) -> np.ndarray:
        return np.arange(self.frame_count) * self.hop.numerator / self.hop.denominator

    def positions(self) -> np.ndarray:
        return np.arange(self.sample_count) * self.hop.denominator / self.hop.numerator

    def filled(self, *controls: tf.Tensor | None) -> list[tf.Tensor]:
        """The controls, with their last frame held if they stop one short of the grid's."""
        short = self.frame_count - 1
        return [
            tf.concat([x, x[:, -1:]], axis=1) if x is not None and x.shape[1] == short else x
            for x in controls
        ]


class Glide(NamedTuple):
    """Cycles at sample n of each hop: `start + n * (step + n * bend)`; [batch, hops, ...] each."""

    start: tf.Tensor
    step: tf.Tensor
    bend: tf.Tensor

    def at(self, samples: np.ndarray) -> tf.Tensor:
        """The cycles at these samples of each hop, on a new last axis."""
        start, step, bend = (part[..., None] for part in self)
        return start + samples * (step + samples * bend)


class HopLayout:
    """Hop h holds the samples from frame h's centre up to frame h + 1's; short hops are padded."""

    def __init__(self, grid: TimeGrid) -> None:
        self.grid = grid
        centres = grid.centres()
        edges = np.ceil(centres).astype(np.int64)
        self.width = math.ceil(grid.hop_samples)
        self.starts, self._counts = edges[:-1], np.diff(edges)
        self._lags = self.starts - centres[:-1]  # from each hop's frame to its first sample
        lags = self._lags if self._lags.any() else self._lags[:1]
        # How far each sample is from its hop's first frame towards the next, from 0 to 1.
        progress = (lags[:, None] + np.arange(self.width)) / grid.hop_samples
        self.progress = progress.astype(np.float32)
        self.rise = (np.sin(np.pi / 2 * progress) ** 2).astype(np.float32)

    def flatten(self, hops: tf.Tensor) -> tf.Tensor:
        """[batch, hops, width] to [batch, samples]."""
        flat = tf.reshape(hops, [-1, len(self.starts) * self.width])
        used = np.flatnonzero(np.arange(self.width) < self._counts[:, None])
        used = used[: self.grid.sample_count]
        if used[-1] == len(used) - 1:
            return flat[:, : len(used)]
        return tf.gather(flat, used, axis=1)

    def cross_fade(self, leaving: tf.Tensor, arriving: tf.Tensor) -> tf.Tensor:
        """Fade each hop from its first frame's sound to its second's, along a raised cosine."""
        return self.flatten(leaving + (arriving - leaving) * self.rise)

    def interpolate(self, leaving: tf.Tensor, arriving: tf.Tensor) -> tf.Tensor:
        """The same along a straight line."""
        return self.flatten(leaving + (arriving - leaving) * self.progress)

    def running_glide(self, frequencies_hz: tf.Tensor) -> Glide:
        """Float64 cycles of [batch, frames, slots] oscillators that run on from time 0.

        The count includes the current sample, as in ddsp. Whole cycles are left out of `start`.
        """
        steps, slopes = self._steps(frequencies_hz)
        first, counts = steps + slopes * self._lags[:, None], self._counts[:, None]
        before = tf.cumsum(counts * (first + slopes * (counts - 1) / 2), axis=1, exclusive=True)
        return Glide(_wrapped(before + first), first + slopes / 2, slopes / 2)

    def local_glide(self, frequencies_hz: tf.Tensor) -> tuple[Glide, tf.Tensor]:
        """Float64 cycles since each hop's first frame, and their count at its second."""
        steps, slopes = self._steps(frequencies_hz)
        lags = self._lags[:, None]
        start, whole = (t * (steps + slopes * (t + 1) / 2) for t in (lags, self.grid.hop_samples))
        return Glide(start, steps + slopes * (lags + 0.5), slopes / 2), whole

    def _steps(self, frequencies_hz: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Cycles per sample at each hop's first frame, and their growth per sample."""
        steps = tf.cast(frequencies_hz, tf.float64) / self.grid.sample_rate
        return steps[:, :-1], (steps[:, 1:] - steps[:, :-1]) / self.grid.hop_samples


def both_frames(values: tf.Tensor) -> tf.Tensor:
    """[batch, frames, slots] to [batch, hops, 2, slots]: the frame before, and the frame after."""
    return tf.stack([values[:, :-1], values[:, 1:]], axis=2)


def to_radians(cycles: tf.Tensor) -> tf.Tensor:
    """Wrap float64 cycles before they are cut to float32, which is what stops the drift."""
    return tf.cast(2 * np.pi * _wrapped(cycles), tf.float32)


def _wrapped(cycles: tf.Tensor) -> tf.Tensor:
    return cycles - tf.stop_gradient(tf.floor(cycles + 0.5))
