"""The separator's view of a mix: what lies at each of the lead's harmonics, and around it."""

import numpy as np

from resine.core.grid import FRAMES_PER_SEARCH_FRAME, TimeGrid
from resine.dsp.lead.harmonics import (
    CELLS,
    HARMONICS,
    NOISE_WINDOW_S,
    TOP_HZ,
    Cut,
    carriers,
    complex_mean_around,
    step_spectra,
)
from resine.dsp.pitch.salience import PITCH_SAMPLE_RATE
from resine.dsp.sliding import mean_around, minimum_around, running_maximum, running_mean
from resine.dsp.spectra import centred_hann, power

FEATURES = 32

_DEPTH = 1e-8  # of power, against the loudest nearby


def separator_view(
    middle: np.ndarray,
    side: np.ndarray,
    cut: Cut,
    noise: np.ndarray,
    f0_hz: np.ndarray,
    confidence: np.ndarray,
    grid: TimeGrid,
) -> np.ndarray:
    """[steps, HARMONICS, FEATURES] from 16 kHz samples, and the middle's cut and noise."""
    frames = np.arange(0, len(f0_hz), FRAMES_PER_SEARCH_FRAME)
    steps, hz = (
        np.arange(len(frames)),
        f0_hz[frames, None] * np.arange(1, HARMONICS + 1, dtype="f4"),
    )
    window = centred_hann(NOISE_WINDOW_S, PITCH_SAMPLE_RATE)
    mix, sides, noise = (
        power(spectra) * np.float32(2 / window.sum()) ** 2
        for spectra in (step_spectra(middle, grid), step_spectra(side, grid), noise)
    )
    reference = running_mean(running_maximum(mix.max(axis=1), 50), 10)[:, None] + np.float32(1e-20)
    bins_per_hz = np.float32((mix.shape[1] - 1) * 2 / PITCH_SAMPLE_RATE)

    def level(powers: np.ndarray) -> np.ndarray:
        return np.log(powers / reference + np.float32(_DEPTH)) / np.float32(4)

    def read(powers: np.ndarray, offset: float = 0, later: int = 0) -> np.ndarray:
        """At a fixed frequency, `offset` times f0 from each harmonic."""
        bins = ((hz + np.float32(offset) * hz[:, :1]) * bins_per_hz + 0.5).astype(np.int32)
        rows = np.clip(steps + later, 0, steps[-1])[:, None] * powers.shape[1]
        return level(powers.take(rows + np.minimum(bins, powers.shape[1] - 1)))

    wide = cut.core + cut.fringe
    parts = [level(mean_around(power(each), frames, 5)) for each in (wide, *cut)]
    own, offsets = parts[0], (np.arange(CELLS) + 0.5) / CELLS - 0.5
    broad = noise + np.roll(noise, 1, axis=1) + np.roll(noise, -1, axis=1)
    around = [*parts[1:], *(read(broad, offset) for offset in offsets), read(mix)]
    # What sounds at that frequency before and after, when the lead has moved on, is the band's.
    around += [read(mix, later=later) for later in (-12, -6, -3, 3, 6, 12)]
    around += [read(minimum_around(mix, steps, length)) for length in (5, 15)]
    around.append(read(mean_around(mix, steps, 51)))
    around += [read(mix, -0.5), read(mix, 0.5), level(power(wide[frames]))]
    stereo = [
        np.maximum(read(sides, offset) - read(mix, offset), -2) + 2 for offset in (-0.3, 0, 0.3)
    ]
    octaves = np.log2(f0_hz)
    planes = [
        own + 2,
        *(np.clip(each - own, -3, 3) for each in around),
        *stereo,
        *_drift(wide * carriers(f0_hz, grid).conj(), frames),
        np.log2(hz / 1000) / 2,
        hz < TOP_HZ,
        confidence[frames, None] * 2 - 1,
        np.tanh(200 * mean_around(np.abs(np.gradient(octaves)), frames, 9))[:, None],
    ]
    planes.append(np.log2(hz[:, :1] / 250))
    return np.stack(np.broadcast_arrays(*planes), axis=2, dtype=np.float32)


def _drift(steady: np.ndarray, frames: np.ndarray) -> list[np.ndarray]:
    """How each harmonic's phase runs ahead of the pitch, and how alike its neighbours' does."""
    turns = complex_mean_around(np.roll(steady, -1, 0) * np.roll(steady, 1, 0).conj(), frames, 5)
    angles = np.angle(turns)
    expected = (np.roll(angles, 1, axis=1) + np.roll(angles, -1, axis=1)) / 2
    expected[:, 0] = angles[:, 1] / 2
    return [angles, np.abs(angles), np.tanh(2 * np.abs(angles - expected))]
