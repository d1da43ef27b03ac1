"""Differentiable short-time spectra on the time grid."""

import numpy as np
import tensorflow as tf

from resine.core.grid import TimeGrid
from resine.dsp.sinusoids.noise_bands import LONG_WINDOW_S, SHORT_WINDOW_S, band_meter


def frame_spectra(audio: tf.Tensor, grid: TimeGrid, window: np.ndarray, size: int) -> tf.Tensor:
    """[batch, frames, bins] spectra of windows centred on the frames, zero-padded at the end."""
    half = len(window) // 2
    centres = grid.nearest_samples()
    after = max(int(centres[-1]) + half + 1 - grid.sample_count, 0)
    padded = tf.pad(audio, [[0, 0], [half - int(centres[0]), after]])
    if grid.hop_samples.is_integer():
        frames = tf.signal.frame(padded, len(window) + 1, int(grid.hop_samples), pad_end=True)
        frames = frames[:, : len(centres), :-1]
    else:
        frames = tf.gather(padded, (centres - centres[0])[:, None] + np.arange(len(window)), axis=1)
    return tf.signal.rfft(frames * window, [size])


def band_powers(audio: tf.Tensor, grid: TimeGrid, window_s: float) -> tf.Tensor:
    """[batch, frames, bands] power per hertz."""
    meter = band_meter(window_s, grid.sample_rate)
    spectra = frame_spectra(audio, grid, meter.window, meter.size)
    return tf.matmul(tf.math.real(spectra) ** 2 + tf.math.imag(spectra) ** 2, meter.pooling)


def propose_noise(residual: tf.Tensor, tonal: tf.Tensor, grid: TimeGrid) -> tf.Tensor:
    """Twin of `resine.dsp.sinusoids.noise_bands.propose_noise`.

    The gradient through the residual tells the partials that noise fills in for what they drop.
    """
    context = tf.stop_gradient(tonal)
    views = ((residual, SHORT_WINDOW_S), (residual, LONG_WINDOW_S), (context, LONG_WINDOW_S))
    return tf.stack([band_powers(signal, grid, window_s) for signal, window_s in views], axis=-1)
