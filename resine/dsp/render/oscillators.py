"""Fast twins of the tonal synthesizers. None builds a samples-by-partials array.

Amplitudes cross-fade between frames along a raised cosine.
"""

from functools import cache

import numpy as np

from resine.core.grid import TimeGrid
from resine.dsp.harmonics.carrier import carrier_steps, frame_cycles
from resine.dsp.jit import inlined, kernel
from resine.dsp.phasors import to_polar
from resine.dsp.simd.fft import FftPlan, frames_by_size, irfft
from resine.dsp.simd.frames import lane_buffer, transpose
from resine.dsp.simd.lanes import LANES, Lanes, floor, if_less, load, neighbours, ramp, store
from resine.dsp.simd.maths import cos_cycles

_POINTS_PER_CYCLE = 8  # of the highest harmonic; its images then stay below -67 dB
_SMALLEST_TABLE = 64


def running_harmonic_phases(
    f0_hz: np.ndarray, harmonic_count: int, grid: TimeGrid, start_cycles: float = 0.0
) -> np.ndarray:
    """[frames, harmonics] phases of sines that run on from `start_cycles` of the fundamental."""
    cycles = (frame_cycles(f0_hz, grid) + start_cycles)[:, None] % 1
    return 2 * np.pi * ((cycles * np.arange(1, harmonic_count + 1) - 0.25) % 1)


def render_harmonics(f0_hz: np.ndarray, phasors: np.ndarray, grid: TimeGrid) -> np.ndarray:
    """Mono samples from complex [frames, harmonics] amplitudes, by one wavetable per frame."""
    samples = np.zeros(grid.sample_count + LANES, np.float32)
    steps, slopes = carrier_steps(f0_hz, grid)
    if len(phasors) != len(steps):
        raise ValueError(f"f0 has {len(steps)} frames, but the harmonics have {len(phasors)}")
    parts = np.ascontiguousarray(phasors, np.complex64).view(np.float32)
    counts = _sounding_counts(parts, _counts_below_nyquist(f0_hz, grid.sample_rate))
    lengths = np.maximum(counts * _POINTS_PER_CYCLE, _SMALLEST_TABLE) * (counts > 0)
    timing = grid.centres(), steps, slopes, grid.hop_samples
    for plan, frames in frames_by_size(lengths):
        _play_tables(parts, frames, counts, _spline_boost(plan.size), plan, timing, samples)
    return samples[:-LANES]


def render_grains(frequencies_hz: np.ndarray, phasors: np.ndarray, grid: TimeGrid) -> np.ndarray:
    """Mono samples from [frames, slots] sinusoids, each frame a steady grain at its own phase."""
    samples = np.zeros(grid.sample_count + LANES, np.float32)
    amplitudes, phases_rad = to_polar(phasors)
    amplitudes *= frequencies_hz < grid.sample_rate / 2
    steps = frequencies_hz.astype(np.float64) / grid.sample_rate
    _play_grains(steps, amplitudes, phases_rad, grid.centres(), grid.hop_samples, samples)
    return samples[:-LANES]


def render_running(
    frequencies_hz: np.ndarray, amplitudes: np.ndarray, grid: TimeGrid, start_cycles: np.ndarray
) -> np.ndarray:
    """Mono samples from [frames, slots] sines, each slot running on from its `start_cycles`."""
    samples = np.zeros(grid.sample_count, np.float32)
    positions = grid.positions()
    frames = positions.astype(np.int64)
    rise = np.sin(np.pi / 2 * (positions - frames)) ** 2
    since = (positions - frames) * grid.hop_samples
    audible = np.where(frequencies_hz < grid.sample_rate / 2, amplitudes, 0)
    for slot in np.flatnonzero(audible.any(axis=0)):
        levels, hz = audible[:, slot], frequencies_hz[:, slot]
        sounding = np.flatnonzero(((levels[:-1] != 0) | (levels[1:] != 0))[frames])
        at, t, (steps, slopes) = frames[sounding], since[sounding], carrier_steps(hz, grid)
        cycles = frame_cycles(hz, grid)[at] + t * (steps[at] + slopes[at] * (t + 1) / 2)
        envelope = levels[at] + (levels[at + 1] - levels[at]) * rise[sounding]
        samples[sounding] += envelope * np.sin(2 * np.pi * ((cycles + start_cycles[slot]) % 1))
    return samples


def _counts_below_nyquist(f0_hz: np.ndarray, sample_rate: int) -> np.ndarray:
    return np.ceil(sample_rate / 2 / np.maximum(f0_hz, 1e-3)).astype(np.int64) - 1


@kernel
def _sounding_counts(parts: np.ndarray, most: np.ndarray) -> np.ndarray:
    """The number of each frame's highest harmonic that is not silent, up to `most`."""
    counts = np.empty_like(most)
    for frame in range(len(most)):
        count = max(min(most[frame], parts.shape[1] // 2), 0)
        while count and parts[frame, 2 * count - 2] == 0 and parts[frame, 2 * count - 1] == 0:
            count -= 1
        counts[frame] = count
    return counts


@cache
def _spline_boost(size: int) -> np.ndarray:
    """Dividing by the cubic B-spline's response makes its interpolation exact.

    There is a value for each part of each harmonic; 12 undoes the gains of the FFT and the spline.
    """
    numbers = np.arange(1, size // _POINTS_PER_CYCLE + 1)
    return np.repeat(1 / (12 * np.sinc(numbers / size) ** 4), 2).astype(np.float32)


@kernel
def _play_tables(
    parts: np.ndarray,
    frames: np.ndarray,
    counts: np.ndarray,
    boost: np.ndarray,
    plan: FftPlan,
    timing: tuple[np.ndarray, np.ndarray, np.ndarray, float],
    samples: np.ndarray,
) -> None:
    """Add these frames to `samples`, which ends with `LANES` to spare."""
    size = plan.size
    centres, steps, slopes, hop = timing
    tables = np.zeros((LANES, size + LANES), np.float32)
    places = np.empty(int(2 * hop) + 2 * LANES, np.float32)
    spectra, periods = lane_buffer(size + 2), lane_buffer(size)
    for start in range(0, len(frames), LANES):
        batch = frames[start : start + LANES]
        for row in range(size + 2):
            store(spectra, row, 0)
        for lane, frame in enumerate(batch):
            for i in range(2 * counts[frame]):
                spectra[i + 2, lane] = parts[frame, i] * boost[i]
        irfft(spectra, periods, plan)
        transpose(periods, tables, size, LANES)
        for lane, frame in enumerate(batch):
            store(tables, (lane, size), load(tables, (lane, 0)))
            glide = slopes[max(frame - 1, 0)], slopes[frame]
            _play_table(tables[lane], centres[frame], steps[frame], glide, hop, places, samples)


@inlined
def _play_table(
    table: np.ndarray,
    centre: float,
    step: float,
    slopes: tuple[float, float],
    hop: float,
    places: np.ndarray,
    samples: np.ndarray,
) -> None:
    """In two loops, because the processor overlaps the steps of short ones better."""
    size = len(table) - LANES
    first = max(int(np.ceil(centre - hop)), 0)
    count = min(int(np.ceil(centre + hop)), len(samples) - LANES) - first
    t = ramp() + (first - centre)
    for i in range(0, count, LANES):
        # The spline's first point lies one before the place that is read.
        cycles = t * (step + if_less(t, 0, slopes[0] / 2, slopes[1] / 2) * (t + 1)) - 1 / size
        store(places, i, (cycles - floor(cycles)) * size)
        t += LANES
    t = ramp() + (first - centre)
    for i in range(0, count, LANES):
        n, whole = first + i, floor(load(places, i))
        x = load(places, i) - whole
        a, b, c, d = neighbours(table, 0, whole)
        cubic = x * (3 * (c - a) + x * (3 * (a + c) - 6 * b + x * (d - a + 3 * (b - c))))
        store(samples, n, load(samples, n) + (a + 4 * b + c + cubic) * _fade(t, hop))
        t += LANES


@kernel
def _play_grains(
    steps: np.ndarray,
    amplitudes: np.ndarray,
    phases_rad: np.ndarray,
    centres: np.ndarray,
    hop: float,
    samples: np.ndarray,
) -> None:
    grain = np.zeros(int(2 * hop) + 2 * LANES, np.float32)
    states = np.zeros((steps.shape[1] + 4, 3 * LANES), np.float32)
    for frame, centre in enumerate(centres):
        first = max(int(np.ceil(centre - hop)), 0)
        length = min(int(np.ceil(centre + hop)), len(samples) - LANES) - first
        count = 0
        for slot in range(steps.shape[1]):
            size, step = amplitudes[frame, slot], steps[frame, slot]
            if size != 0:
                start = phases_rad[frame, slot] / (2 * np.pi) + step * (first - centre)
                _begin(states, count, size, _fraction(start), step)
                count += 1
        for row in range(count, count + 4):
            _begin(states, row, np.float32(0), 0.0, 0.0)
        for row in range(0, count, 4):
            _add_four(states, row, length, grain)
        t = ramp() + (first - centre)
        for i in range(0, length, LANES):
            store(samples, first + i, load(samples, first + i) + load(grain, i) * _fade(t, hop))
            store(grain, i, 0)
            t += LANES


@inlined
def _begin(states: np.ndarray, row: int, size: np.float32, start: float, step: float) -> None:
    """The first values, their change since the vector before, and the pull back towards 0."""
    cycles, half = start + step * ramp(), _fraction(LANES * step) / 2
    sine = np.sin(2 * np.pi * half)
    store(states, (row, 0), size * cos_cycles(cycles))
    store(states, (row, LANES), 2 * sine * size * cos_cycles(cycles + (0.25 - half)))
    store(states, (row, 2 * LANES), 4 * sine * sine)


@inlined
def _add_four(states: np.ndarray, row: int, length: int, grain: np.ndarray) -> None:
    """Reinsch's recurrence. Four partials side by side keep the processor busy."""
    a, da, ka = _state(states, row)
    b, db, kb = _state(states, row + 1)
    c, dc, kc = _state(states, row + 2)
    d, dd, kd = _state(states, row + 3)
    for i in range(0, length, LANES):
        store(grain, i, load(grain, i) + ((a + b) + (c + d)))
        da, db, dc, dd = da - ka * a, db - kb * b, dc - kc * c, dd - kd * d
        a, b, c, d = a + da, b + db, c + dc, d + dd


@inlined
def _state(states: np.ndarray, row: int) -> tuple[Lanes, Lanes, Lanes]:
    return load(states, (row, 0)), load(states, (row, LANES)), load(states, (row, 2 * LANES))


@inlined
def _fraction(cycles: float) -> float:
    return cycles - np.floor(cycles + 0.5)


@inlined
def _fade(t: Lanes, hop: float) -> Lanes:
    return if_less(t, hop, 0.5 + 0.5 * cos_cycles(t * (0.5 / hop)), 0)
