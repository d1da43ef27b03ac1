"""Amplitude and phase of each harmonic, measured along an f0 track.

The signal is resampled so that every period has the same length, windowed over a whole number of
periods and folded into one. That period's FFT holds the harmonics, unsmeared by vibrato or glides.
"""

import numpy as np
import scipy.fft
import soxr

from resine.core.grid import FRAME_RATE_HZ, TimeGrid
from resine.dsp.carrier import carrier_cycles
from resine.dsp.jit import kernel
from resine.dsp.spectra import fft_size

MAX_HARMONICS = 512
HIGHEST_HARMONIC_HZ = 24000.0

_WINDOW_PERIODS = 3
_SHORTEST_WINDOW_S = 2.4 / FRAME_RATE_HZ
_PADDING = 4  # upsampled samples on each side, for the interpolator


def harmonic_counts(f0_hz: np.ndarray, sample_rate: int) -> np.ndarray:
    """How many harmonics of each frame are modelled; all lie below Nyquist."""
    top_hz = min(0.499 * sample_rate, HIGHEST_HARMONIC_HZ)
    return np.minimum(top_hz / f0_hz, MAX_HARMONICS).astype(np.int64)


def measure_harmonics(
    samples: np.ndarray, f0_hz: np.ndarray, counts: np.ndarray, grid: TimeGrid
) -> np.ndarray:
    """Complex [frames, harmonics] amplitudes of mono samples, `counts[frame]` in each frame."""
    measured = np.zeros((len(f0_hz), max(counts.max(), 1)), np.complex64)
    if not counts.any():
        return measured
    at_samples, at_frames = carrier_cycles(f0_hz, grid)
    upsampled = np.pad(soxr.resample(samples, 1, 2), _PADDING)
    periods = np.maximum(np.ceil(_SHORTEST_WINDOW_S * f0_hz), _WINDOW_PERIODS).astype(np.int64)
    lengths, length_of_frame = np.unique(
        np.ceil(1.1 * grid.sample_rate / f0_hz).astype(np.int64), return_inverse=True
    )
    sizes = np.array([fft_size(int(length)) for length in lengths])[length_of_frame]
    for size in np.unique(sizes[counts > 0]):
        rows = np.flatnonzero((sizes == size) & (counts > 0))
        folded = _fold(upsampled, at_samples[: len(samples)], at_frames[rows], periods[rows], size)
        width = counts[rows].max()
        spectra = scipy.fft.rfft(folded, overwrite_x=True)[:, 1 : width + 1]
        measured[rows, :width] = spectra * (np.arange(width) < counts[rows, None])
    return measured


def phase_advance_hz(measured: np.ndarray, f0_hz: np.ndarray, grid: TimeGrid) -> np.ndarray:
    """How far the true f0 lies above the track, from the drift of the low harmonics' phases."""
    measured = measured[:, :10]
    numbers = np.arange(1, measured.shape[1] + 1)
    cycles = np.diff(carrier_cycles(f0_hz, grid)[1])[:, None]
    turns = measured[1:] * measured[:-1].conj() * np.exp(-2j * np.pi * numbers * cycles)
    # High partials can turn more than half a cycle per frame, which would wrap.
    weights = (
        np.abs(turns) ** 0.75 * numbers * ((numbers == 1) | (numbers * f0_hz[1:, None] < 2500))
    )
    error_hz = np.angle(turns) * FRAME_RATE_HZ / (2 * np.pi * numbers)
    smooth = np.array([1.0, 2.0, 2.0, 1.0])
    total = np.convolve((weights * error_hz).sum(axis=1), smooth)[1:-1]
    return total / (np.convolve(weights.sum(axis=1), smooth)[1:-1] + 1e-20)


@kernel
def _fold(
    upsampled: np.ndarray, cycles: np.ndarray, centres: np.ndarray, periods: np.ndarray, size: int
) -> np.ndarray:
    folded = np.zeros((len(centres), size), np.float32)
    for row, centre in enumerate(centres):
        length = periods[row] * size
        # At the ends of the signal the window slides inward instead of taking in silence.
        first = min(-(length // 2), int(np.floor((cycles[-1] - centre) * size)) - length)
        first = max(first, int(np.ceil((cycles[0] - centre) * size)))
        sample = max(np.searchsorted(cycles, centre + first / size) - 1, 0)
        column = first % size
        twice_cos_step = 2 * np.cos(2 * np.pi / length)
        cosine, earlier_cosine = 1.0, twice_cos_step / 2
        for point in range(first, first + length):
            cycle = centre + point / size
            while sample < len(cycles) - 1 and cycles[sample + 1] < cycle:
                sample += 1
            if sample >= len(cycles) - 1:
                break
            part = (cycle - cycles[sample]) / (cycles[sample + 1] - cycles[sample])
            value = _cubic(upsampled, 2 * (sample + part) + _PADDING)
            folded[row, column] += value * (1 - cosine) * (2 / length)
            cosine, earlier_cosine = twice_cos_step * cosine - earlier_cosine, cosine
            column = column + 1 if column + 1 < size else 0
    return folded


@kernel
def _cubic(samples: np.ndarray, position: float) -> float:
    """Four-point Lagrange interpolation."""
    i = int(position)
    x = position - i
    a, b, c, d = samples[i - 1], samples[i], samples[i + 1], samples[i + 2]
    third = (d - a) / 6 + (b - c) / 2
    second = (a + c) / 2 - b
    return b + x * (c - b - second - third + x * (second + x * third))
