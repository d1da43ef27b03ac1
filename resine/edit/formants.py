"""Formants where there is no single pitch: one smooth envelope over all that sounds."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, grey_closing

from resine.core.analysis import Analysis
from resine.core.bands import band_triangles, noise_band_hz
from resine.edit.noise import partials_as_noise

_SMOOTHING_FRAMES = 4
_GAP_BANDS = 7  # The envelope spans valleys this wide.
_SMOOTHING_BANDS = 1.0
_ROUNDS = 12
_STRONG = 10 ** (-20 / 10)  # of the loudest band; below the first such band there is no envelope
_DEPTH = 10 ** (-80 / 10)
_LARGEST_NEPERS = 24 * np.log(10) / 20


def formant_gains(analysis: Analysis, ratio: float) -> np.ndarray:
    """[frames, bands] gains that multiply the envelope's frequencies by `ratio`, at equal power."""
    band_hz = noise_band_hz(analysis.grid.sample_rate)
    whole = np.ones((), np.float32)
    parts = [partials_as_noise(v, whole, analysis.grid.sample_rate) for v in analysis.voices]
    density = sum(np.square(part.magnitudes).sum(axis=0) for part in (*parts, analysis.noise))
    powers = gaussian_filter1d(density * np.gradient(band_hz), _SMOOTHING_FRAMES, axis=0)
    powers = powers / (powers.max(axis=1, keepdims=True) + 1e-60) + _DEPTH
    envelope = _true_envelope(powers)
    moved = envelope @ band_triangles(band_hz, band_hz / ratio)
    gains = np.exp(np.clip(moved - envelope, -_LARGEST_NEPERS, _LARGEST_NEPERS))
    gains *= np.sqrt(powers.sum(axis=1) / (powers * np.square(gains)).sum(axis=1))[:, None]
    return gains.astype(np.float32)


def gains_at(gains: np.ndarray, sample_rate: int, hz: np.ndarray) -> np.ndarray:
    """[frames, bands] gains at [frames, partials] frequencies."""
    band_hz = noise_band_hz(sample_rate)
    places = np.interp(hz, band_hz, np.arange(len(band_hz))).astype(np.float32)
    below = np.minimum(places.astype(np.int32), len(band_hz) - 2)
    low, high = (np.take_along_axis(gains, below + side, axis=1) for side in (0, 1))
    return low + (high - low) * (places - below).astype(np.float32)


def _true_envelope(powers: np.ndarray) -> np.ndarray:
    """Log amplitudes, smoothed and raised to the peaks in turn (Röbel and Rodet 2005)."""
    logs, bands = np.log(powers) / 2, np.arange(powers.shape[1])
    # Or else a bass note that is moved down would fall off the envelope's edge.
    edge = np.maximum.accumulate(np.minimum(powers / _STRONG, 1), axis=1)
    first = np.average(logs, 1, np.diff(edge, prepend=0) * powers + 1e-30, keepdims=True)
    logs = grey_closing(np.maximum(logs, np.where(edge < 1, first, logs)), (1, _GAP_BANDS))
    smoothing = gaussian_filter1d(np.eye(len(bands)), _SMOOTHING_BANDS, mode="nearest")
    envelope = logs
    for _ in range(_ROUNDS):
        envelope = np.maximum(envelope, logs) @ smoothing
    return envelope
