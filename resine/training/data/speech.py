"""Model-labelled speech, and copies of it that are resynthesized so that the labels are exact."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import soxr
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, median_filter, uniform_filter1d
from scipy.signal import butter, sosfiltfilt

from resine.core.audio import Audio
from resine.core.grid import FRAME_RATE_HZ, TimeGrid
from resine.dsp.harmonics.carrier import frame_cycles
from resine.dsp.harmonics.measure import harmonic_counts, measure_harmonics, phase_advance_hz
from resine.dsp.pitch.tracking import to_control_frames
from resine.dsp.render.noise_filter import filter_noise
from resine.dsp.render.oscillators import render_harmonics
from resine.dsp.sinusoids.noise_bands import SHORT_WINDOW_S, band_powers
from resine.inference.model import load_model
from resine.inference.pitch_curve import track_pitch
from resine.training.data.contours import edge_bends
from resine.training.data.example import Clip, Example, hold_through_gaps
from resine.training.data.randomness import wander

_SAMPLE_RATE = 16000
_SPEECH_RANGE_HZ = (58.0, 600.0)


def labelled_speech(recordings: Iterable[Audio], labeller: Path) -> Iterator[Clip]:
    model, rng = load_model(labeller), np.random.default_rng(0)
    for audio in recordings:
        samples = soxr.resample(audio.samples[0], audio.sample_rate, _SAMPLE_RATE)
        grid = TimeGrid(_SAMPLE_RATE, len(samples))
        fmin_hz, fmax_hz = _SPEECH_RANGE_HZ
        pitch = track_pitch(audio, part="all", fmin_hz=fmin_hz, fmax_hz=fmax_hz, model=model)
        f0_hz, confidence = to_control_frames(pitch.f0_hz, pitch.confidence, grid.frame_count)
        f0_hz = _follow_phases(samples, f0_hz, grid)
        periodicity = _periodicity(samples, f0_hz, grid)
        voiced = (confidence > 0.4) & (periodicity > 0.5)
        plausible = ~maximum_filter1d(voiced & _is_glitch(f0_hz, voiced), 7)
        f0_hz = hold_through_gaps(f0_hz, voiced)
        counts = harmonic_counts(f0_hz, _SAMPLE_RATE) * voiced
        measured = measure_harmonics(samples, f0_hz, counts, grid)
        level = np.linalg.norm(measured, axis=1)
        sure = np.where(voiced, periodicity > 0.6, (confidence < 0.3) | (periodicity < 0.3))
        bent_hz = _bend(rng, f0_hz, voiced)
        copy = _resynthesize(rng, samples, f0_hz, bent_hz, measured, grid)
        yield Clip(Example(samples, f0_hz, level, 1.0 * sure * plausible), _SAMPLE_RATE)
        yield Clip(Example(copy, bent_hz, level, 1.0 * plausible), _SAMPLE_RATE)


def _follow_phases(samples: np.ndarray, f0_hz: np.ndarray, grid: TimeGrid) -> np.ndarray:
    """The harmonics' phases show fast pitch movements that a 10 ms track smooths over."""
    for _ in range(2):
        measured = measure_harmonics(samples, f0_hz, np.full(len(f0_hz), 8), grid)
        step_hz = np.clip(phase_advance_hz(measured, f0_hz, grid), -0.04 * f0_hz, 0.04 * f0_hz)
        f0_hz = f0_hz + step_hz
    return f0_hz


def _periodicity(samples: np.ndarray, f0_hz: np.ndarray, grid: TimeGrid) -> np.ndarray:
    """How alike the band below 1.5 kHz is one period apart: a check on the model's voicing."""
    low = sosfiltfilt(butter(3, (60, 1500), "bandpass", fs=_SAMPLE_RATE, output="sos"), samples)
    indices = np.arange(len(samples))
    half_period = np.interp(indices, grid.centres(), _SAMPLE_RATE / f0_hz / 2)
    earlier, later = (np.interp(indices + side * half_period, indices, low) for side in (-1, 1))
    cross, earlier_power, later_power = (
        uniform_filter1d(a * b, round(0.02 * _SAMPLE_RATE))
        for a, b in ((earlier, later), (earlier, earlier), (later, later))
    )
    correlation = cross / np.sqrt(np.abs(earlier_power * later_power) + 1e-16)
    return np.interp(grid.centres(), indices, correlation)


def _is_glitch(f0_hz: np.ndarray, voiced: np.ndarray) -> np.ndarray:
    """Frames over half an octave from the pitch around them."""
    octaves = np.log2(hold_through_gaps(f0_hz, voiced))
    return np.abs(octaves - median_filter(octaves, 61)) > 0.5


def _bend(rng: np.random.Generator, f0_hz: np.ndarray, voiced: np.ndarray) -> np.ndarray:
    """Put back the quick movements at the edges of voicing, which the labeller flattens."""
    semitones = 0.12 * wander(rng, len(f0_hz), 60)[:, 0]
    for start, stop in np.flatnonzero(np.diff(voiced, prepend=False, append=False)).reshape(-1, 2):
        age_s = np.arange(1, stop - start + 1) / FRAME_RATE_HZ
        semitones[start:stop] += rng.random() * edge_bends(rng, age_s, age_s[::-1])
    return hold_through_gaps(f0_hz * 2 ** (semitones / 12), voiced)


def _resynthesize(
    rng: np.random.Generator,
    samples: np.ndarray,
    f0_hz: np.ndarray,
    new_f0_hz: np.ndarray,
    measured: np.ndarray,
    grid: TimeGrid,
) -> np.ndarray:
    """The same spectra and noise, with the harmonics' phases tied to `new_f0_hz`."""
    residual = samples - render_harmonics(f0_hz, measured, grid)
    numbers = np.arange(1, measured.shape[1] + 1)
    carrier, new_carrier = (
        np.exp(2j * np.pi * (frame_cycles(hz, grid) % 1)[:, None] * numbers)
        for hz in (f0_hz, new_f0_hz)
    )
    # Smoothing keeps what is steady against the carrier; the rest was noise, and returns as noise.
    steady = gaussian_filter1d(measured * carrier.conj(), 1.5, axis=0)
    slow_phases = np.angle(gaussian_filter1d(steady, 8, axis=0))
    coherence = np.abs(steady) / (gaussian_filter1d(np.abs(measured), 1.5, axis=0) + 1e-12)
    tied = np.abs(measured) * coherence * np.exp(1j * slow_phases) * new_carrier
    tonal = render_harmonics(new_f0_hz, tied.astype(np.complex64), grid)
    magnitudes = np.sqrt(band_powers(residual, grid, SHORT_WINDOW_S))
    return tonal + filter_noise(rng.standard_normal(len(samples), np.float32), magnitudes, grid)
