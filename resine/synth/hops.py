"""Samples laid out as [hops, samples per hop], for hops that need not be whole numbers."""

import numpy as np
import tensorflow as tf

from resine.core.grid import TimeGrid


class HopLayout:
    """Hop h holds the samples from frame h's centre up to frame h + 1's; short hops are padded."""

    def __init__(self, grid: TimeGrid) -> None:
        positions = grid.positions()
        hop_of_sample = positions.astype(np.int64)
        self.hop_count = grid.frame_count - 1
        self.width = int(np.ceil(grid.hop_samples))
        self.starts = np.searchsorted(hop_of_sample, np.arange(self.hop_count))
        self.indices = self.starts[:, None] + np.arange(self.width)
        # How far each sample is from its hop's first frame towards the next, from 0 to 1.
        self.progress = (self.indices - grid.centres()[:-1, None]) / grid.hop_samples
        self.rise = (np.sin(np.pi / 2 * self.progress) ** 2).astype(np.float32)
        self._flat = hop_of_sample * self.width + np.arange(len(positions))
        self._flat -= self.starts[hop_of_sample]

    def flatten(self, hops: tf.Tensor) -> tf.Tensor:
        """[batch, hops, width, ...] to [batch, samples, ...]."""
        shape = tf.concat([tf.shape(hops)[:1], [-1], tf.shape(hops)[3:]], axis=0)
        flat = tf.reshape(hops, shape)
        if self._flat[-1] == len(self._flat) - 1:
            return flat[:, : len(self._flat)]
        return tf.gather(flat, self._flat, axis=1)

    def cross_fade(self, leaving: tf.Tensor, arriving: tf.Tensor) -> tf.Tensor:
        """Fade each hop from its first frame's sound to its second's, along a raised cosine."""
        return self.flatten(leaving + (arriving - leaving) * self.rise)

    def cycles(self, frequencies_hz: tf.Tensor, grid: TimeGrid) -> tuple[tf.Tensor, tf.Tensor]:
        """Float64 cycles of [batch, frames, slots] oscillators, at each sample and each frame.

        The count includes the current sample, as in ddsp. Shapes are [batch, hops, width, slots]
        and [batch, frames, slots].
        """
        per_sample = tf.cast(frequencies_hz, tf.float64) / grid.sample_rate
        first, change = per_sample[:, :-1], per_sample[:, 1:] - per_sample[:, :-1]
        steps = first[:, :, None] + change[:, :, None] * self.progress[..., None]
        inside = (self.progress < 1 - 1e-9)[..., None].astype(np.float64)
        before = tf.cumsum(tf.reduce_sum(steps * inside, axis=2), axis=1)
        before = tf.pad(before, [[0, 0], [1, 0], [0, 0]])
        centres = grid.centres()
        to_centre = (1 - (np.ceil(centres - 1e-9) - centres))[:, None]
        return before[:, :-1, None] + tf.cumsum(steps, axis=2), before + to_centre * per_sample


def to_radians(cycles: tf.Tensor) -> tf.Tensor:
    """Wrap float64 cycles before they are cut to float32, which is what stops the drift."""
    return tf.cast(2 * np.pi * (cycles - tf.round(cycles)), tf.float32)
