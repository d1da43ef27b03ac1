"""Fast twins of the tonal synthesizers. None builds a samples-by-partials array.

Amplitudes cross-fade between frames along a raised cosine.
"""

import numpy as np
import scipy.fft

from resine.core.grid import TimeGrid
from resine.dsp.carrier import carrier_cycles
from resine.dsp.jit import kernel

_POINTS_PER_CYCLE = 8  # of the highest harmonic; its images then stay below -67 dB
_BLOCK_FRAMES = 256


def to_phasors(amplitudes: np.ndarray, phases_rad: np.ndarray) -> np.ndarray:
    """Complex64 amplitudes; several times faster than a complex exponential."""
    phasors = np.empty(amplitudes.shape, np.complex64)
    phases_rad = phases_rad.astype(np.float32, copy=False)
    phasors.real = amplitudes * np.cos(phases_rad)
    phasors.imag = amplitudes * np.sin(phases_rad)
    return phasors


def running_harmonic_phases(
    f0_hz: np.ndarray, harmonic_count: int, grid: TimeGrid, start_cycles: float = 0.0
) -> np.ndarray:
    """[frames, harmonics] phases of sines that run on from `start_cycles` of the fundamental."""
    cycles = (carrier_cycles(f0_hz, grid)[1] + start_cycles)[:, None] % 1
    return 2 * np.pi * ((cycles * np.arange(1, harmonic_count + 1) - 0.25) % 1)


def render_harmonics(f0_hz: np.ndarray, phasors: np.ndarray, grid: TimeGrid) -> np.ndarray:
    """Mono samples from complex [frames, harmonics] amplitudes, by one wavetable per frame."""
    samples = np.zeros(grid.sample_count, np.float32)
    at_samples, at_frames = carrier_cycles(f0_hz, grid)
    centres = grid.centres()
    counts = np.minimum(_sounding_counts(phasors), _counts_below_nyquist(f0_hz, grid.sample_rate))
    sizes = 2 ** np.ceil(np.log2(np.maximum(counts, 8) * _POINTS_PER_CYCLE)).astype(np.int64)
    fade = _fade_table()
    for size in np.unique(sizes[counts > 0]):
        frames = np.flatnonzero((sizes == size) & (counts > 0))
        for start in range(0, len(frames), _BLOCK_FRAMES):
            rows = frames[start : start + _BLOCK_FRAMES]
            numbers = np.arange(1, counts[rows].max() + 1)
            # Dividing by the cubic B-spline's response makes its interpolation exact.
            boost = (size / 2 / np.sinc(numbers / size) ** 4).astype(np.float32)
            spectra = np.zeros((len(rows), size // 2 + 1), np.complex64)
            spectra[:, 1 : len(numbers) + 1] = (
                phasors[rows, : len(numbers)] * boost * (numbers <= counts[rows, None])
            )
            tables = scipy.fft.irfft(spectra, overwrite_x=True)
            _play_tables(
                tables, centres[rows], at_frames[rows], at_samples, grid.hop_samples, fade, samples
            )
    return samples


def render_grains(frequencies_hz: np.ndarray, phasors: np.ndarray, grid: TimeGrid) -> np.ndarray:
    """Mono samples from [frames, slots] sinusoids, each frame a steady grain at its own phase."""
    samples = np.zeros(grid.sample_count, np.float32)
    audible = np.where(frequencies_hz < grid.sample_rate / 2, phasors, 0).astype(np.complex64)
    steps_rad = frequencies_hz.astype(np.float64) * (2 * np.pi / grid.sample_rate)
    _play_grains(steps_rad, audible, grid.centres(), grid.hop_samples, _fade_table(), samples)
    return samples


def render_running(
    frequencies_hz: np.ndarray, amplitudes: np.ndarray, grid: TimeGrid, start_cycles: np.ndarray
) -> np.ndarray:
    """Mono samples from [frames, slots] sines, each slot running on from its `start_cycles`."""
    samples = np.zeros(grid.sample_count, np.float32)
    positions = grid.positions()
    frames = positions.astype(np.int64)
    rise = np.sin(np.pi / 2 * (positions - frames)) ** 2
    audible = np.where(frequencies_hz < grid.sample_rate / 2, amplitudes, 0)
    for slot in np.flatnonzero(audible.any(axis=0)):
        cycles = carrier_cycles(frequencies_hz[:, slot], grid)[0][: grid.sample_count]
        envelope = audible[frames, slot] * (1 - rise) + audible[frames + 1, slot] * rise
        samples += envelope * np.sin(2 * np.pi * (cycles + start_cycles[slot]))
    return samples


def _counts_below_nyquist(f0_hz: np.ndarray, sample_rate: int) -> np.ndarray:
    return np.ceil(sample_rate / 2 / np.maximum(f0_hz, 1e-3)).astype(np.int64) - 1


def _sounding_counts(phasors: np.ndarray) -> np.ndarray:
    sounding = phasors != 0
    return (phasors.shape[1] - sounding[:, ::-1].argmax(axis=1)) * sounding.any(axis=1)


def _fade_table(points: int = 512) -> np.ndarray:
    return np.append(np.cos(np.pi / 2 * np.arange(points + 1) / points) ** 2, 0.0)


@kernel
def _fade(table: np.ndarray, distance_frames: float) -> float:
    position = min(abs(distance_frames), 1.0) * (len(table) - 2)
    i = int(position)
    return table[i] + (position - i) * (table[i + 1] - table[i])


@kernel
def _play_tables(
    tables: np.ndarray,
    centres: np.ndarray,
    centre_cycles: np.ndarray,
    cycles: np.ndarray,
    hop: float,
    fade: np.ndarray,
    samples: np.ndarray,
) -> None:
    size = tables.shape[1]
    wrap = size - 1
    for row, centre in enumerate(centres):
        table = tables[row]
        first, stop = int(np.ceil(centre - hop)), int(np.ceil(centre + hop))
        for n in range(max(first, 0), min(stop, len(samples))):
            position = (cycles[n] - centre_cycles[row]) * size
            i = int(np.floor(position))
            x = position - i
            a, b = table[(i - 1) & wrap], table[i & wrap]
            c, d = table[(i + 1) & wrap], table[(i + 2) & wrap]
            cubic = x * (3 * (c - a) + x * (3 * (a + c) - 6 * b + x * (d - a + 3 * (b - c))))
            samples[n] += (a + 4 * b + c + cubic) / 6 * _fade(fade, (n - centre) / hop)


@kernel
def _play_grains(
    steps_rad: np.ndarray,
    phasors: np.ndarray,
    centres: np.ndarray,
    hop: float,
    fade: np.ndarray,
    samples: np.ndarray,
) -> None:
    slots = steps_rad.shape[1]
    now, before, twice_cos = np.empty(slots), np.empty(slots), np.empty(slots)
    for frame, centre in enumerate(centres):
        first = max(int(np.ceil(centre - hop)), 0)
        count = 0
        for slot in range(slots):
            if phasors[frame, slot] != 0:
                step = steps_rad[frame, slot]
                turn = complex(np.cos(step), -np.sin(step))
                angle = step * (first - centre)
                start = phasors[frame, slot] * complex(np.cos(angle), np.sin(angle))
                now[count], before[count] = start.real, (start * turn).real
                twice_cos[count] = 2 * turn.real
                count += 1
        for n in range(first, min(int(np.ceil(centre + hop)), len(samples))):
            total = 0.0
            for i in range(count):
                total += now[i]
                now[i], before[i] = twice_cos[i] * now[i] - before[i], now[i]
            samples[n] += total * _fade(fade, (n - centre) / hop)
