"""Moving harmonics along their spectral envelope, or the envelope along the harmonics."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from resine.core.analysis import Harmonics, pad_partials
from resine.core.grid import TimeGrid
from resine.dsp.harmonics.carrier import frame_cycles
from resine.dsp.harmonics.measure import HIGHEST_HARMONIC_HZ
from resine.dsp.jit import kernel, subroutine
from resine.dsp.phasors import to_phasors
from resine.edit.voices.phases import harmonic_turns_rad, on_carrier, steady_phasors

MOST_HARMONICS = 1024

_LOWEST_F0_HZ = 5.0
# What the fundamental has beyond this many times the next harmonics is taken to come from the
# source and not from a formant, so it moves with the pitch. That way a sine stays a sine.
_FUNDAMENTAL_LEAD = 2.0
_LARGEST_GAIN = 3.0  # in making up a frame's level
_HOLLOW_DB = (8.0, 16.0)  # how far even harmonics lie below odd ones, from not hollow to hollow
_ROUGH_DB = (2.0, 4.0)  # the same for the shallower half of harmonics 3, 5, 7 and 9
_HOLLOW_SMOOTHING_FRAMES = 6
_PULSE_FOLLOWING = 0.1  # per frame


def move_harmonics(
    voice: Harmonics, grid: TimeGrid, pitch_ratio: np.ndarray, formant_ratio: float
) -> Harmonics:
    """Multiply f0 by [frames] `pitch_ratio` and the formants by `formant_ratio`, at equal level.

    New harmonic j reads the old ones' amplitudes and phases at harmonic number j * step.
    """
    f0_hz = np.maximum(voice.f0_hz * pitch_ratio, _LOWEST_F0_HZ).astype(np.float32)
    steps = f0_hz / (voice.f0_hz.astype(np.float64) * formant_ratio)
    amplitudes = voice.amplitudes.astype(np.float32, copy=False)
    sounding = amplitudes.max(axis=0) > 0
    old_counts = (sounding.shape[1] - sounding[:, ::-1].argmax(axis=1)) * sounding.any(axis=1)
    # A frame's grain glides as far as its neighbours' f0, and must stay below Nyquist there too.
    room = min(0.499 * grid.sample_rate, HIGHEST_HARMONIC_HZ) / maximum_filter1d(f0_hz, 3)
    wanted = np.maximum((old_counts + 0.5) / steps, 1) * (old_counts > 0)
    counts = np.minimum(np.minimum(room, wanted), MOST_HARMONICS).astype(np.int64)

    if voice.phases_rad is None:
        shape = amplitudes.astype(np.complex64)
    else:
        shape = steady_phasors(voice, frame_cycles(voice.f0_hz, grid))
        pulse_cycles = _follow_pulse(shape, old_counts) / (2 * np.pi)
        turns_rad = harmonic_turns_rad(pulse_cycles, shape.shape[-1])
        shape *= to_phasors(np.ones_like(turns_rad), -turns_rad)
    moved = np.zeros((*amplitudes.shape[:2], max(counts.max(), 1)), np.float32)
    moved_shape = np.zeros(moved.shape, np.complex64)
    hollow = _hollowness(amplitudes)
    _read_envelope(amplitudes, shape, old_counts, steps, hollow, counts, moved, moved_shape)
    if voice.phases_rad is None:
        return Harmonics.from_amplitudes(f0_hz, moved)
    # Lining the phases up on the pulse took some turning out of them, which the carrier gives back.
    returned = np.cumsum(steps * np.diff(pulse_cycles, prepend=0))
    phases_rad = on_carrier(moved_shape, frame_cycles(f0_hz, grid) + returned)
    return Harmonics.from_amplitudes(f0_hz, moved, phases_rad)


def _hollowness(amplitudes: np.ndarray) -> np.ndarray:
    """From 0 to 1, how surely every other harmonic is weak.

    The even ones are in a clarinet, and the odd ones in a rough voice that is heard an octave down.
    """
    low = pad_partials(np.square(amplitudes[..., :10], dtype=np.float64).sum(axis=0), 10)
    low_db = 10 * np.log10(gaussian_filter1d(low, _HOLLOW_SMOOTHING_FRAMES, axis=0) + 1e-30)
    even_dips_db = np.minimum(low_db[:, 0:3:2], low_db[:, 2:5:2]) - low_db[:, 1:5:2]
    odd_dips_db = (low_db[:, 1:-1:2] + low_db[:, 3::2]) / 2 - low_db[:, 2::2]
    return np.maximum(
        np.interp(even_dips_db.min(axis=1), _HOLLOW_DB, (0, 1)),
        np.interp(np.sort(odd_dips_db)[:, :2].mean(axis=1), _ROUGH_DB, (0, 1)),
    )


@kernel
def _follow_pulse(steady: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Where in the period the energy lies, in radians: the phase step between harmonics.

    Seen from there, neighbouring harmonics have like phases, so a voice stays as crisp as it was
    when they are interpolated. The estimate moves only as fast as the waveform is pulse-like.
    """
    channels, frames, _ = steady.shape
    pull = np.zeros(frames, np.complex128)
    for frame in range(frames):
        total = 1e-30
        for channel in range(channels):
            row = steady[channel, frame]
            for k in range(counts[frame]):
                total += row[k].real ** 2 + row[k].imag ** 2
                if k > 0:
                    pull[frame] += row[k] * np.conj(row[k - 1])
        pull[frame] *= _PULSE_FOLLOWING / total
    # A first pass backwards lets every stretch of sound start already in place.
    pulse, angle = np.zeros(frames), 0.0
    for frame in range(frames - 1, -1, -1):
        angle += pull[frame].imag * np.cos(angle) - pull[frame].real * np.sin(angle)
        pulse[frame] = angle
    for frame in range(1, frames):
        if counts[frame - 1] > 0:
            angle += pull[frame].imag * np.cos(angle) - pull[frame].real * np.sin(angle)
            pulse[frame] = angle
        angle = pulse[frame]
    return pulse


@kernel
def _read_envelope(
    amplitudes: np.ndarray,
    shape: np.ndarray,
    old_counts: np.ndarray,
    steps: np.ndarray,
    hollow: np.ndarray,
    counts: np.ndarray,
    moved: np.ndarray,
    moved_shape: np.ndarray,
) -> None:
    channels, frames, width = amplitudes.shape
    roots, phasors = np.zeros(width + 2), np.zeros(width + 2, np.complex128)
    for frame in range(frames):
        old_count, count, step = old_counts[frame], counts[frame], steps[frame]
        for channel in range(channels if count else 0):
            old, new = amplitudes[channel, frame], moved[channel, frame]
            roots[:3] = 0
            wanted = 0.0
            for k in range(old_count):
                roots[k], phasors[k] = np.sqrt(old[k]), shape[channel, frame, k]
                wanted += float(old[k]) ** 2
            roots[0] = min(roots[0], np.sqrt(_FUNDAMENTAL_LEAD) * max(roots[1], roots[2]))
            lead = float(old[0]) ** 2 - roots[0] ** 4
            made = 1e-60
            for j in range(count):
                index = (j + 1) * step - 1
                amplitude, phasor = _between(roots, phasors, index, 0, 1, old_count)
                if hollow[frame] > 0 and old_count > 1:
                    alike, alike_phasor = _between(roots, phasors, index, j % 2, 2, old_count)
                    amplitude += hollow[frame] * (alike - amplitude)
                    phasor += hollow[frame] * (alike_phasor - phasor)
                new[j], moved_shape[channel, frame, j] = amplitude, phasor
                made += amplitude**2
            gain = min(np.sqrt(max(wanted - lead, 0.0) / made), _LARGEST_GAIN * np.sqrt(step))
            for j in range(count):
                new[j] *= gain
            # The fundamental takes its own lead, and whatever the envelope could not make up.
            rest = max(wanted - gain**2 * made, 0.0)
            first = float(new[0]) ** 2
            moved_shape[channel, frame, 0] = (
                first * _unit(moved_shape[channel, frame, 0]) + rest * _unit(phasors[0])
            ) / (first + rest + 1e-60)
            new[0] = np.sqrt(first + rest)


@subroutine
def _between(
    roots: np.ndarray, phasors: np.ndarray, index: float, first: int, stride: int, count: int
) -> tuple[float, complex]:
    """Amplitude and phasor at a fractional index, from every `stride`th harmonic from `first`.

    A Catmull-Rom curve through the amplitudes' square roots keeps formant peaks sharp.
    """
    last = (count - 1 - first) // stride
    position = min(max((index - first) / stride, 0.0), last)
    i = int(position)
    x = position - i
    below, above = first + stride * i, first + stride * min(i + 1, last)
    a, b = roots[first + stride * max(i - 1, 0)], roots[below]
    c, d = roots[above], roots[first + stride * min(i + 2, last)]
    root = b + 0.5 * x * (c - a + x * (2 * a - 5 * b + 4 * c - d + x * (3 * (b - c) + d - a)))
    return max(root, min(b, c)) ** 2, (1 - x) * phasors[below] + x * phasors[above]


@subroutine
def _unit(phasor: complex) -> complex:
    return phasor / (abs(phasor) + 1e-30)
