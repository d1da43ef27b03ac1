"""Voices made pulse by pulse, whose label is the rate of the pulses, as a laryngograph gives it.

Unlike added harmonics, such a voice rings on after its last pulse, and its moving formants bend
the partials away from multiples of f0.
"""

import numpy as np
import scipy.signal
from scipy.ndimage import uniform_filter1d

from resine.core.grid import TimeGrid
from resine.dsp.jit import kernel
from resine.training.data import contours, timbres
from resine.training.data.example import Example, hold_through_gaps
from resine.training.data.randomness import decibels, log_uniform, rms, smooth, wander
from resine.training.data.synthetic import add_noise

_SUNG_SHARE = 0.25


def pulsed_voice(rng: np.random.Generator, grid: TimeGrid) -> Example:
    frames, spoken = grid.frame_count, rng.random() > _SUNG_SHARE
    if spoken:
        contour = contours.speech(rng, frames, log_uniform(rng, 85, 300))
    else:
        contour = contours.melody(rng, frames, log_uniform(rng, 95, 520), sung=True)
    return _voice(rng, contour, grid, spoken=spoken)


def singer(rng: np.random.Generator, grid: TimeGrid) -> Example:
    contour = contours.song(rng, grid.frame_count, log_uniform(rng, 105, 440))
    return _voice(rng, contour, grid, spoken=False)


def _voice(
    rng: np.random.Generator, contour: contours.Contour, grid: TimeGrid, *, spoken: bool
) -> Example:
    frames = grid.frame_count
    # Creak lowers the pitch and makes it irregular, mostly where a syllable fades.
    fading = np.clip(1 - 1.5 * contour.level / (smooth(contour.level, 12) + 1e-6), 0, 1)
    creak = np.clip(wander(rng, frames, 3)[:, 0] + fading - rng.uniform(0.3, 2), 0, 1) * spoken
    semitones = creak * (0.9 * wander(rng, frames, 70)[:, 0] - rng.uniform(-1, 4))
    f0_hz = hold_through_gaps(contour.f0_hz * 2 ** (semitones / 12), contour.level > 0)

    source = _pulses(rng, f0_hz, contour.level, creak, grid)
    samples = _vocal_tract(rng, source, 9 if spoken else 2.5, grid)
    samples *= rms(contour.level) / rms(samples)
    power = uniform_filter1d(np.square(samples), round(0.015 * grid.sample_rate))
    heard = np.sqrt(np.abs(np.interp(grid.centres(), np.arange(len(power)), power)))
    level = np.minimum(heard, 3 * contour.level)
    example = Example(samples, f0_hz, level, np.ones(frames), spoken=spoken)
    return add_noise(rng, example, timbres.bursts(rng, contour.onsets, grid), grid)


def _pulses(
    rng: np.random.Generator,
    f0_hz: np.ndarray,
    level: np.ndarray,
    creak: np.ndarray,
    grid: TimeGrid,
) -> np.ndarray:
    """The slope of the airflow (Rosenberg 1971), with breath while the folds are open."""
    positions, frames = grid.positions(), np.arange(grid.frame_count)
    cycles = np.cumsum(np.interp(positions, frames, f0_hz)) / grid.sample_rate + rng.random()
    # In creak every second pulse may come early and weak, which is still no octave leap.
    doubling = np.interp(positions, frames, creak) * rng.random()
    cycles += 0.05 * doubling * np.sin(np.pi * cycles + rng.uniform(0, np.pi))
    open_share = np.clip(rng.uniform(0.45, 0.95) + 0.1 * wander(rng, len(frames), 8)[:, 0], 0.3, 1)
    opened = np.maximum(1 + (cycles % 1 - 1) / np.interp(positions, frames, open_share), 0)
    pulse = cycles.astype(np.int64)
    shimmer = np.interp(positions, frames, 0.4 * creak + rng.uniform(0.01, 0.1))
    strength = np.exp(shimmer * rng.standard_normal(pulse[-1] + 1)[pulse] - doubling * (pulse % 2))
    flow = opened**2 * (1 - opened) * strength * np.interp(positions, frames, level / f0_hz)
    slope = np.diff(flow, prepend=flow[0])
    breath = flow * rng.standard_normal(len(flow))
    slope += breath * (decibels(rng, -42, -12) * rms(slope) / rms(breath))

    # Weak voicing closes the folds softly, which leaves little but the fundamental.
    effort = (level / (level.max() + 1e-9)) ** rng.uniform(0.3, 1.2)
    soft_hz = np.maximum(log_uniform(rng, 600, 6000) * effort, 0.7 * f0_hz)
    kept = np.exp(-2 * np.pi * soft_hz / grid.sample_rate)
    return _resonate(slope, kept, np.zeros_like(kept), grid.hop_samples)


def _vocal_tract(
    rng: np.random.Generator, source: np.ndarray, rate_hz: float, grid: TimeGrid
) -> np.ndarray:
    """Moving formants, then a microphone's bass cut."""
    motion = 0.5 + 0.5 * np.tanh(wander(rng, grid.frame_count, rate_hz, len(timbres.FORMANTS_HZ)))
    for index, (low_hz, high_hz) in enumerate(timbres.FORMANTS_HZ):
        centre_hz = low_hz + (high_hz - low_hz) * motion[:, index]
        centre_hz = np.minimum(centre_hz, grid.sample_rate / 2.2)
        radius = np.exp(-np.pi * rng.uniform(60, 170) * (1 + 0.5 * index) / grid.sample_rate)
        first = 2 * radius * np.cos(2 * np.pi * centre_hz.astype(np.float64) / grid.sample_rate)
        source = _resonate(source, first, np.full_like(first, -(radius**2)), grid.hop_samples)
    bass_cut = scipy.signal.butter(2, log_uniform(rng, 20, 140), "highpass", fs=grid.sample_rate)
    return scipy.signal.lfilter(*bass_cut, source).astype(np.float32)


@kernel
def _resonate(source: np.ndarray, first: np.ndarray, second: np.ndarray, hop: float) -> np.ndarray:
    """A two-pole filter of unit gain at 0 Hz, with its feedback given per frame."""
    result = np.empty(len(source))
    last = before = 0.0
    for i in range(len(source)):
        frame = min(int(i / hop), len(first) - 2)
        part = i / hop - frame
        a = first[frame] + part * (first[frame + 1] - first[frame])
        b = second[frame] + part * (second[frame + 1] - second[frame])
        last, before = (1 - a - b) * source[i] + a * last + b * before, last
        result[i] = last
    return result
