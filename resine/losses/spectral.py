"""The multi-scale spectral loss."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Literal

import numpy as np
import tensorflow as tf

from resine.core.errors import OptionError
from resine.shapes import Sound, shapes_alike

_BAND_RANGE_DB = 75.0
_LOUDNESS_FFT_SIZE = 2048
_LOUDNESS_RATE_HZ = 250
_QUIETEST_POWER = 1e-8
_A_WEIGHTING_POLES_HZ = (20.598997, 107.65265, 737.86223, 12194.217)  # IEC 61672
_NORMS = {"l1": tf.abs, "l2": tf.square}


@shapes_alike
def spectral_loss(
    target: Sound,
    audio: Sound,
    *,
    fft_sizes: Sequence[int] = (2048, 1024, 512, 256, 128, 64),
    magnitude_weight: float = 1.0,
    log_weight: float = 0.0,
    delta_time_weight: float = 0.0,
    delta_frequency_weight: float = 0.0,
    cumulative_weight: float = 0.0,
    loudness_weight: float = 0.0,
    band_weight: float = 0.0,
    convergence_weight: float = 0.0,
    norm: Literal["l1", "l2"] = "l1",
    sample_rate: int = 16000,
) -> tf.Tensor:
    """The distance between two sounds' magnitude spectrograms, summed over FFT sizes; a scalar.

    The defaults and the first six terms are ddsp's. Its gradient cannot be differentiated again.

    Args:
        target: [batch, samples].
        audio: Like `target`.
        fft_sizes: The lengths of the Hann windows, which overlap by three quarters.
        magnitude_weight: Of the magnitudes' difference.
        log_weight: Of the difference of their logarithms.
        delta_time_weight: Of the difference of their change from frame to frame.
        delta_frequency_weight: Of the difference of their change from bin to bin.
        cumulative_weight: Of the difference of their running sums over frequency, which draws a
            partial towards a distant target.
        loudness_weight: Of the difference in A-weighted level, in decibels; counted once.
        band_weight: Of the difference of log mel-band levels, which single bins of noise disturb
            far less than they do the log term.
        convergence_weight: Of the error's norm relative to the target's, which looks after the
            loudest partials.
        norm: "l1" for mean absolute differences, "l2" for mean squares; of the first six terms.
        sample_rate: In hertz; places the bands and the A-weighting.

    Example:
        >>> sound = audio.samples
        >>> [bool(losses.spectral_loss(sound, other) > 0.01) for other in (-sound, sound / 2)]
        [False, True]
    """
    if norm not in _NORMS:
        raise OptionError(f"norm must be l1 or l2, not {norm!r}")
    if not all(isinstance(size, Integral) and size >= 4 for size in fft_sizes):
        raise OptionError(f"fft_sizes must be whole numbers from 4 up, not {fft_sizes}")

    def mean(differences: tf.Tensor) -> tf.Tensor:
        return tf.math.divide_no_nan(
            tf.reduce_sum(_NORMS[norm](differences)), tf.cast(tf.size(differences), tf.float32)
        )

    total = tf.constant(0.0)
    for size in map(int, fft_sizes):
        wanted, made = (_magnitudes(x, size, size // 4, pad_end=True) for x in (target, audio))
        error = wanted - made
        if magnitude_weight:
            total += magnitude_weight * mean(error)
        if log_weight:
            total += log_weight * mean(_log(wanted) - _log(made))
        if delta_time_weight:
            total += delta_time_weight * mean(error[:, 1:] - error[:, :-1])
        if delta_frequency_weight:
            total += delta_frequency_weight * mean(error[..., 1:] - error[..., :-1])
        if cumulative_weight:
            total += cumulative_weight * mean(tf.cumsum(error, axis=2))
        if band_weight:
            total += band_weight * _band_distance(wanted, made, _mel_bands(size, sample_rate))
        if convergence_weight:
            total += convergence_weight * tf.reduce_mean(_norm(error) / _norm(wanted))
    if loudness_weight:
        wanted, made = (_loudness_db(x, sample_rate) for x in (target, audio))
        total += loudness_weight * mean(wanted - made)
    return total


def _magnitudes(signal: tf.Tensor, size: int, hop: int, *, pad_end: bool) -> tf.Tensor:
    """[batch, frames, bins]. The gradient takes fewer passes than that of `tf.signal.stft`."""
    window = tf.signal.hann_window(size)
    # The inverse transform counts each bin twice, except those at 0 Hz and at Nyquist.
    bin_scales = np.where(np.arange(size // 2 + 1) * 2 % size, size / 2, size).astype(np.float32)

    @tf.custom_gradient
    def transform(signal: tf.Tensor) -> Any:
        spectra = tf.signal.rfft(tf.signal.frame(signal, size, hop, pad_end) * window, [size])
        magnitudes = tf.sqrt(tf.square(tf.math.real(spectra)) + tf.square(tf.math.imag(spectra)))

        def gradient(upstream: tf.Tensor) -> tf.Tensor:
            scales = tf.math.divide_no_nan(upstream * bin_scales, magnitudes)
            frames = tf.signal.irfft(spectra * tf.cast(scales, tf.complex64), [size]) * window
            summed = tf.pad(tf.signal.overlap_and_add(frames, hop), [[0, 0], [0, hop]])
            return tf.ensure_shape(summed[:, : tf.shape(signal)[1]], signal.shape)

        return magnitudes, gradient

    return transform(signal)


def _loudness_db(signal: tf.Tensor, sample_rate: int) -> tf.Tensor:
    """[batch, frames] mean power of the A-weighted bins, as ddsp measures it."""
    size, hop = _LOUDNESS_FFT_SIZE, max(sample_rate // _LOUDNESS_RATE_HZ, 1)
    squares = np.fft.rfftfreq(size, 1 / sample_rate) ** 2
    first, second, third, last = (squares + pole_hz**2 for pole_hz in _A_WEIGHTING_POLES_HZ)
    response = (_A_WEIGHTING_POLES_HZ[-1] * squares) ** 4 / (first**2 * second * third * last**2)
    weights = np.maximum(10**0.2 * response, _QUIETEST_POWER).astype(np.float32)  # 1 at 1 kHz
    centred = tf.pad(signal, [[0, 0], [size // 2, size // 2]])
    power = tf.reduce_mean(tf.square(_magnitudes(centred, size, hop, pad_end=False)) * weights, -1)
    return 10 / np.log(10) * tf.math.log(tf.maximum(power, _QUIETEST_POWER))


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
