"""The multi-scale spectral loss."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

_BAND_RANGE_DB = 75.0


def spectral_loss(
    target: tf.Tensor,
    audio: tf.Tensor,
    *,
    fft_sizes: Sequence[int] = (2048, 1024, 512, 256, 128, 64),
    magnitude_weight: float = 1.0,
    log_weight: float = 0.0,
    band_weight: float = 0.0,
    convergence_weight: float = 0.0,
    sample_rate: int = 16000,
) -> tf.Tensor:
    """Distance between two [batch, samples] signals, summed over FFT sizes.

    The magnitude and log terms are ddsp's mean absolute differences. The band term compares log
    mel-band levels, which single bins of noise disturb far less. The convergence term is the
    error's norm relative to the target's, and looks after the loudest partials.
    """
    total = tf.constant(0.0)
    for size in fft_sizes:
        wanted, made = (
            tf.abs(tf.signal.stft(signal, size, size // 4, size, pad_end=True))
            for signal in (target, audio)
        )
        if magnitude_weight:
            total += magnitude_weight * tf.reduce_mean(tf.abs(wanted - made))
        if log_weight:
            total += log_weight * tf.reduce_mean(tf.abs(_log(wanted) - _log(made)))
        if band_weight:
            total += band_weight * _band_distance(wanted, made, _mel_bands(size, sample_rate))
        if convergence_weight:
            total += convergence_weight * tf.reduce_mean(_norm(wanted - made) / _norm(wanted))
    return total


def _log(magnitudes: tf.Tensor) -> tf.Tensor:
    return tf.math.log(tf.where(magnitudes > 0, magnitudes, 1e-5))


def _norm(magnitudes: tf.Tensor) -> tf.Tensor:
    return tf.sqrt(tf.reduce_sum(tf.square(magnitudes), axis=[1, 2]) + 1e-6)


def _band_distance(wanted: tf.Tensor, made: tf.Tensor, bands: np.ndarray) -> tf.Tensor:
    """Mean difference in nepers, down to a fixed depth below each example's loudest cell."""
    wanted, made = (tf.matmul(tf.square(magnitudes), bands) for magnitudes in (wanted, made))
    floor = tf.reduce_max(wanted, axis=[1, 2], keepdims=True) * 10 ** (-_BAND_RANGE_DB / 10) + 1e-12
    return 0.5 * tf.reduce_mean(tf.abs(tf.math.log((made + floor) / (wanted + floor))))


def _mel_bands(size: int, sample_rate: int) -> np.ndarray:
    """[bins, bands] triangles of equal area; two bands per millisecond of window."""
    count = max(round(2000 * size / sample_rate), 4)
    mels = np.log1p(np.fft.rfftfreq(size, 1 / sample_rate) / 700)
    positions = mels / mels[-1] * (count + 1)
    triangles = np.maximum(1 - np.abs(positions[:, None] - np.arange(1, count + 1)), 0)
    return (triangles / np.maximum(triangles.sum(axis=0), 1.0)).astype(np.float32)
