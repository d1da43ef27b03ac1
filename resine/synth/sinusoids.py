"""The sinusoid bank."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from resine.core.grid import TimeGrid
from resine.synth.hops import HopLayout, to_radians
from resine.synth.processor import check_frames


class SinusoidControls(NamedTuple):
    """All [batch, frames, slots]; see `resine.Sinusoids`."""

    frequencies_hz: tf.Tensor
    amplitudes: tf.Tensor
    phases_rad: tf.Tensor | None = None


def sinusoid_bank(controls: SinusoidControls, grid: TimeGrid) -> tf.Tensor:
    """[batch, samples] audio. A sinusoid at or above Nyquist is silent."""
    frequencies_hz, amplitudes, phases_rad = controls
    check_frames(amplitudes, grid)
    amplitudes = tf.where(frequencies_hz < grid.sample_rate / 2, amplitudes, 0.0)
    layout = HopLayout(grid)
    if phases_rad is None:
        sines = tf.sin(to_radians(layout.cycles(frequencies_hz, grid)[0]))
        leaving = tf.linalg.matvec(sines, amplitudes[:, :-1])
        return layout.cross_fade(leaving, tf.linalg.matvec(sines, amplitudes[:, 1:]))

    # Each grain starts one hop before its frame's centre.
    starts = np.append(layout.starts[0] - layout.width, layout.starts)
    lead = (starts - grid.centres()).astype(np.float32)[:, None]
    steps_rad = frequencies_hz * (2 * np.pi / grid.sample_rate)
    grains = _steady_grains(amplitudes, phases_rad + lead * steps_rad, steps_rad, 2 * layout.width)
    shortfall = layout.width - np.diff(starts)  # 1 after a hop that was rounded down
    leaving = grains[:, :-1, layout.width : 2 * layout.width]
    if shortfall.any():
        earlier = grains[:, :-1, layout.width - 1 : 2 * layout.width - 1]
        leaving = tf.where(shortfall[:, None] > 0, earlier, leaving)
    return layout.cross_fade(leaving, grains[:, 1:, : layout.width])


def _steady_grains(
    amplitudes: tf.Tensor, phases_rad: tf.Tensor, steps_rad: tf.Tensor, length: int
) -> tf.Tensor:
    """Sums of steady cosines, [batch, frames, at least `length`].

    Writing sample n as coarse + fine turns the sum into a matrix product, which needs only
    4 * sqrt(length) sines and cosines per partial.
    """
    side = int(np.ceil(np.sqrt(length)))
    ramp = np.arange(side, dtype=np.float32)[:, None]
    fine = steps_rad[:, :, None] * ramp
    coarse = phases_rad[:, :, None] + side * fine
    scale = amplitudes[:, :, None]
    square = tf.matmul(scale * tf.cos(coarse), tf.cos(fine), transpose_b=True)
    square -= tf.matmul(scale * tf.sin(coarse), tf.sin(fine), transpose_b=True)
    return tf.reshape(square, [tf.shape(square)[0], tf.shape(square)[1], side * side])
