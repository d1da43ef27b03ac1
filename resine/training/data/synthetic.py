"""Synthetic audio whose controls are known."""

from dataclasses import replace

import numpy as np

from resine.core.analysis import Sinusoids
from resine.core.bands import noise_band_hz
from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ
from resine.core.grid import FRAME_RATE_HZ, TimeGrid
from resine.dsp.harmonics.measure import harmonic_counts
from resine.dsp.phasors import to_phasors
from resine.dsp.render.noise_filter import filter_noise
from resine.dsp.render.oscillators import render_harmonics, running_harmonic_phases
from resine.training.data import contours, timbres
from resine.training.data.example import Example, KnownControls, hold_through_gaps
from resine.training.data.randomness import decibels, log_uniform, wander

_MAX_HARMONICS = 128


def solo(rng: np.random.Generator, grid: TimeGrid, *, played: bool = False) -> Example:
    """An instrument or, unless `played`, a singer or a speaker, with breath and consonants."""
    frames, style = grid.frame_count, rng.random() * (0.55 if played else 1)
    if style < 0.55:
        centre_hz = log_uniform(rng, MIN_F0_HZ, MAX_F0_HZ)
        contour = contours.melody(rng, frames, centre_hz, sung=False)
    elif style < 0.75:
        contour = contours.melody(rng, frames, log_uniform(rng, 80, 1100), sung=True)
    else:
        contour = contours.speech(rng, frames, log_uniform(rng, 70, 340))
    f0_hz = hold_through_gaps(contour.f0_hz, contour.level > 0)
    count = min(int(harmonic_counts(f0_hz, grid.sample_rate).max()), _MAX_HARMONICS)
    numbers = np.arange(1, count + 1)
    stiffness = log_uniform(rng, 2e-5, 6e-4) if style < 0.12 and f0_hz.max() < 700 else 0.0
    # A stiff string's partials run sharp; the cap keeps the drift slow enough for the frame rate.
    sharp_hz = np.minimum(f0_hz[:, None] * numbers * stiffness * (numbers**2 - 1) / 2, 35)
    hz = f0_hz[:, None] * numbers + sharp_hz
    if style < 0.55:
        spectrum = timbres.instrument_spectrum(rng, hz)
    else:
        spectrum = timbres.voice_spectrum(rng, hz, 2.5 if style < 0.75 else 9)
    spectrum = spectrum * np.exp(rng.uniform(0, 0.4) * wander(rng, frames, 6, count))
    spectrum *= hz < 0.49 * grid.sample_rate
    spectrum /= np.sqrt(np.square(spectrum).sum(axis=1, keepdims=True) / 2 + 1e-20)
    amplitudes = (spectrum * contour.level[:, None]).astype(np.float32)

    phases = running_harmonic_phases(f0_hz, count, grid)
    phases += rng.uniform(0, 2 * np.pi, count) * rng.choice([0.1, 1])
    phases += 2 * np.pi / FRAME_RATE_HZ * np.cumsum(sharp_hz, axis=0)
    roughness = log_uniform(rng, 0.002, 0.12) * np.minimum(numbers, 20)
    phases += roughness * wander(rng, frames, log_uniform(rng, 8, 60), count)
    samples = render_harmonics(f0_hz, to_phasors(amplitudes, phases), grid)
    voices = [Sinusoids(hz, amplitudes[None])]
    if style > 0.55 and rng.random() < 0.2:
        voices.append(_subharmonics(rng, f0_hz, amplitudes))
        samples += _play_subharmonics(rng, f0_hz, voices[-1], grid)

    band_hz = noise_band_hz(grid.sample_rate)
    breath = np.interp(band_hz, hz.mean(axis=0), spectrum.mean(axis=0)) ** rng.uniform(0.3, 1)
    breath = timbres.unit_rms(breath + 1e-9, band_hz) * decibels(rng, -50, -9)
    noise = np.hypot(breath * contour.level[:, None], timbres.bursts(rng, contour.onsets, grid))
    controls = KnownControls(tuple(voices), np.zeros_like(noise))
    example = Example(
        samples, f0_hz, contour.level, np.ones(frames), controls, spoken=style >= 0.75
    )
    return add_noise(rng, example, noise, grid)


def plain_tone(rng: np.random.Generator, grid: TimeGrid) -> Example:
    """An oscillator's sine or sawtooth, steady or sweeping, most often at the ends of the range."""
    octaves = np.log2(MAX_F0_HZ / MIN_F0_HZ)
    sweep = rng.choice([0, 0, 0.5]) * rng.standard_normal() * grid.times_s()
    f0_hz = 0.99 * MIN_F0_HZ * 2 ** np.clip(octaves * rng.beta(0.4, 0.6) + sweep, 0, octaves + 0.03)
    count = min(rng.choice([1, 1, 3, 8, 30]), int(harmonic_counts(f0_hz, grid.sample_rate).min()))
    level = np.ones(grid.frame_count)
    amplitudes = (level[:, None] / np.arange(1, count + 1)).astype(np.float32)
    phases = running_harmonic_phases(f0_hz, count, grid, rng.random())
    samples = render_harmonics(f0_hz, to_phasors(amplitudes, phases), grid)
    return Example(samples, f0_hz, level, level)


def chord(rng: np.random.Generator, grid: TimeGrid) -> Example:
    """Several voices at once, so no single pitch."""
    parts = [solo(rng, grid) for _ in range(rng.integers(2, 5))]
    known = [part.controls for part in parts if part.controls]
    noise = np.sqrt(sum(np.square(controls.noise_magnitudes) for controls in known))
    controls = KnownControls(tuple(voice for each in known for voice in each.voices), noise)
    return Example.unlabelled(np.sum([part.samples for part in parts], axis=0), grid, controls)


def noise_only(rng: np.random.Generator, grid: TimeGrid) -> Example:
    """Steady noise, sometimes with bursts: unvoiced throughout."""
    noise = timbres.noise_shape(rng, grid.sample_rate) * np.ones((grid.frame_count, 1))
    if rng.random() < 0.4:
        onsets = rng.integers(grid.frame_count, size=8)
        noise = np.hypot(noise * decibels(rng, -60, -10), timbres.bursts(rng, onsets, grid))
    silence = np.zeros(grid.sample_count, np.float32)
    example = Example.unlabelled(silence, grid, KnownControls((), np.zeros_like(noise)))
    return add_noise(rng, replace(example, trust=np.ones(grid.frame_count)), noise, grid)


def add_noise(
    rng: np.random.Generator, example: Example, magnitudes: np.ndarray, grid: TimeGrid
) -> Example:
    """Add Gaussian noise of [frames, bands] magnitudes, and keep the known controls true."""
    white = rng.standard_normal(grid.sample_count, np.float32)
    samples = example.samples + filter_noise(white, magnitudes.astype(np.float32), grid)
    controls = example.controls and replace(
        example.controls, noise_magnitudes=np.hypot(example.controls.noise_magnitudes, magnitudes)
    )
    return replace(example, samples=samples, controls=controls)


def _subharmonics(rng: np.random.Generator, f0_hz: np.ndarray, amplitudes: np.ndarray) -> Sinusoids:
    """Passing period doubling, as in a rough voice: weak partials between the harmonics."""
    amount = decibels(rng, -28, -12) * np.clip(wander(rng, len(f0_hz), 5), 0, 1)
    hz = f0_hz[:, None] * (np.arange(amplitudes.shape[1]) + 0.5)
    return Sinusoids(hz, (amount * amplitudes)[None])


def _play_subharmonics(
    rng: np.random.Generator, f0_hz: np.ndarray, between: Sinusoids, grid: TimeGrid
) -> np.ndarray:
    amplitudes = np.zeros((len(f0_hz), 2 * between.amplitudes.shape[-1]), np.float32)
    amplitudes[:, ::2] = between.amplitudes[0]
    phases = running_harmonic_phases(f0_hz / 2, amplitudes.shape[1], grid, rng.random())
    return render_harmonics(f0_hz / 2, to_phasors(amplitudes, phases), grid)
