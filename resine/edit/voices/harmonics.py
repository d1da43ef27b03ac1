"""Harmonics under the edits."""

import numpy as np
from scipy.ndimage import uniform_filter

from resine.core.analysis import Analysis, Harmonics, Noise, pad_partials
from resine.core.bands import noise_band_hz
from resine.core.grid import TimeGrid
from resine.dsp.harmonics.carrier import frame_cycles
from resine.dsp.interpolation import curve_at, ramp, rows_at
from resine.edit.noise import blur_noise, partials_as_noise
from resine.edit.voices.envelope import move_harmonics
from resine.edit.voices.phases import on_carrier, steady_phasors, wrapped

_SEAM_FADE_FRAMES = 100
_INDEPENDENT_FRAMES = 3  # Frames this far apart share almost none of their noise.
# Each pair runs from a harmonic that is all noise to one that is all tone.
_COHERENCE = (0.55, 0.9)
_SHARE_OF_LOUDEST = (0.02, 0.1)
_CONFIDENCE = (0.2, 0.5)

moved = move_harmonics


def tracked(voice: Harmonics) -> Harmonics:
    return voice


def replayed(voice: Harmonics, old: TimeGrid, grid: TimeGrid, positions: np.ndarray) -> Harmonics:
    """Read the voice at rising fractional frames of the `old` grid."""
    f0_hz, amplitudes = curve_at(voice.f0_hz, positions), rows_at(voice.amplitudes, positions)
    if voice.phases_rad is None:
        return Harmonics.from_amplitudes(f0_hz, amplitudes)
    steady = rows_at(steady_phasors(voice, frame_cycles(voice.f0_hz, old)), positions)
    phases_rad = on_carrier(steady, frame_cycles(f0_hz, grid))
    return Harmonics.from_amplitudes(f0_hz, amplitudes, phases_rad)


def held(voice: Harmonics, frame: int, ratios: np.ndarray) -> Harmonics:
    """One frame over and over, at [frames] `ratios` of its pitch, without phases."""
    rows = np.full(len(ratios), frame)
    return Harmonics(
        voice.f0_hz[rows] * ratios, voice.amplitude[:, rows], voice.distribution[:, rows]
    )


def noise_in(voice: Harmonics, analysis: Analysis, amount: np.ndarray) -> tuple[np.ndarray, Noise]:
    """[frames, 1] `amount` of each harmonic's share of noise, and that share as noise."""
    grid, share = analysis.grid, amount * unsteady_share(voice, analysis)
    noise = partials_as_noise(voice, share, grid.sample_rate)
    return share, blur_noise(noise, grid.sample_rate, voice.f0_hz, np.ones(grid.frame_count))


def noise_without_phases(voice: Harmonics, analysis: Analysis) -> tuple[np.ndarray, Noise]:
    """`noise_in`, but a vibrato's harmonics give up no more noise than surrounds them."""
    band_hz = noise_band_hz(analysis.grid.sample_rate)
    bands = np.minimum(np.searchsorted(band_hz, voice.frequencies_hz), len(band_hz) - 1)
    densities = np.take_along_axis(np.square(analysis.noise.magnitudes).sum(axis=0), bands, 1)
    most = densities * voice.f0_hz[:, None] / (np.square(voice.amplitudes).sum(axis=0) + 1e-20)
    unvoiced = 1 - ramp(analysis.confidence, _CONFIDENCE)[:, None]
    return noise_in(voice, analysis, np.clip(most, unvoiced, 1))


def unsteady_share(voice: Harmonics, analysis: Analysis) -> np.ndarray:
    """[frames, harmonics]: how much of each is the noise that lay around it."""
    levels = voice.amplitudes.max(axis=0)
    # A voice's strong harmonics stay harmonics, however roughly it moves.
    strong = ramp(levels / (levels.max(axis=1, keepdims=True) + 1e-30), _SHARE_OF_LOUDEST)
    strong *= ramp(analysis.confidence, _CONFIDENCE)[:, None]
    return 1 - np.maximum(ramp(_coherence(voice, analysis.grid), _COHERENCE), strong)


def without_silent(voice: Harmonics) -> Harmonics:
    return voice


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


def seam_turns_rad(
    voice: Harmonics, starting: np.ndarray, reached: np.ndarray, _: np.ndarray
) -> np.ndarray:
    """A lasting shift in time, which keeps the waveform's shape; what that leaves fades out."""
    count = starting.shape[1]
    turns = (pad_partials(reached[:, :count], count) * starting.conj()).sum(axis=0)
    numbers = np.arange(1, count + 1)
    size = 64 * count
    shift_rad = 2 * np.pi * np.fft.fft(np.append(0, turns), size).real.argmax() / size
    left = turns * np.exp(-1j * numbers * shift_rad)
    shift_rad += (numbers * left.imag).sum() / ((numbers**2 * np.abs(left)).sum() + 1e-60)
    left_rad = np.angle(turns * np.exp(-1j * numbers * shift_rad))
    fade = np.maximum(1 - np.arange(len(voice.f0_hz), dtype=np.float32) / _SEAM_FADE_FRAMES, 0)
    return wrapped(numbers * shift_rad) + fade[:, None] * left_rad
