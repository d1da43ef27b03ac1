"""How close a copy is to a recording. Both are mono arrays of the same length."""

import numpy as np

from resine.core.bands import band_triangles
from resine.dsp.spectra import centred_hann, fft_size, power, short_time_spectra

_WINDOWS_S = (0.016, 0.032, 0.064)
_BANDS_PER_SECOND_OF_WINDOW = 2000
_RANGE_DB = 70.0


def mel_distance_db(original: np.ndarray, copy: np.ndarray, sample_rate: int) -> float:
    """The spectral distance: mean level difference in mel bands, at three window lengths.

    Cells more than 70 dB below the original's loudest are left out. Lower is better.
    """
    means = []
    for window_s in _WINDOWS_S:
        spectra = _power_spectra(original, copy, sample_rate, window_s)
        bands = _mel_bands(round(window_s * _BANDS_PER_SECOND_OF_WINDOW), spectra, sample_rate)
        levels_db = 10 * np.log10(spectra @ bands + 1e-20)
        above_floor_db = np.maximum(levels_db - (levels_db[0].max() - _RANGE_DB), 0)
        audible_cells = np.count_nonzero(above_floor_db.max(axis=0))
        means.append(np.abs(np.diff(above_floor_db, axis=0)).sum() / audible_cells)
    return float(np.mean(means))


def detail_db(original: np.ndarray, copy: np.ndarray, sample_rate: int) -> float:
    """Signal-to-error ratio of the 64 ms magnitude spectrogram. Higher is better."""
    wanted, made = np.sqrt(_power_spectra(original, copy, sample_rate, _WINDOWS_S[-1]))
    signal, error = np.linalg.norm(wanted), np.linalg.norm(wanted - made)
    return float(20 * np.log10((signal + 1e-12) / (error + 1e-12)))


def _power_spectra(
    original: np.ndarray, copy: np.ndarray, sample_rate: int, window_s: float
) -> np.ndarray:
    window = centred_hann(window_s, sample_rate)
    framing = np.arange(0, len(original), len(window) // 4), window, fft_size(len(window))
    signals = (np.asarray(signal, np.float32) for signal in (original, copy))
    return np.stack([power(short_time_spectra(signal, *framing)) for signal in signals])


def _mel_bands(count: int, spectra: np.ndarray, sample_rate: int) -> np.ndarray:
    """[bins, count] triangles of equal area on Slaney's scale: linear to 1 kHz, then log."""
    bin_hz = np.linspace(0, sample_rate / 2, spectra.shape[-1])
    mels = 0.015 * np.minimum(bin_hz, 1000) + 27 * np.log(np.maximum(bin_hz / 1000, 1)) / np.log(
        6.4
    )
    edges_hz = np.interp(np.linspace(0, mels[-1], count + 2), mels, bin_hz)
    triangles = band_triangles(edges_hz, bin_hz)[1:-1].T
    return (triangles / (edges_hz[2:] - edges_hz[:-2])).astype(np.float32)
