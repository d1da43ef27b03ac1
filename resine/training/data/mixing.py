"""Which kinds of audio each kind of batch is drawn from, and how often."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from resine.core.grid import TimeGrid
from resine.training.data import glottis, scenes, synthetic
from resine.training.data.corpus import Corpus
from resine.training.data.example import Example
from resine.training.data.randomness import decibels, rms

Maker = Callable[[np.random.Generator, TimeGrid], Example]

_AT_HOME_SHARE = 0.42


def pitch_example(rng: np.random.Generator, grid: TimeGrid, corpus: Corpus) -> Example:
    """One voice in hard surroundings: a real room, or noise down to -6 dB signal-to-noise ratio."""
    usual = partial(_one_voice, corpus=corpus)
    voice = _draw(rng, grid, (0.9, usual), (0.1 * bool(corpus.recordings), corpus.recording))
    if rng.random() < _AT_HOME_SHARE:
        return _at_home(rng, voice, grid, corpus)
    return _disturb(rng, _record(rng, voice, grid), grid, corpus)


def long_example(rng: np.random.Generator, grid: TimeGrid, corpus: Corpus) -> Example:
    """A labelled voice, often with a pause or a soft passage, at home or amid noise and hum."""
    usual = partial(_one_voice, corpus=corpus)
    at_home = rng.random() < 0.75 * _AT_HOME_SHARE
    alone = _draw(
        rng,
        grid,
        (0.86, usual),
        (0.1, glottis.singer),
        (0.05, synthetic.plain_tone),
        # Only exact labels show how a syllable's first and last cycles stray.
        (0.3 * bool(corpus.speech and not at_home), partial(corpus.utterance, exact=True)),
        (0.12 * (not at_home), glottis.pulsed_voice),
    )
    pauses = alone.level.any() and rng.random() < 0.5
    if not pauses and not at_home and rng.random() < 0.5:
        alone = scenes.soften(rng, alone, grid, decibels(rng, -27, -10))
    example = scenes.pause(rng, alone, grid) if pauses else alone
    if at_home:
        return _at_home(rng, example, grid, corpus)
    example = _record(rng, example, grid)
    if pauses and rng.random() < 0.55:
        example = scenes.add_distraction(example, scenes.drone(rng, grid), decibels(rng, -50, -27))
    elif pauses and rng.random() < 0.2:
        example = scenes.add_distraction(example, usual(rng, grid).samples, decibels(rng, -52, -36))
    example = _disturb(rng, example, grid, corpus)
    if rng.random() < 0.15:  # as when the recording's gain is turned down
        turned_down = scenes.soften(rng, example, grid, decibels(rng, -32, -12))
        example = replace(example, samples=turned_down.samples)
    return scenes.knock(rng, example, grid) if rng.random() < 0.12 else example


def made_harder(rng: np.random.Generator, example: Example, grid: TimeGrid) -> Example:
    """Now and then a made-up room, or noise. No other voice or note is added."""
    if rng.random() < 0.25:
        example = scenes.real_room(rng, example, grid, [])
    if rng.random() < 0.5:
        example = scenes.add_background(rng, example, grid, rng.uniform(-4, 20))
    return example


def _one_voice(rng: np.random.Generator, grid: TimeGrid, corpus: Corpus) -> Example:
    return _draw(
        rng,
        grid,
        (0.24, synthetic.solo),
        (0.08, glottis.pulsed_voice),
        (0.12, glottis.singer),
        (0.025, synthetic.noise_only),
        (0.19 * bool(corpus.notes), corpus.phrase),
        (0.6 * bool(corpus.speech), corpus.utterance),
    )


def _record(rng: np.random.Generator, example: Example, grid: TimeGrid) -> Example:
    if example.controls is None and rng.random() < 0.8:
        example = scenes.equalise(rng, example, grid)
    if rng.random() < 0.2:
        example = scenes.studio(rng, example, grid)
    if rng.random() < 0.04:
        example = scenes.overdrive(rng, example)
    return example


def _at_home(rng: np.random.Generator, example: Example, grid: TimeGrid, corpus: Corpus) -> Example:
    """A phone on the table, more often than not with something else going on."""
    if rng.random() < 0.5:
        example = scenes.equalise(rng, example, grid)
    if rng.random() < 0.92:
        example = scenes.real_room(rng, example, grid, corpus.rooms)
    busy = example.level.any() and rng.random() < 0.6
    if busy and corpus.speech and rng.random() < 0.1:
        talker = corpus.utterance(rng, grid).samples
        example = scenes.add_surroundings(example, talker, rng.uniform(9, 25))
    elif busy and (other := corpus.surroundings(rng, grid)) is not None:
        example = scenes.add_surroundings(example, other, rng.uniform(-1, 20))
    snr_db = rng.uniform(0, 20) if rng.random() < 0.15 else rng.uniform(25, 65)
    example = scenes.add_background(rng, example, grid, snr_db)
    return scenes.small_microphone(rng, example, grid) if rng.random() < 0.5 else example


def _disturb(rng: np.random.Generator, example: Example, grid: TimeGrid, corpus: Corpus) -> Example:
    if rng.random() < 0.1:
        other = synthetic.solo(rng, grid).samples
        example = scenes.add_distraction(example, other, decibels(rng, -42, -18))
    if rng.random() < 0.1 and corpus.textures:
        other = corpus.texture(rng, grid).samples
        example = scenes.add_distraction(example, other, decibels(rng, -35, -10))
    if rng.random() < 0.08:
        hum = scenes.mains_hum(rng, grid)
        example = scenes.add_distraction(example, hum, decibels(rng, -50, -22))
    if rng.random() < 0.93:
        snr_db = rng.uniform(-6, 10) if rng.random() < 0.6 else rng.uniform(10, 60)
        example = scenes.add_background(rng, example, grid, snr_db)
    return example


def sound_example(rng: np.random.Generator, grid: TimeGrid, corpus: Corpus) -> Example:
    """Anything that may be resynthesized, mostly recorded with care."""
    example = _draw(
        rng,
        grid,
        (0.24, synthetic.solo),
        (0.05, synthetic.chord),
        (0.09, synthetic.noise_only),
        (0.12 * bool(corpus.notes), corpus.phrase),
        (0.12 * bool(corpus.recordings), corpus.recording),
        (0.12 * bool(corpus.notes), corpus.ensemble),
        (0.25 * bool(corpus.speech), corpus.utterance),
        (0.07 * bool(corpus.textures), corpus.texture),
    )
    if example.controls is None and rng.random() < 0.4:
        example = scenes.studio(rng, example, grid)
    return scenes.add_background(rng, example, grid, rng.uniform(20, 70))


def at_unit_level(example: Example) -> Example:
    """Scale to an RMS of 1. The networks ignore level, and the losses weigh examples alike."""
    gain = 1 / max(rms(example.samples), 1e-6)
    controls = example.controls and replace(
        example.controls,
        voices=tuple(replace(v, amplitudes=v.amplitudes * gain) for v in example.controls.voices),
        noise_magnitudes=example.controls.noise_magnitudes * gain,
    )
    return replace(example, samples=(example.samples * gain).astype(np.float32), controls=controls)


def _draw(rng: np.random.Generator, grid: TimeGrid, *choices: tuple[float, Maker]) -> Example:
    weights = np.array([weight for weight, _ in choices])
    return choices[rng.choice(len(choices), p=weights / weights.sum())][1](rng, grid)
