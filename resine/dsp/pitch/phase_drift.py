"""The power and exact frequency of the low harmonics along a track, from how their phases drift.

Each harmonic is turned down to 0 Hz and summed in 1 ms blocks. A window's derivative then gives
its frequency (Auger and Flandrin 1995), unsmeared by the glides that the track already follows.
"""

from typing import NamedTuple

import numpy as np

from resine.dsp.jit import inlined, kernel, subroutine

HARMONICS = 8
BLOCK_RATE_HZ = 1000
# A window holds whole periods, which silences the neighbours: at least so many, and so long.
WINDOW_PERIODS = (2, 3, 4)
WINDOWS_S = (0.012, 0.032, 0.064)

_BLOCKS_PER_PASS = 512  # keeps the work in cache


class Drift(NamedTuple):
    powers: np.ndarray  # [frames, windows, HARMONICS], summed over the channels
    above_track_hz: np.ndarray  # the same shape: each harmonic's drift over its number
    track_hz: np.ndarray  # [frames, windows]: the track's own mean under each window


def measure_drift(
    samples: np.ndarray, block_hz: np.ndarray, blocks_per_frame: int, sample_rate: int
) -> Drift:
    """`block_hz` is the track in each 1 ms block of [channels, samples], for whole frames."""
    size = sample_rate // BLOCK_RATE_HZ
    shape = (len(block_hz) // blocks_per_frame, len(WINDOWS_S), HARMONICS)
    powers, moments = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    track_hz = np.zeros(shape[:2], np.float32)
    turns = block_hz.astype(np.float64) / sample_rate
    starts = (np.cumsum(turns) - turns) * size % 1
    angles = (-2 * np.pi * np.stack([turns, starts])).astype(np.float32)
    rotations = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    for row in samples:
        blocks = np.pad(row, (0, max(len(block_hz) * size - len(row), 0)))[: len(block_hz) * size]
        still = _turn_down(blocks.reshape(-1, size), rotations)
        _add_windows(still, block_hz, blocks_per_frame, powers, moments, track_hz)
    numbers = np.arange(1, HARMONICS + 1, dtype=np.float32)
    drift_hz = moments / ((powers + np.float32(1e-30)) * numbers)
    powers *= (track_hz[..., None] * numbers < sample_rate / 2) / np.float32(size * size / 2)
    return Drift(powers, drift_hz, track_hz)


@kernel
def _turn_down(blocks: np.ndarray, rotations: np.ndarray) -> np.ndarray:
    """[HARMONICS, real or imaginary, blocks]. The inner loops run across blocks, to vectorise.

    `rotations` is [per sample or at the block's start, cosine or sine, blocks] for the fundamental.
    """
    still = np.zeros((HARMONICS, 2, len(blocks)), np.float32)
    for first in range(0, len(blocks), _BLOCKS_PER_PASS):
        own = slice(first, first + _BLOCKS_PER_PASS)
        columns, base = blocks[own].T.copy(), rotations[:, :, own].copy()
        turn = base.copy()
        for harmonic in range(HARMONICS):
            total = np.zeros((2, columns.shape[1]), np.float32)
            for sample in range(len(columns) - 1, -1, -1):  # Horner's rule
                _rotate(total, turn[0])
                real, column = total[0], columns[sample]
                for i in range(len(real)):
                    real[i] += column[i]
            _rotate(total, turn[1])
            for part in range(2):
                _rotate(turn[part], base[part])
                target, source = still[harmonic, part, first:], total[part]
                for i in range(len(source)):
                    target[i] = source[i]
    return still


@subroutine
def _rotate(values: np.ndarray, by: np.ndarray) -> None:
    real, imaginary, cosine, sine = values[0], values[1], by[0], by[1]
    for i in range(len(real)):
        a, b = real[i], imaginary[i]
        real[i], imaginary[i] = a * cosine[i] - b * sine[i], a * sine[i] + b * cosine[i]


@kernel
def _add_windows(
    still: np.ndarray,
    block_hz: np.ndarray,
    blocks_per_frame: int,
    powers: np.ndarray,
    moments: np.ndarray,
    track_hz: np.ndarray,
) -> None:
    weights, slopes = np.empty(BLOCK_RATE_HZ, np.float32), np.empty(BLOCK_RATE_HZ, np.float32)
    for frame in range(len(powers)):
        centre = frame * blocks_per_frame
        f0_hz = block_hz[centre]
        for window in range(len(WINDOWS_S)):
            periods = max(np.ceil(WINDOWS_S[window] * f0_hz), WINDOW_PERIODS[window])
            length = periods / f0_hz * BLOCK_RATE_HZ
            half = int(length / 2 + 0.5)
            first, stop = max(centre - half, 0), min(centre + half, len(block_hz))
            step_rad = 2 * np.pi / length
            step, turn = _unit(step_rad), _unit(step_rad * (first + 0.5 - centre))
            total = weighted_hz = 0.0
            for i in range(stop - first):
                weights[i], slopes[i] = (1 + turn.real) / length, turn.imag / length
                total += weights[i]
                weighted_hz += weights[i] * block_hz[first + i]
                turn *= step
            track_hz[frame, window] = weighted_hz / total
            for harmonic in range(HARMONICS):
                real, imaginary = still[harmonic, 0, first:stop], still[harmonic, 1, first:stop]
                a = b = c = d = np.float32(0)
                for i in range(len(real)):
                    a, b = a + weights[i] * real[i], b + weights[i] * imaginary[i]
                    c, d = c + slopes[i] * real[i], d + slopes[i] * imaginary[i]
                powers[frame, window, harmonic] += a * a + b * b
                moments[frame, window, harmonic] += (a * d - b * c) * BLOCK_RATE_HZ / length


@inlined
def _unit(angle_rad: float) -> complex:
    return complex(np.cos(angle_rad), np.sin(angle_rad))
