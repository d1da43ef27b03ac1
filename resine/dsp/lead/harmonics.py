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
from resine.dsp.render.oscillators import render_harmonics
from resine.dsp.sliding import mean_around
from resine.dsp.spectra import add_spectra, centred_hann, fft_size, short_time_spectra

HARMONICS, CELLS = 40, 4
SHARES = 2 + CELLS  # the core, the fringe, and the cells from below the harmonic to above it
NOISE_WINDOW_S = 0.06  # three steps, so that the squared windows add up to a constant
WINDOW_OVERLAP = 1.125

_STEP = FRAMES_PER_SEARCH_FRAME
_CORE_FRAMES, _FRINGE_FRAMES = (11, 9), (3, 3)  # two moving averages each
TOP_HZ = 7600.0  # The resampler's filter begins here.


class Cut(NamedTuple):
    core: np.ndarray  # complex [frames, HARMONICS]
    fringe: np.ndarray
    whole: np.ndarray  # as measured, over three periods


def cut_harmonics(mono: np.ndarray, f0_hz: np.ndarray, grid: TimeGrid) -> Cut:
    """From 16 kHz samples."""
    counts = np.minimum(harmonic_counts(f0_hz, round(2 * TOP_HZ)), HARMONICS)
    measured = pad_partials(measure_harmonics(mono, f0_hz, counts, grid), HARMONICS)
    carrier = carriers(f0_hz, grid)
    steady, heard = measured * carrier.conj(), np.arange(HARMONICS) < counts[:, None]
    core, wide = (_smoothed(steady, n) * (carrier * heard) for n in (_CORE_FRAMES, _FRINGE_FRAMES))
    return Cut(core, wide - core, measured)


def noise_spectra(mono: np.ndarray, cut: Cut, f0_hz: np.ndarray, grid: TimeGrid) -> np.ndarray:
    """[steps, bins] of what the harmonics leave, at any rate."""
    return step_spectra(mono - render_harmonics(f0_hz, cut.core + cut.fringe, grid), grid)


def cell_places(f0_hz: np.ndarray, bins: int, sample_rate: int) -> np.ndarray:
    """[steps, bins]: the cell that each bin is in. The highest that is heard goes on to the top."""
    step_hz = f0_hz[::_STEP, None].astype(np.float32)
    hz = np.linspace(0, sample_rate / 2, bins, dtype=np.float32)
    top = np.minimum(TOP_HZ // step_hz, HARMONICS) * CELLS - 1
    return np.clip((hz / step_hz - 0.5) * CELLS, 0, top).astype(np.int32)


def play_shares(
    shares: np.ndarray, mono: np.ndarray, cut: Cut, f0_hz: np.ndarray, grid: TimeGrid
) -> np.ndarray:
    """The lead, from its [steps, HARMONICS, SHARES] of the mix. Shares of 1 give the mix."""
    step, part = np.divmod(np.arange(len(f0_hz)), _STEP)
    before, after = (shares[..., :2].take(step + later, axis=0, mode="clip") for later in (0, 1))
    of_core, of_fringe = (
        before.T + (after - before).T * (part / _STEP).astype(np.float32)
    ).swapaxes(1, 2)
    lead = render_harmonics(f0_hz, of_core * cut.core + of_fringe * cut.fringe, grid)
    noise = noise_spectra(mono, cut, f0_hz, grid)
    cells = cell_places(f0_hz, noise.shape[1], grid.sample_rate)
    noise *= np.take_along_axis(shares[..., 2:].reshape(len(shares), -1), cells, axis=1)
    add_step_spectra(noise, grid, lead)
    return lead


def complex_mean_around(values: np.ndarray, frames: np.ndarray, length: int) -> np.ndarray:
    parts = np.ascontiguousarray(values, np.complex64).view(np.float32)
    return mean_around(parts, frames, length).view(np.complex64)


def _smoothed(steady: np.ndarray, lengths: tuple[int, ...]) -> np.ndarray:
    for length in lengths:
        steady = complex_mean_around(steady, np.arange(len(steady)), length)
    return steady


def carriers(f0_hz: np.ndarray, grid: TimeGrid) -> np.ndarray:
    first = np.exp(2j * np.pi * frame_cycles(f0_hz, grid)).astype(np.complex64)
    return np.cumprod(np.broadcast_to(first[:, None], (len(first), HARMONICS)), axis=1)


def step_spectra(mono: np.ndarray, grid: TimeGrid) -> np.ndarray:
    window = centred_hann(NOISE_WINDOW_S, grid.sample_rate)
    return short_time_spectra(mono, grid.nearest_samples()[::_STEP], window, fft_size(len(window)))


def add_step_spectra(spectra: np.ndarray, grid: TimeGrid, samples: np.ndarray) -> None:
    window = centred_hann(NOISE_WINDOW_S, grid.sample_rate) / np.float32(WINDOW_OVERLAP)
    add_spectra(spectra, grid.nearest_samples()[::_STEP], window, samples)
