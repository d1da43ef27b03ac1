"""Making a take sing: its syllables are drawn out over a tune, so the pitch is known exactly."""

from typing import NamedTuple

import numpy as np

from resine.core.grid import TimeGrid
from resine.core.semitones import hz_to_semitones, semitones_to_hz
from resine.dsp.harmonics.carrier import frame_cycles
from resine.dsp.render.noise_filter import filter_noise
from resine.dsp.render.oscillators import render_harmonics
from resine.training.data.example import Clip, Example
from resine.training.data.randomness import colouring, decibels, log_uniform, smooth, wander
from resine.training.lead.melodies import Harmony, Syllable, performed, phrases, tune
from resine.training.lead.takes import BAND_HZ, HOP_SAMPLES, Take

RANGE_HZ = (66.0, 1450.0)
_MOST_HARMONICS = 72


class Words(NamedTuple):
    """What is sung in each frame, whatever the pitch."""

    syllables: list[Syllable]
    log_envelope: np.ndarray
    noise: np.ndarray
    level: np.ndarray
    inflection_semitones: np.ndarray  # the quick bends that consonants make
    own_semitones: float  # where the voice lay


def as_recorded(rng: np.random.Generator, take: Take, grid: TimeGrid) -> Example:
    """A passage as it was performed, but faster or slower, and so higher or lower."""
    first = take.syllables[rng.integers(len(take.syllables)), 0]
    frames = slice(first, first + 2 * grid.frame_count)
    samples = take.samples[frames.start * HOP_SAMPLES : frames.stop * HOP_SAMPLES]
    level = take.level[frames]
    clip = Clip(Example(samples, take.f0_hz[frames], level, np.ones(len(level))), grid.sample_rate)
    return clip.excerpt(grid, rng.uniform(-0.7, 0.5), log_uniform(rng, 0.72, 1.25))


def choose_words(rng: np.random.Generator, take: Take, frames: int) -> Words:
    syllables, first = phrases(rng, frames), rng.integers(len(take.syllables))
    places, gains = np.zeros(frames), np.zeros(frames)
    evenness, sustain = rng.uniform(0.3, 0.9), rng.uniform(0.2, 0.75)
    spoken = take.syllables.take(first + np.arange(len(syllables)), axis=0, mode="wrap")
    for (start, stop), (begin, end) in zip(syllables, spoken, strict=True):
        level = smooth(take.level[begin:end], 2) + 1e-5
        shape = level / level.max()
        # Consonants keep their length, and the vowel takes the rest of the note.
        spare = stop - start - 0.8 * len(shape)
        dwell = 0.8 + max(spare, 0) * shape**4 / np.sum(shape**4)
        reached = np.cumsum(dwell) - dwell / 2
        at = np.interp(np.linspace(0, dwell.sum(), stop - start), reached, np.arange(len(shape)))
        lift = np.maximum(np.interp(at, np.arange(len(shape)), shape), 0.15) ** -sustain
        gain = lift * (0.1 / level.max()) ** evenness * decibels(rng, -3, 3)
        gain *= np.exp(
            rng.normal(-0.1 - (stop - start) / 700, 0.4) * np.linspace(-0.4, 0.6, stop - start)
        )
        inside = slice(max(-start, 0), frames - start)
        places[max(start, 0) : stop], gains[max(start, 0) : stop] = begin + at[inside], gain[inside]

    below = places.astype(np.int64)
    above, part = np.minimum(below + 1, len(take.level) - 1), (places - below).astype(np.float32)

    def read(values: np.ndarray) -> np.ndarray:
        low, high = (values[rows].astype(np.float32).T for rows in (below, above))
        return (low + (high - low) * part).T

    gains = np.minimum(smooth(gains, 4), 1e3 * gains)
    sounding = smooth(read(take.voiced), 1) * gains
    # Where the take was unvoiced, its harmonics were only noise.
    log_envelope = read(take.log_envelope) + np.log(sounding + 1e-6)[:, None]
    breath = 1 + (decibels(rng, -12, 3) - 1) * read(take.voiced)
    semitones = hz_to_semitones(read(take.f0_hz))
    return Words(
        syllables,
        log_envelope.astype(np.float32),
        read(take.noise) * (gains * breath)[:, None],
        read(take.level) * sounding,
        np.clip(semitones - smooth(semitones, 10), -1, 1) * rng.uniform(0, 0.6),
        float(np.average(semitones, weights=sounding + 1e-9)),
    )


def sing(
    rng: np.random.Generator, words: Words, notes: np.ndarray, freedom: float, grid: TimeGrid
) -> Example:
    frames = grid.frame_count
    semitones = performed(rng, notes, words.syllables, freedom)
    f0_hz = np.clip(semitones_to_hz(semitones + freedom * words.inflection_semitones), *RANGE_HZ)
    count = min(int(grid.sample_rate / 2 / np.percentile(f0_hz, 10)), _MOST_HARMONICS)
    numbers = np.arange(1, count + 1, dtype=np.float32)
    # Higher singing raises the formants a little, and each throat is another size.
    rise = np.mean(notes) - words.own_semitones
    formants = 2 ** (np.clip(rise, -12, 12) / 120) * log_uniform(rng, 0.9, 1.1)
    places = np.interp(f0_hz[:, None] * numbers / formants, BAND_HZ, np.arange(len(BAND_HZ)))
    below = np.minimum(places.astype(np.int64), len(BAND_HZ) - 2)
    ring = np.exp(-(((BAND_HZ - rng.uniform(2500, 3600)) / 700) ** 2)) * rng.uniform(-0.2, 1.1)
    effort = np.log1p(BAND_HZ / 700) * (rng.normal(0.15, 0.3) + 0.12 * wander(rng, frames, 3))
    envelope = words.log_envelope + ring + effort + np.log(colouring(rng, BAND_HZ, 2))
    low, high = (np.take_along_axis(envelope, below + side, axis=1) for side in (0, 1))
    logs = (low + (high - low) * (places - below)).astype(np.float32)
    logs[:, 0] += rng.normal(0.1, 0.5)
    logs += rng.uniform(0.03, 0.2) * (wander(rng, frames, 7, count) + wander(rng, frames, 12))

    roughness = log_uniform(rng, 0.02, 0.25) * np.sqrt(numbers) * freedom
    phases = 2 * np.pi * (frame_cycles(f0_hz, grid) % 1).astype(np.float32)[:, None] * numbers
    phases += rng.uniform(0, 7, count) + roughness * wander(rng, frames, 40, count) / 2
    amplitudes = np.exp(logs)
    phasors = amplitudes * np.cos(phases) + np.complex64(1j) * (amplitudes * np.sin(phases))
    noise = filter_noise(rng.standard_normal(grid.sample_count, np.float32), words.noise, grid)
    gain = np.sqrt(np.sum(words.level**2) / (np.sum(amplitudes**2) + 1e-12))
    tonal = render_harmonics(f0_hz, phasors, grid) * np.float32(gain)
    return Example(tonal + noise, f0_hz, gain * np.linalg.norm(amplitudes, axis=1), np.ones(frames))


def singer(rng: np.random.Generator, take: Take, harmony: Harmony, grid: TimeGrid) -> Example:
    """Now and then double-tracked, or tuned by a machine."""
    words = choose_words(rng, take, grid.frame_count)
    centre = np.clip(
        words.own_semitones + rng.normal(6.5, 4.5), rng.uniform(46, 54), rng.uniform(66, 77)
    )
    notes = tune(rng, words.syllables, harmony, centre, grid.frame_count)
    freedom = rng.uniform(0.6, 1.2) if rng.random() < 0.9 else rng.uniform(0.25, 0.6)
    voice = sing(rng, words, notes, freedom, grid)
    if rng.random() < 0.12:
        interval = rng.choice([0, 0, 0, 0, -12, 12, -5, -4, -3, 3, 4, 5])
        double = sing(rng, words, notes + interval, freedom, grid).samples
        gain = decibels(rng, -14, -7 if interval else -3)
        voice.samples[:] += gain * np.roll(double, rng.integers(500))
    return voice


def player(
    rng: np.random.Generator,
    take: Take,
    harmony: Harmony,
    grid: TimeGrid,
    centre: float | None = None,
) -> Example:
    words = choose_words(rng, take, grid.frame_count)
    centre = centre or np.clip(words.own_semitones + rng.normal(0, 4), 48, 83)
    notes = tune(rng, words.syllables, harmony, centre, grid.frame_count)
    return sing(rng, words, notes, rng.uniform(0.08, 0.4), grid)
