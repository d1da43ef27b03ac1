"""Passages so far below their neighbours that the pitch network takes their notes for a pause."""

from collections.abc import Iterator

import numpy as np

from resine.dsp.pitch.salience import PITCH_HOP, PITCH_SAMPLE_RATE
from resine.dsp.sliding import running_maximum, running_mean

SHORTEST_ROWS = 15  # of 10 ms

_LOUD_REACH_ROWS = 200
_SOFT = 10 ** (-30 / 10)  # of the loudest power around
_PEAKY = 10 ** (30 / 10)  # a spectral peak over the median around it
_PEAK_BAND_HZ, _PEAK_BANDS = 1000, 4
_LOWEST_PEAK_HZ = 70


def soft_passages(narrow: np.ndarray, unvoiced: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """The 10 ms rows and the 16 kHz samples of each soft passage that holds an unvoiced tone."""
    if narrow.shape[1] < SHORTEST_ROWS * PITCH_HOP:
        return
    starts = np.minimum(PITCH_HOP * np.arange(len(unvoiced)), narrow.shape[1] - 1)
    power = running_mean(np.add.reduceat(np.einsum("cn,cn->n", narrow, narrow), starts), 1)
    soft = (power < _SOFT * running_maximum(power, _LOUD_REACH_ROWS)) & (power > 0)
    for start, stop in np.flatnonzero(np.diff(soft, prepend=False, append=False)).reshape(-1, 2):
        passage = narrow[:, starts[start] : starts[stop - 1]]
        if unvoiced[start:stop].sum() >= SHORTEST_ROWS and _has_tone(passage):
            yield slice(start, stop), passage


def _has_tone(samples: np.ndarray) -> bool:
    size = SHORTEST_ROWS * PITCH_HOP // 2
    pieces = samples[:, : samples.shape[1] // size * size].reshape(len(samples), -1, size)
    powers = np.square(np.abs(np.fft.rfft(pieces * np.hanning(size)))).sum(axis=0)
    first, width = (hz * size // PITCH_SAMPLE_RATE for hz in (_LOWEST_PEAK_HZ, _PEAK_BAND_HZ))
    bands = powers[:, first : first + _PEAK_BANDS * width].reshape(len(powers), _PEAK_BANDS, width)
    return bool((bands.max(axis=2) > _PEAKY * np.median(bands, axis=2)).any(axis=1).sum() >= 2)
