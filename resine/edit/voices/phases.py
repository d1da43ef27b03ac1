"""Taking the carrier out of harmonics' phases, and putting another in.

Phases are absolute, so they have to change with any frequency or time. What is left of harmonic
k's phase without k times the integral of f0 is nearly steady. It holds the waveform's shape and
each harmonic's own wavering, and it is what an edit carries over.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from resine.core.analysis import Analysis, Harmonics
from resine.core.grid import TimeGrid
from resine.dsp.harmonics.measure import phase_advance_hz
from resine.dsp.phasors import to_phasors, to_polar

_LEADING_HARMONICS = 10
_LARGEST_CORRECTION = 0.03  # of f0
_SMOOTHING_FRAMES = 1.5


def harmonic_turns_rad(cycles: np.ndarray, count: int) -> np.ndarray:
    """[frames, count] phases of the harmonics of a fundamental that has completed `cycles`."""
    turns = (cycles % 1)[:, None] * np.arange(1, count + 1)
    return (turns - np.rint(turns)).astype(np.float32) * np.float32(2 * np.pi)


def steady_phasors(voice: Harmonics, cycles: np.ndarray) -> np.ndarray:
    """Complex [channels, frames, harmonics] amplitudes, as seen from a carrier."""
    assert voice.phases_rad is not None
    turns_rad = harmonic_turns_rad(cycles, voice.phases_rad.shape[-1])
    return to_phasors(voice.amplitudes, voice.phases_rad - turns_rad)


def on_carrier(steady: np.ndarray, cycles: np.ndarray) -> np.ndarray:
    """Absolute phases from steady phasors."""
    return wrapped(to_polar(steady)[1] + harmonic_turns_rad(cycles, steady.shape[-1]))


def wrapped(phases_rad: np.ndarray) -> np.ndarray:
    """The same angles, from -pi to pi."""
    return phases_rad - 2 * np.pi * np.rint(phases_rad / (2 * np.pi))


def settle_f0(analysis: Analysis) -> Analysis:
    """The same sound, with f0 at the rate at which the phases really turn.

    Otherwise the steady phases would drift together, and that drift is pitch that no edit sees.
    """
    voices, f0_hz = list(analysis.voices), analysis.f0_hz
    for index, voice in enumerate(voices):
        if isinstance(voice, Harmonics) and voice.phases_rad is not None:
            correction = _f0_correction(voice, voice.phases_rad, analysis.grid)
            voices[index] = replace(voice, f0_hz=voice.f0_hz * correction)
            if index == 0:
                f0_hz = f0_hz * correction
    return replace(analysis, f0_hz=f0_hz, voices=tuple(voices))


def _f0_correction(voice: Harmonics, phases_rad: np.ndarray, grid: TimeGrid) -> np.ndarray:
    low = np.s_[..., :_LEADING_HARMONICS]
    phasors = to_phasors(voice.amplitude[..., None] * voice.distribution[low], phases_rad[low])
    # At one level, so that quiet recordings settle as loud ones do.
    phasors /= np.maximum(voice.amplitude, np.float32(1e-20))[..., None]
    errors = np.stack([phase_advance_hz(row, voice.f0_hz, grid) for row in phasors]) / voice.f0_hz
    errors = np.clip(errors, -_LARGEST_CORRECTION, _LARGEST_CORRECTION)
    weights = voice.amplitude.astype(np.float64)
    total, weight = gaussian_filter1d(
        [(weights * errors).sum(axis=0), weights.sum(axis=0)], _SMOOTHING_FRAMES
    )
    return (1 + total / (weight + 1e-30)).astype(np.float32)
