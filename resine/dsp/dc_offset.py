"""Removing a DC offset."""

from collections.abc import Iterable, Iterator

import numpy as np

from resine.core.audio import Audio
from resine.core.chunks import Window, windows
from resine.dsp.jit import kernel
from resine.dsp.spectra import centred_hann

_HOPS_PER_SECOND = 10
_MEDIAN_HOPS = 8


def offset_free_windows(blocks: Iterable[Audio]) -> Iterator[Window]:
    for window in windows(blocks):
        yield window._replace(samples=remove_offset(window.samples, window.grid.sample_rate))


def remove_offset(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Subtract a running median of local means from [channels, samples].

    Unlike a high-pass filter, this shifts no phases and does not ring into nearby silence.
    """
    count = samples.shape[1]
    window = centred_hann(2 / _HOPS_PER_SECOND, sample_rate)
    centres = (
        np.arange(count * _HOPS_PER_SECOND // sample_rate + 1) * sample_rate // _HOPS_PER_SECOND
    )
    return np.stack([_without_offset(row, centres, window) for row in samples])


def _without_offset(samples: np.ndarray, centres: np.ndarray, window: np.ndarray) -> np.ndarray:
    samples = np.ascontiguousarray(samples, np.float32)
    padded = np.pad(_local_means(samples, centres, window), _MEDIAN_HOPS, "reflect")
    around = np.lib.stride_tricks.sliding_window_view(padded, 2 * _MEDIAN_HOPS + 1)
    return _subtract_line(samples, centres, np.sort(around)[:, _MEDIAN_HOPS].copy())


def _local_means(samples: np.ndarray, centres: np.ndarray, window: np.ndarray) -> np.ndarray:
    half = len(window) // 2
    means = np.empty(len(centres), np.float32)
    for index, centre in enumerate(centres.tolist()):
        low, high = max(centre - half, 0), min(centre + half + 1, len(samples))
        weights = window[low - centre + half : high - centre + half]
        means[index] = samples[low:high] @ weights / weights.sum()
    return means


@kernel
def _subtract_line(samples: np.ndarray, centres: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The offset runs straight from centre to centre, and holds after the last."""
    result = np.empty_like(samples)
    for index, start in enumerate(centres):
        after = min(index + 1, len(centres) - 1)
        stop = centres[after] if after > index else len(samples)
        offset = offsets[index]
        slope = np.float32((offsets[after] - offset) / max(stop - start, 1))
        source, target = samples[start:stop], result[start:stop]
        for i in range(len(source)):
            target[i] = source[i] - (offset + slope * np.float32(np.int32(i)))
    return result
