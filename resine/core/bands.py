"""The noise bands: the same mel-spaced centres at every sample rate, cut off at Nyquist."""

import numpy as np

_CORNER_HZ = 700.0
_LOG_STEP = 0.045  # 32 Hz apart at the bottom, 4.6% apart at the top


def noise_band_hz(sample_rate: int) -> np.ndarray:
    """Band centres from 0 Hz to the last one below Nyquist: 56 at 16 kHz, 78 at 44.1 kHz."""
    count = int(np.log1p(sample_rate / 2 / _CORNER_HZ) / _LOG_STEP) + 1
    return _CORNER_HZ * np.expm1(_LOG_STEP * np.arange(count))


def band_triangles(band_hz: np.ndarray, bin_hz: np.ndarray) -> np.ndarray:
    """The [bands, bins] matrix that interpolates band values linearly onto `bin_hz`."""
    return np.stack([np.interp(bin_hz, band_hz, row) for row in np.eye(len(band_hz))])


def onto_bands(bin_hz: np.ndarray, band_hz: np.ndarray) -> np.ndarray:
    """The [bins, bands] matrix that interpolates where bands are finer, and averages elsewhere."""
    weights = np.maximum(band_triangles(bin_hz, band_hz), band_triangles(band_hz, bin_hz).T)
    return (weights / weights.sum(axis=0)).astype(np.float32)
