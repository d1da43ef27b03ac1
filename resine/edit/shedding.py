"""Partials carry some of the noise around them. Slowed down, it would narrow into whistles."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter

from resine.core.analysis import Analysis, Harmonics, Noise, Voice
from resine.core.grid import TimeGrid
from resine.dsp.harmonics.carrier import frame_cycles
from resine.edit.levels import scale_voice
from resine.edit.noise import blur_noise, partials_as_noise
from resine.edit.partials import partial_lengths
from resine.edit.phases import steady_phasors

_INDEPENDENT_FRAMES = 3  # Frames this far apart share almost none of their noise.
# Each pair runs from a partial that is all noise to one that is all tone.
_COHERENCE = (0.55, 0.9)
_LIFETIME_FRAMES = (6, 20)
_SHARE_OF_LOUDEST = (0.02, 0.1)
_CONFIDENCE = (0.2, 0.5)


def shed_noise(
    voice: Voice, noise: Noise, analysis: Analysis, amount: np.ndarray
) -> tuple[Voice, Noise]:
    """Hand [frames, 1] `amount` of the power that behaves like noise over to the noise."""
    grid, amplitudes = analysis.grid, voice.amplitudes
    if isinstance(voice, Harmonics):
        # A voice's strong harmonics stay harmonics, however roughly it moves.
        levels = amplitudes.max(axis=0)
        strong = _ramp(levels / (levels.max(axis=1, keepdims=True) + 1e-30), _SHARE_OF_LOUDEST)
        strong *= _ramp(analysis.confidence, _CONFIDENCE)[:, None]
        tonality = np.maximum(_ramp(_coherence(voice, grid), _COHERENCE), strong)
    else:
        tonality = _ramp(partial_lengths(voice), _LIFETIME_FRAMES)
    share = amount * (1 - tonality)
    powers = np.square(amplitudes) * share / 2
    shed = partials_as_noise(voice.frequencies_hz, powers, grid.sample_rate)
    if isinstance(voice, Harmonics):
        shed = blur_noise(shed, grid.sample_rate, voice.f0_hz, np.ones(grid.frame_count))
    magnitudes = np.hypot(noise.magnitudes, shed.magnitudes)
    return scale_voice(voice, np.sqrt(1 - share)), replace(noise, magnitudes=magnitudes)


def _ramp(values: np.ndarray, ends: tuple[float, float]) -> np.ndarray:
    return np.clip((values - ends[0]) / (ends[1] - ends[0]), 0, 1, dtype=np.float32)


def _coherence(voice: Harmonics, grid: TimeGrid) -> np.ndarray:
    """[frames, harmonics]: 1 where the phase turns evenly, whatever the amplitude does."""
    steady = steady_phasors(voice, frame_cycles(voice.f0_hz, grid))
    steady /= np.maximum(voice.amplitude.max(axis=0), np.float32(1e-20))[:, None]
    lag = _INDEPENDENT_FRAMES
    padded = np.pad(steady, ((0, 0), (lag // 2, lag - lag // 2), (0, 0)))
    turns = (padded[:, lag:] * padded[:, :-lag].conj()).sum(axis=0)
    over_time, over_harmonics = (15, 1), (1, 3)
    even = uniform_filter(np.abs(uniform_filter(turns, over_time)), over_harmonics)
    whole = uniform_filter(uniform_filter(np.abs(turns), over_time), over_harmonics)
    return (even + 1e-12) / (np.abs(whole) + 1e-12)
