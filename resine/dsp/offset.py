"""Removing a DC offset."""

import numpy as np

from resine.dsp.spectra import centred_hann

_HOPS_PER_SECOND = 10
_MEDIAN_HOPS = 8


def remove_offset(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Subtract a running median of local means from [channels, samples].

    Unlike a high-pass filter, this shifts no phases and does not ring into nearby silence.
    """
    count = samples.shape[1]
    window = centred_hann(2 / _HOPS_PER_SECOND, sample_rate)
    half = len(window) // 2
    centres = (
        np.arange(count * _HOPS_PER_SECOND // sample_rate + 1) * sample_rate // _HOPS_PER_SECOND
    )
    means = np.empty((len(samples), len(centres)))
    for index, centre in enumerate(centres):
        low, high = max(centre - half, 0), min(centre + half + 1, count)
        weights = window[low - centre + half : high - centre + half]
        means[:, index] = samples[:, low:high] @ weights / weights.sum()
    padded = np.pad(means, ((0, 0), (_MEDIAN_HOPS, _MEDIAN_HOPS)), "reflect")
    around = np.lib.stride_tricks.sliding_window_view(padded, 2 * _MEDIAN_HOPS + 1, axis=1)
    indices = np.arange(count, dtype=np.float64)
    offsets = [np.interp(indices, centres, row) for row in np.median(around, axis=2)]
    return samples - np.array(offsets, np.float32)
