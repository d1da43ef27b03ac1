"""Notes so far below their neighbours that the pitch network takes them for a pause."""

import numpy as np

from resine.core.decoding import VOICED_CONFIDENCE
from resine.core.grid import FRAME_RATE_HZ, TimeGrid
from resine.dsp.pitch.tracking import to_control_frames
from resine.dsp.sliding import running_maximum, running_mean
from resine.inference.model import Model
from resine.inference.pitch import find_pitch

_LOUD_REACH_FRAMES = 400
_SOFT = 10 ** (-30 / 10)  # of the loudest power around
_SHORTEST_FRAMES = 30
_PEAKY = 10 ** (30 / 10)  # a spectral peak over the median around it
_PEAK_BAND_HZ = 1000
_LOWEST_PEAK_HZ = 70  # Mains hum lies below.
_SURE_CONFIDENCE = 0.8


def find_soft_notes(
    samples: np.ndarray,
    grid: TimeGrid,
    track: tuple[np.ndarray, np.ndarray],
    model: Model,
    range_hz: tuple[float, float],
) -> None:
    """Track each soft, tonal passage by itself, and put its notes into the 5 ms `track`."""
    f0_hz, confidence = track
    starts = np.clip(grid.nearest_samples(), 0, grid.sample_count - 1)
    power = np.add.reduceat(np.einsum("cn,cn->n", samples, samples), starts)
    power = running_mean(power, 2)
    soft = (power < _SOFT * running_maximum(power, _LOUD_REACH_FRAMES)) & (power > 0)
    for start, stop in np.flatnonzero(np.diff(soft, prepend=False, append=False)).reshape(-1, 2):
        frames, passage = slice(start, stop), samples[:, starts[start] : starts[stop - 1]]
        missed = confidence[frames] < VOICED_CONFIDENCE
        if missed.sum() < _SHORTEST_FRAMES or not _has_tone(passage, grid.sample_rate):
            continue
        alone = TimeGrid(grid.sample_rate, passage.shape[1])
        louder = passage * (0.5 / np.abs(passage).max())
        found = find_pitch(louder, alone, model, *range_hz)
        new_hz, new_confidence = to_control_frames(found.f0_hz, found.confidence, stop - start)
        if np.count_nonzero(missed & (new_confidence > _SURE_CONFIDENCE)) >= _SHORTEST_FRAMES // 2:
            better = new_confidence > confidence[frames]
            np.copyto(f0_hz[frames], new_hz, where=better)
            np.copyto(confidence[frames], new_confidence, where=better)


def _has_tone(samples: np.ndarray, sample_rate: int) -> bool:
    size = _SHORTEST_FRAMES * sample_rate // (2 * FRAME_RATE_HZ)
    pieces = samples[:, : samples.shape[1] // size * size].reshape(len(samples), -1, size)
    powers = np.square(np.abs(np.fft.rfft(pieces * np.hanning(size)))).sum(axis=0)
    first, width = (max(hz * size // sample_rate, 1) for hz in (_LOWEST_PEAK_HZ, _PEAK_BAND_HZ))
    count = min((powers.shape[1] - first) // width, 4)
    bands = powers[:, first : first + count * width].reshape(len(powers), count, width)
    return bool((bands.max(axis=2) > _PEAKY * np.median(bands, axis=2)).any(axis=1).sum() >= 2)
