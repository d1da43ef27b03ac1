"""Formants where there is no single pitch: one smooth envelope over all that sounds."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from resine.core.analysis import Analysis
from resine.core.bands import band_triangles, noise_band_hz
from resine.dsp.jit import kernel
from resine.edit.noise import partials_as_noise

_SMOOTHING_FRAMES = 4
_GAP, _LEAST_GAP_HZ = 1.3, 120.0
_SMOOTHING_BANDS = 0.7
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
    envelope = _envelope(powers, band_hz)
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


def _envelope(powers: np.ndarray, band_hz: np.ndarray) -> np.ndarray:
    """Log amplitudes along the tops of the partials."""
    logs = np.log(powers) / 2
    edge = np.maximum.accumulate(np.minimum(powers / _STRONG, 1), axis=1)
    weights = np.diff(edge, prepend=0) * powers + 1e-30
    lowest_hz = np.average(np.broadcast_to(band_hz, logs.shape), 1, weights)
    # Or else a bass note that is moved down would fall off the envelope's edge.
    lowest = np.average(logs, 1, weights, keepdims=True)
    logs = np.maximum(logs, np.where(edge < 1, lowest, logs))
    # No gap between a note's harmonics is wider than its pitch.
    gaps_hz = gaussian_filter1d(np.maximum(lowest_hz, _LEAST_GAP_HZ), _SMOOTHING_FRAMES) * _GAP
    return gaussian_filter1d(_bridged(logs, band_hz, gaps_hz), _SMOOTHING_BANDS, mode="nearest")


@kernel
def _bridged(logs: np.ndarray, band_hz: np.ndarray, gaps_hz: np.ndarray) -> np.ndarray:
    """Each valley is spanned by a straight line, if it is no wider than its frame's gap."""
    frames, bands = logs.shape
    result = logs.copy()
    for frame in range(frames):
        row = logs[frame]
        for low in range(bands - 2):
            if row[low + 1] < row[low]:
                for high in range(low + 2, bands):
                    if band_hz[high - 1] - band_hz[low + 1] > gaps_hz[frame]:
                        break
                    slope = (row[high] - row[low]) / (high - low)
                    for band in range(low + 1, high):
                        line = row[low] + slope * (band - low)
                        result[frame, band] = max(result[frame, band], line)
    return result
