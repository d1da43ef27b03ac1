"""Model-labelled speech, and copies of it that are resynthesized so that the labels are exact."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import soxr
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, minimum_filter1d

from resine.core.audio import Audio
from resine.core.grid import TimeGrid
from resine.dsp.carrier import carrier_cycles
from resine.dsp.harmonics import harmonic_counts, measure_harmonics, phase_advance_hz
from resine.dsp.noise_bands import SHORT_WINDOW_S, band_powers
from resine.dsp.noise_filter import filter_noise
from resine.dsp.oscillators import render_harmonics
from resine.dsp.tracking import to_control_frames
from resine.inference.model import load_model
from resine.inference.pitch import track_pitch
from resine.training.data.clips import Clip
from resine.training.data.example import Example, hold_through_gaps

_SAMPLE_RATE = 16000
_SPEECH_RANGE_HZ = (50.0, 600.0)


def labelled_speech(recordings: Iterable[Audio], labeller: Path) -> list[Clip]:
    model, rng = load_model(labeller), np.random.default_rng(0)
    clips = []
    for audio in recordings:
        samples = soxr.resample(audio.samples[0], audio.sample_rate, _SAMPLE_RATE)
        grid = TimeGrid(_SAMPLE_RATE, len(samples))
        fmin_hz, fmax_hz = _SPEECH_RANGE_HZ
        pitch = track_pitch(audio, fmin_hz=fmin_hz, fmax_hz=fmax_hz, model=model)
        f0_hz, confidence = to_control_frames(pitch.f0_hz, pitch.confidence, grid.frame_count)
        voiced = confidence > 0.35
        f0_hz = _follow_phases(samples, hold_through_gaps(f0_hz, voiced), voiced, grid)
        counts = harmonic_counts(f0_hz, _SAMPLE_RATE) * voiced
        measured = measure_harmonics(samples, f0_hz, counts, grid)
        level = np.linalg.norm(measured, axis=1)
        sure = (minimum_filter1d(confidence, 3) > 0.7) | (maximum_filter1d(confidence, 3) < 0.1)
        copy = _resynthesize(rng, samples, f0_hz, measured, grid)
        clips.append(Clip(Example(samples, f0_hz, level, sure.astype(np.float64)), _SAMPLE_RATE))
        clips.append(Clip(Example(copy, f0_hz, level, np.ones(len(level))), _SAMPLE_RATE))
    return clips


def _follow_phases(
    samples: np.ndarray, f0_hz: np.ndarray, voiced: np.ndarray, grid: TimeGrid
) -> np.ndarray:
    """The harmonics' phases show fast pitch movements that a 10 ms track smooths over."""
    for _ in range(2):
        measured = measure_harmonics(samples, f0_hz, np.full(len(f0_hz), 8), grid)
        step_hz = np.clip(phase_advance_hz(measured, f0_hz, grid), -0.04 * f0_hz, 0.04 * f0_hz)
        f0_hz = hold_through_gaps(f0_hz + step_hz, voiced)
    return f0_hz


def _resynthesize(
    rng: np.random.Generator,
    samples: np.ndarray,
    f0_hz: np.ndarray,
    measured: np.ndarray,
    grid: TimeGrid,
) -> np.ndarray:
    """The same spectra and noise, with the harmonics' phases tied to `f0_hz`."""
    residual = samples - render_harmonics(f0_hz, measured, grid)
    numbers = np.arange(1, measured.shape[1] + 1)
    carrier = np.exp(2j * np.pi * (carrier_cycles(f0_hz, grid)[1] % 1)[:, None] * numbers)
    # Smoothing keeps what is steady against the carrier; the rest was noise, and returns as noise.
    steady = gaussian_filter1d(measured * carrier.conj(), 1.5, axis=0)
    slow_phases = np.angle(gaussian_filter1d(steady, 8, axis=0))
    coherence = np.abs(steady) / (gaussian_filter1d(np.abs(measured), 1.5, axis=0) + 1e-12)
    tied = np.abs(measured) * coherence * np.exp(1j * slow_phases) * carrier
    tonal = render_harmonics(f0_hz, tied.astype(np.complex64), grid)
    magnitudes = np.sqrt(band_powers(residual, grid, SHORT_WINDOW_S))
    return tonal + filter_noise(rng.standard_normal(len(samples), np.float32), magnitudes, grid)
