"""The pitch network's view of the sinusoids: compressed amplitudes on a log-frequency grid."""

import math

import numpy as np
import soxr

from resine.core.decoding import BIN_COUNT, CENTS_PER_BIN, FIRST_CENTS
from resine.core.grid import (
    FRAME_RATE_HZ,
    FRAMES_PER_PITCH_FRAME,
    FRAMES_PER_SEARCH_FRAME,
    TimeGrid,
)
from resine.dsp.jit import kernel
from resine.dsp.simd.lanes import LANES, absolute, if_less, load, ramp, store
from resine.dsp.sinusoids.proposals import WINDOW_COUNT, Proposals, propose_sinusoids, short_peaks
from resine.dsp.sliding import running_maximum

PITCH_SAMPLE_RATE = 16000
PITCH_HOP = PITCH_SAMPLE_RATE * FRAMES_PER_PITCH_FRAME // FRAME_RATE_HZ
PITCH_SLOTS = 64

# The grid shares the pitch bins' spacing. It starts below them, at 20 Hz, and ends above 8 kHz.
BINS_BELOW_PITCH = 24
GRID_FIRST_CENTS = FIRST_CENTS - BINS_BELOW_PITCH * CENTS_PER_BIN
GRID_BINS = 528
# A channel for each window, one for the sinusoids, and one for the short window 10 ms later.
SINUSOID_CHANNEL = WINDOW_COUNT
GRID_CHANNELS = WINDOW_COUNT + 2
BINS_PER_CELL = 3
CELLS = BIN_COUNT // BINS_PER_CELL
# Each cell looks at its harmonics, and at the ratios that would expose an octave error.
TEMPLATE_RATIOS = np.array([1 / 3, 1 / 2, 2 / 3, 1, 1.5, 2, 2.5, 3, 3.5, *range(4, 15)])
PEAK_EXPONENT = 0.4
SINUSOID_EXPONENT = 0.25
LEVEL_FEATURE_COUNT = 2 + WINDOW_COUNT

_GRID_FIRST_HZ = 10 * 2 ** (GRID_FIRST_CENTS / 1200)
_NEAR_STEPS = 5
_FAR_STEPS = 38


def template_bins() -> np.ndarray:
    """[ratios, cells]: the grid bins that each cell reads. Some lie off the grid."""
    centres = BINS_BELOW_PITCH + BINS_PER_CELL * np.arange(CELLS) + BINS_PER_CELL // 2
    steps = np.round(1200 * np.log2(TEMPLATE_RATIOS) / CENTS_PER_BIN).astype(np.int64)
    return steps[:, None] + centres


def at_pitch_rate(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """A 16 kHz copy of [channels, samples]. They must start on a whole second of the recording."""
    if sample_rate == PITCH_SAMPLE_RATE:
        return samples
    return np.stack([soxr.resample(row, sample_rate, PITCH_SAMPLE_RATE) for row in samples])


def propose_for_pitch(narrow: np.ndarray, frame_count: int) -> tuple[Proposals, np.ndarray]:
    """Proposals every 20 ms, and the `short_peaks` halfway to the next, from 16 kHz samples."""
    # One more frame than needed, so that the last 5 ms frame lies between two pitch frames.
    grid = TimeGrid(PITCH_SAMPLE_RATE, frame_count * PITCH_HOP // FRAMES_PER_PITCH_FRAME)
    proposals = propose_sinusoids(narrow, grid, PITCH_SLOTS, step=FRAMES_PER_SEARCH_FRAME)
    halfway = (np.arange(len(proposals.features)) * 2 + 1) * PITCH_HOP
    return proposals, short_peaks(narrow, halfway, PITCH_SAMPLE_RATE, PITCH_SLOTS)


def level_context(peak_amplitudes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The loudest peak within 100 ms of each step, and features of the step's relative level."""
    loudest = np.ascontiguousarray(peak_amplitudes.transpose(0, 2, 1)).max(axis=2) + 1e-9
    near = running_maximum(loudest.max(axis=1), _NEAR_STEPS)
    far = running_maximum(near, _FAR_STEPS - _NEAR_STEPS)
    spread = np.sqrt(np.square(peak_amplitudes).sum(axis=(1, 2))) + 1e-9
    ratios = np.column_stack([near / far, spread / near, loudest / near[:, None]])
    return near, (0.4 * np.log(ratios + 1e-4)).astype(np.float32)


def peak_salience(proposals: Proposals, between: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """[steps, GRID_CHANNELS, GRID_BINS], with the sinusoids' channel left empty."""
    grid = np.zeros((len(reference), GRID_CHANNELS, GRID_BINS), np.float32)
    for first, hz, amplitudes in (
        (0, proposals.peak_hz, proposals.peak_amplitudes),
        (GRID_CHANNELS - 1, between[0, ..., None], between[1, ..., None]),
    ):
        values = _compress(amplitudes, reference[:, None, None], PEAK_EXPONENT)
        _spread(_grid_positions(hz), values, grid, first)
    return grid


def add_sinusoid_salience(
    grid: np.ndarray,
    frequencies_hz: np.ndarray,
    amplitudes: np.ndarray,
    presence: np.ndarray,
    reference: np.ndarray,
) -> None:
    """Fill the empty channel of `peak_salience` with the sinusoidal encoder's output."""
    values = presence * _compress(amplitudes, reference[:, None], SINUSOID_EXPONENT)
    _spread(_grid_positions(frequencies_hz)[..., None], values[..., None], grid, SINUSOID_CHANNEL)


def _compress(amplitudes: np.ndarray, reference: np.ndarray, exponent: float) -> np.ndarray:
    """A power, by way of the logarithm, which NumPy vectorises."""
    logs = np.log(amplitudes / reference + np.float32(1e-30))
    return np.exp(np.float32(exponent) * logs) * (amplitudes > 0)


def _grid_positions(hz: np.ndarray) -> np.ndarray:
    octaves = np.log(np.fmax(hz, _GRID_FIRST_HZ) / _GRID_FIRST_HZ) / math.log(2)
    return np.minimum(octaves * (1200 / CENTS_PER_BIN), GRID_BINS - 1.001)


@kernel
def _spread(positions: np.ndarray, values: np.ndarray, grid: np.ndarray, first: int) -> None:
    """Add each value under a triangle that reaches three bins to either side."""
    for step in range(values.shape[0]):
        for slot in range(values.shape[1]):
            for channel in range(values.shape[2]):
                position = positions[step, slot, channel]
                start = min(max(int(position) - 3, 0), GRID_BINS - LANES)
                height = 1 - absolute(ramp() + (start - position)) * (1 / 3)
                added = if_less(height, 0, 0, height) * values[step, slot, channel]
                index = step, first + channel, start
                store(grid, index, load(grid, index) + added)
