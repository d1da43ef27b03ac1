"""A mix cut up along the lead's pitch, and put together again from the lead's shares.

Each harmonic has a core, which keeps within about 10 Hz of it, and a fringe, within about 30 Hz.
The oscillators play both. What they leave is noise, which is cut into cells between harmonics.
"""

from typing import NamedTuple

import numpy as np

from resine.core.analysis import pad_partials
from resine.core.grid import FRAMES_PER_SEARCH_FRAME, TimeGrid
from resine.dsp.harmonics.carrier import frame_cycles
from resine.dsp.harmonics.measure import harmonic_counts, measure_harmonics
from resine.dsp.pitch.salience import PITCH_SAMPLE_RATE
from resine.dsp.render.oscillators import render_harmonics
from resine.dsp.sliding import mean_around, minimum_around, running_maximum, running_mean
from resine.dsp.spectra import centred_hann, fft_size, power, short_time_spectra

HARMONICS, CELLS = 40, 4
SHARES = 2 + CELLS  # the core, the fringe, and the cells from below the harmonic to above it
FEATURES = 32
NOISE_WINDOW_S = 0.06  # three steps, so that the squared windows add up to a constant
WINDOW_OVERLAP = 1.125

_STEP = FRAMES_PER_SEARCH_FRAME
_CORE_FRAMES, _FRINGE_FRAMES = (11, 9), (3, 3)  # two moving averages each
_TOP_HZ = 7600.0  # The resampler's filter begins here.
_DEPTH = 1e-8


class Cut(NamedTuple):
    core: np.ndarray  # complex [frames, HARMONICS]
    fringe: np.ndarray
    whole: np.ndarray  # as measured, over three periods


def cut_harmonics(mono: np.ndarray, f0_hz: np.ndarray, grid: TimeGrid) -> Cut:
    """From 16 kHz samples."""
    counts = np.minimum(harmonic_counts(f0_hz, round(2 * _TOP_HZ)), HARMONICS)
    measured = pad_partials(measure_harmonics(mono, f0_hz, counts, grid), HARMONICS)
    carrier = _carrier(f0_hz, grid)
    steady, heard = measured * carrier.conj(), np.arange(HARMONICS) < counts[:, None]
    core, wide = (_smoothed(steady, n) * (carrier * heard) for n in (_CORE_FRAMES, _FRINGE_FRAMES))
    return Cut(core, wide - core, measured)


def noise_spectra(mono: np.ndarray, cut: Cut, f0_hz: np.ndarray, grid: TimeGrid) -> np.ndarray:
    """[steps, bins] of what the harmonics leave, at any rate."""
    return _spectra(mono - render_harmonics(f0_hz, cut.core + cut.fringe, grid), grid)


def cell_places(f0_hz: np.ndarray, bins: int, sample_rate: int) -> np.ndarray:
    """[steps, bins]: the cell that each bin is in. The highest that is heard goes on to the top."""
    step_hz = f0_hz[::_STEP, None].astype(np.float32)
    hz = np.linspace(0, sample_rate / 2, bins, dtype=np.float32)
    top = np.minimum(_TOP_HZ // step_hz, HARMONICS) * CELLS - 1
    return np.clip((hz / step_hz - 0.5) * CELLS, 0, top).astype(np.int32)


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
    frames = np.arange(0, len(f0_hz), _STEP)
    steps, hz = (
        np.arange(len(frames)),
        f0_hz[frames, None] * np.arange(1, HARMONICS + 1, dtype="f4"),
    )
    window = centred_hann(NOISE_WINDOW_S, PITCH_SAMPLE_RATE)
    mix, sides, noise = (
        power(spectra) * np.float32(2 / window.sum()) ** 2
        for spectra in (_spectra(middle, grid), _spectra(side, grid), noise)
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
        *_drift(wide * _carrier(f0_hz, grid).conj(), frames),
        np.log2(hz / 1000) / 2,
        hz < _TOP_HZ,
        confidence[frames, None] * 2 - 1,
        np.tanh(200 * mean_around(np.abs(np.gradient(octaves)), frames, 9))[:, None],
    ]
    planes.append(np.log2(hz[:, :1] / 250))
    return np.stack(np.broadcast_arrays(*planes), axis=2, dtype=np.float32)


def _drift(steady: np.ndarray, frames: np.ndarray) -> list[np.ndarray]:
    """How each harmonic's phase runs ahead of the pitch, and how alike its neighbours' does."""
    turns = mean_around_complex(np.roll(steady, -1, 0) * np.roll(steady, 1, 0).conj(), frames, 5)
    angles = np.angle(turns)
    expected = (np.roll(angles, 1, axis=1) + np.roll(angles, -1, axis=1)) / 2
    expected[:, 0] = angles[:, 1] / 2
    return [angles, np.abs(angles), np.tanh(2 * np.abs(angles - expected))]


def mean_around_complex(values: np.ndarray, frames: np.ndarray, length: int) -> np.ndarray:
    parts = np.ascontiguousarray(values, np.complex64).view(np.float32)
    return mean_around(parts, frames, length).view(np.complex64)


def _smoothed(steady: np.ndarray, lengths: tuple[int, ...]) -> np.ndarray:
    for length in lengths:
        steady = mean_around_complex(steady, np.arange(len(steady)), length)
    return steady


def _carrier(f0_hz: np.ndarray, grid: TimeGrid) -> np.ndarray:
    first = np.exp(2j * np.pi * frame_cycles(f0_hz, grid)).astype(np.complex64)
    return np.cumprod(np.broadcast_to(first[:, None], (len(first), HARMONICS)), axis=1)


def _spectra(mono: np.ndarray, grid: TimeGrid) -> np.ndarray:
    window = centred_hann(NOISE_WINDOW_S, grid.sample_rate)
    return short_time_spectra(mono, grid.nearest_samples()[::_STEP], window, fft_size(len(window)))
