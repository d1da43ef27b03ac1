"""The pitch that a band is tuned to, so that its singer can be tuned to the same."""

from collections.abc import Iterable

import numpy as np

from resine.core.audio import Audio
from resine.core.chunks import windows
from resine.core.semitones import hz_to_semitones, semitones_to_hz

_WINDOW_S, _STEP_S = 0.25, 0.5
_TUNED_HZ = (100, 1500)  # Higher peaks are mostly overtones, which equal temperament misses.
_LEAST_AGREEMENT = 0.25  # Drums, and a room's noise, agree on no tuning.
_STANDARD_SEMITONES = 0.1  # A band this near to 440 Hz means it.


def band_reference_hz(blocks: Iterable[Audio]) -> float | None:
    """A4 to the nearest half hertz, within a quarter tone of 440 Hz. None unless plainly off it."""
    phasor, total = 0j, 1e-30
    for window in windows(blocks, margin_s=0):
        hz, amplitudes = _peaks(window.samples.mean(axis=0), window.grid.sample_rate)
        phasor += complex(amplitudes @ np.exp(2j * np.pi * hz_to_semitones(hz)))
        total += float(amplitudes.sum())
    semitones = float(np.angle(phasor) / (2 * np.pi))
    if abs(phasor) < _LEAST_AGREEMENT * total or abs(semitones) < _STANDARD_SEMITONES:
        return None
    return round(2 * float(semitones_to_hz(69 + semitones))) / 2


def _peaks(samples: np.ndarray, sample_rate: int) -> tuple[np.ndarray, np.ndarray]:
    """The frequency and the amplitude of each spectral peak."""
    size = round(_WINDOW_S * sample_rate)
    padded = np.pad(samples, (0, max(size - len(samples), 0)))
    frames = np.lib.stride_tricks.sliding_window_view(padded, size)[:: round(_STEP_S * sample_rate)]
    low, high = (round(hz * _WINDOW_S) for hz in _TUNED_HZ)
    logs = np.log(np.abs(np.fft.rfft(frames * np.hanning(size))[:, low:high]) + 1e-20)
    below, middle, above = logs[:, :-2], logs[:, 1:-1], logs[:, 2:]
    at = np.nonzero((middle > below) & (middle > above))
    offsets = (below[at] - above[at]) / (2 * (below[at] - 2 * middle[at] + above[at]))
    return (low + 1 + at[1] + offsets) * (sample_rate / size), np.exp(middle[at])
