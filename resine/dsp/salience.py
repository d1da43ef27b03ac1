"""The pitch network's view of the sinusoids: compressed amplitudes on a log-frequency grid."""

import numpy as np
import soxr

from resine.core.decoding import CENTS_PER_BIN, FIRST_CENTS, hz_to_cents
from resine.core.grid import FRAMES_PER_PITCH_FRAME, TimeGrid
from resine.dsp.jit import kernel
from resine.dsp.proposals import WINDOW_COUNT, Proposals, propose_sinusoids

PITCH_SAMPLE_RATE = 16000
PITCH_SLOTS = 96

# The grid shares the pitch bins' spacing. It starts below them, at 20 Hz, and ends above 8 kHz.
BINS_BELOW_PITCH = 24
GRID_FIRST_CENTS = FIRST_CENTS - BINS_BELOW_PITCH * CENTS_PER_BIN
GRID_BINS = 528
GRID_CHANNELS = WINDOW_COUNT + 1
PEAK_EXPONENT = 0.4
SINUSOID_EXPONENT = 0.25
LEVEL_FEATURE_COUNT = 2 + WINDOW_COUNT

_NEAR_FRAMES = 10
_FAR_FRAMES = 75


def propose_for_pitch(samples: np.ndarray, grid: TimeGrid) -> Proposals:
    """Proposals from a 16 kHz copy of [channels, samples], every 10 ms.

    `grid` must start on a whole second, where every rate has a sample.
    """
    if grid.sample_rate != PITCH_SAMPLE_RATE:
        samples = np.stack(
            [soxr.resample(row, grid.sample_rate, PITCH_SAMPLE_RATE) for row in samples]
        )
    # One more frame than needed, so that the last 5 ms frame lies between two pitch frames.
    span = grid.frame_count * round(TimeGrid(PITCH_SAMPLE_RATE, 0).hop_samples)
    pitch_grid = TimeGrid(PITCH_SAMPLE_RATE, span)
    return propose_sinusoids(samples, pitch_grid, PITCH_SLOTS, step=FRAMES_PER_PITCH_FRAME)


def level_context(peak_amplitudes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The loudest peak within 100 ms of each frame, and features of the frame's relative level."""
    loudest = np.ascontiguousarray(peak_amplitudes.transpose(0, 2, 1)).max(axis=2) + 1e-9
    near = _running_maximum(loudest.max(axis=1), _NEAR_FRAMES)
    far = _running_maximum(near, _FAR_FRAMES - _NEAR_FRAMES)
    spread = np.sqrt(np.square(peak_amplitudes).sum(axis=(1, 2))) + 1e-9
    ratios = np.column_stack([near / far, spread / near, loudest / near[:, None]])
    return near, (0.4 * np.log(ratios + 1e-4)).astype(np.float32)


def peak_salience(proposals: Proposals, reference: np.ndarray) -> np.ndarray:
    """[frames, GRID_BINS, GRID_CHANNELS]: a channel per window, and an empty last one."""
    peaks = (proposals.peak_amplitudes / reference[:, None, None]) ** np.float32(PEAK_EXPONENT)
    grid = np.zeros((len(reference), GRID_BINS, GRID_CHANNELS), np.float32)
    _spread(_grid_positions(proposals.peak_hz), peaks, grid, 0)
    return grid


def add_sinusoid_salience(
    grid: np.ndarray,
    frequencies_hz: np.ndarray,
    amplitudes: np.ndarray,
    presence: np.ndarray,
    reference: np.ndarray,
) -> None:
    """Fill the last channel of `peak_salience` with the sinusoidal encoder's output."""
    values = presence * (amplitudes / reference[:, None]) ** np.float32(SINUSOID_EXPONENT)
    _spread(_grid_positions(frequencies_hz)[..., None], values[..., None], grid, WINDOW_COUNT)


def _grid_positions(hz: np.ndarray) -> np.ndarray:
    positions = (hz_to_cents(np.maximum(hz, 1)) - GRID_FIRST_CENTS) / CENTS_PER_BIN
    return np.clip(positions, 0, GRID_BINS - 1.001)


def _running_maximum(values: np.ndarray, reach: int) -> np.ndarray:
    padded = np.pad(values, reach)
    return np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1).max(axis=1)


@kernel
def _spread(positions: np.ndarray, values: np.ndarray, grid: np.ndarray, first: int) -> None:
    """Add each value under a triangle that reaches three bins to either side."""
    for frame in range(values.shape[0]):
        for slot in range(values.shape[1]):
            for channel in range(values.shape[2]):
                value, position = values[frame, slot, channel], positions[frame, slot, channel]
                if value > 0:
                    for i in range(max(int(position) - 2, 0), min(int(position) + 4, GRID_BINS)):
                        grid[frame, i, first + channel] += value * (1 - abs(i - position) / 3)
