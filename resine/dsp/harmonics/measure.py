"""Amplitude and phase of each harmonic, measured along an f0 track.

The signal is resampled so that every period has the same length, windowed over a whole number of
periods and folded into one. That period's FFT holds the harmonics, unsmeared by vibrato or glides.
"""

from typing import NamedTuple

import numpy as np
import soxr

from resine.core.grid import FRAME_RATE_HZ, TimeGrid
from resine.dsp.harmonics.carrier import carrier_steps, frame_cycles
from resine.dsp.jit import inlined, kernel
from resine.dsp.simd.fft import FftPlan, frames_by_size, rfft
from resine.dsp.simd.frames import lane_buffer, transpose
from resine.dsp.simd.lanes import (
    LANES,
    Lanes,
    absolute,
    floor,
    if_less,
    load,
    neighbours,
    ramp,
    splat,
    sqrt,
    store,
)
from resine.dsp.simd.maths import cos_cycles

MAX_HARMONICS = 512
HIGHEST_HARMONIC_HZ = 24000.0

_WINDOW_PERIODS = 3
_SHORTEST_WINDOW_S = 2.4 / FRAME_RATE_HZ
_PADDING = 4  # upsampled samples on each side, for the interpolator


class _Carrier(NamedTuple):
    """Where the fundamental's cycles lie among the samples; arrays have one value per frame."""

    centres: np.ndarray
    cycles: np.ndarray
    steps: np.ndarray
    slopes: np.ndarray
    first_cycle: float  # at the first sample
    last_cycle: float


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
    carrier = _carrier(f0_hz, grid, len(samples))
    upsampled = np.zeros(2 * (len(samples) + _PADDING), np.float32)
    upsampled[_PADDING:-_PADDING] = soxr.resample(samples, 1, 2)
    periods = np.maximum(np.ceil(_SHORTEST_WINDOW_S * f0_hz), _WINDOW_PERIODS).astype(np.int64)
    lengths = np.ceil(1.1 * grid.sample_rate / f0_hz) * (counts > 0)
    for plan, frames in frames_by_size(lengths):
        _measure(upsampled, carrier, frames, periods, counts, plan, measured.view(np.float32))
    return measured


def phase_advance_hz(measured: np.ndarray, f0_hz: np.ndarray, grid: TimeGrid) -> np.ndarray:
    """How far the true f0 lies above the track, from the drift of the low harmonics' phases."""
    measured = measured[:, :10]
    numbers = np.arange(1, measured.shape[1] + 1)
    cycles = np.diff(frame_cycles(f0_hz, grid))[:, None]
    turns = measured[1:] * measured[:-1].conj() * np.exp(-2j * np.pi * numbers * cycles)
    # High partials can turn more than half a cycle per frame, which would wrap.
    weights = (
        np.abs(turns) ** 0.75 * numbers * ((numbers == 1) | (numbers * f0_hz[1:, None] < 2500))
    )
    error_hz = np.angle(turns) * FRAME_RATE_HZ / (2 * np.pi * numbers)
    smooth = np.array([1.0, 2.0, 2.0, 1.0])
    total = np.convolve((weights * error_hz).sum(axis=1), smooth)[1:-1]
    return total / (np.convolve(weights.sum(axis=1), smooth)[1:-1] + 1e-20)


def _carrier(f0_hz: np.ndarray, grid: TimeGrid, sample_count: int) -> _Carrier:
    centres, cycles = grid.centres(), frame_cycles(f0_hz, grid)
    steps, slopes = carrier_steps(f0_hz, grid)

    def cycles_at(sample: int) -> float:
        frame = np.searchsorted(centres, sample, "right") - 1
        t = sample - centres[frame]
        return cycles[frame] + t * (steps[frame] + slopes[frame] * (t + 1) / 2)

    return _Carrier(centres, cycles, steps, slopes, cycles_at(0), cycles_at(sample_count - 1))


@kernel
def _measure(
    upsampled: np.ndarray,
    carrier: _Carrier,
    frames: np.ndarray,
    periods: np.ndarray,
    counts: np.ndarray,
    plan: FftPlan,
    measured: np.ndarray,
) -> None:
    """Fill these frames of `measured`, which holds real and imaginary parts side by side."""
    size = plan.size
    most_periods = 0
    for frame in frames:
        most_periods = max(most_periods, periods[frame])
    places = np.zeros(most_periods * size + LANES, np.float32)
    window, length = np.empty_like(places), 0
    twice = np.empty(2 * size, np.float32)
    rows = np.zeros((LANES, size + LANES), np.float32)
    folded, spectra = lane_buffer(size), lane_buffer(size + LANES)
    for start in range(0, len(frames), LANES):
        batch = frames[start : start + LANES]
        for lane, frame in enumerate(batch):
            if length != periods[frame] * size:
                length = periods[frame] * size
                for i in range(0, length, LANES):
                    store(window, i, (1 - cos_cycles((ramp() + i) / length)) * (2 / length))
            first, inside, origin = _locate(carrier, frame, size, length, places)
            origin = min(origin, len(upsampled) - _PADDING)
            _fold(upsampled, origin, places, window, inside, size, twice)
            turn = -first % size  # so that the period starts at the frame's centre
            for i in range(0, size, LANES):
                store(rows, (lane, i), load(twice, i + turn))
        transpose(rows, folded, LANES, size)
        rfft(folded, spectra, plan)
        transpose(spectra, rows, size + 2, LANES)
        for lane, frame in enumerate(batch):
            for i in range(min(2 * counts[frame], size)):
                measured[frame, i] = rows[lane, i + 2]


@inlined
def _locate(
    carrier: _Carrier, frame: int, size: int, length: int, places: np.ndarray
) -> tuple[int, int, int]:
    """Where a frame's `length` points, `size` to a period, lie in the upsampled signal.

    Returns the first point, counted from the frame's centre, how many lie inside the signal, and
    the sample that `places` count from.
    """
    centres, cycles, steps, slopes, first_cycle, last_cycle = carrier
    centre = cycles[frame]
    end = int(np.floor((last_cycle - centre) * size))
    # At the ends of the signal the window slides inward instead of taking in silence.
    first = max(min(-(length // 2), end - length), int(np.ceil((first_cycle - centre) * size)))
    stop = min(first + length, end + 1)
    hop = frame
    while hop > 0 and (cycles[hop] - centre) * size > first:
        hop -= 1
    point, origin = first, int(2 * centres[hop] + _PADDING - 1)
    while point < stop and hop < len(cycles) - 1:
        hop_stop = min(int(np.ceil((cycles[hop + 1] - centre) * size)), stop)
        step, slope = steps[hop] + slopes[hop] / 2, slopes[hop]
        start = 2 * centres[hop] + _PADDING - origin
        counted, lead = ramp(), point / size + centre - cycles[hop]
        for i in range(point, hop_stop, LANES):
            # The carrier is quadratic within a hop; this is its inverse.
            turns = counted * (1 / size) + lead
            reached_step = sqrt(absolute(step * step + 2 * slope * turns))
            store(places, i - first, start + 4 * turns / (step + reached_step))
            counted += LANES
        point, hop = max(hop_stop, point), hop + 1
    return first, point - first, origin


@inlined
def _fold(
    samples: np.ndarray,
    origin: int,
    places: np.ndarray,
    window: np.ndarray,
    count: int,
    size: int,
    twice: np.ndarray,
) -> None:
    """Sum the periods of `count` points under the window, and write the sum `twice` over."""
    for column in range(0, size, LANES):
        total = splat(0)
        for i in range(column, count, size):
            value = _cubic(samples, origin, load(places, i)) * load(window, i)
            total += value if i + LANES <= count else if_less(ramp(), count - i, value, 0)
        store(twice, column, total)
        store(twice, column + size, total)


@inlined
def _cubic(samples: np.ndarray, origin: int, places: Lanes) -> Lanes:
    """Four-point Lagrange interpolation at `origin + places`."""
    whole = floor(places)
    x = places - whole
    a, b, c, d = neighbours(samples, origin - 1, whole)
    third = (d - a) * (1 / 6) + (b - c) * 0.5
    second = (a + c) * 0.5 - b
    return b + x * (c - b - second - third + x * (second + x * third))
