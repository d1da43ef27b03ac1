"""The seeded white noise that the noise synthesizers filter.

Gaussian noise has random peaks and holes of its own in any short spectrum. This noise has most of
them ironed out, so the output follows the noise magnitudes more closely.
"""

from functools import cache

import numpy as np
import scipy.fft

from resine.core.grid import TimeGrid
from resine.dsp.spectra import fft_size

_TABLE_SAMPLES = 3 * 2**15
_SEGMENT_SAMPLES = 2**13
_LONGEST_WINDOW_S = 0.064
_ROUNDS = 4


def excitation(grid: TimeGrid, seed: int, channel: int = 0) -> np.ndarray:
    """Unit-variance noise. Each sample depends on its place in the recording, not on the chunk."""
    table = _flat_table(min(fft_size(round(_LONGEST_WINDOW_S * grid.sample_rate)), 2**15))
    first, skip = divmod(grid.start_sample, _SEGMENT_SAMPLES)
    segments = []
    for index in range(first, first + (skip + grid.sample_count) // _SEGMENT_SAMPLES + 1):
        rng = np.random.default_rng([seed, channel, index])
        offset = rng.integers(_TABLE_SAMPLES - _SEGMENT_SAMPLES)
        segment = table[offset : offset + _SEGMENT_SAMPLES]
        segments.append(segment if rng.random() < 0.5 else -segment)
    return np.concatenate(segments)[skip : skip + grid.sample_count]


@cache
def _flat_table(longest_window: int) -> np.ndarray:
    table = np.random.default_rng(0).standard_normal(_TABLE_SAMPLES, np.float32)
    for _ in range(_ROUNDS):
        for size in (longest_window, longest_window // 2, longest_window // 4):
            table = _flatten(table, size)
    return table / table.std()


def _flatten(samples: np.ndarray, size: int) -> np.ndarray:
    """Keep only the phases of a circular short-time transform."""
    window = np.hanning(size + 1)[:-1].astype(np.float32)
    flat = np.zeros_like(samples)
    for quarter in range(4):
        shift = quarter * size // 4
        spectra = scipy.fft.rfft(np.roll(samples, shift).reshape(-1, size) * window)
        spectra *= 1 / (np.abs(spectra) + np.float32(1e-12))
        flat += np.roll((scipy.fft.irfft(spectra, size) * window).ravel(), -shift)
    return flat
