"""A few seconds of a made-up song: a lead and a backing, kept apart, in stereo."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
import soxr

from resine.core.grid import TimeGrid
from resine.training.data import scenes
from resine.training.data.example import Example
from resine.training.data.randomness import decibels, log_uniform, rms
from resine.training.lead import singing
from resine.training.lead.backings import Backing
from resine.training.lead.material import Stock
from resine.training.lead.melodies import Harmony, harmony_of
from resine.training.lead.takes import Take

Kind = Literal["sung", "played", "none"]

_RECORDED_SHARE = 0.4


class Song(NamedTuple):
    lead: Example  # its samples are the middle of the stereo, echoes included
    kind: Kind
    middle: np.ndarray  # of the whole mix
    side: np.ndarray


def make_song(rng: np.random.Generator, stock: Stock, grid: TimeGrid) -> Song:
    shift_semitones = rng.integers(-4, 4) + rng.normal(0, 0.08)
    is_ensemble = bool(stock.ensembles) and rng.random() < 0.1
    band = _backing(
        rng, stock.ensembles if is_ensemble else _bands(rng, stock), shift_semitones, grid
    )
    harmony = harmony_of(band[0], shift_semitones - round(shift_semitones))
    if is_ensemble and rng.random() < 0.35:
        band = _ensemble(rng, stock, harmony, grid) + band * rng.choice([0, 0.5, 1])
    elif not is_ensemble and rng.random() < 0.2:
        other_semitones = rng.integers(-4, 4) + harmony.tuning_semitones
        band += decibels(rng, -14, 0) * _backing(rng, _bands(rng, stock), other_semitones, grid)
    if rng.random() < 0.6:  # Both channels get the same equaliser.
        seed, unlabelled = rng.integers(2**32), (Example.unlabelled(row, grid) for row in band)
        band = np.stack(
            [scenes.equalise(np.random.default_rng(seed), x, grid).samples for x in unlabelled]
        )
    band /= rms(band[0])

    kind, dry = _lead(rng, stock, harmony, grid)
    if rng.random() < (0.6 if is_ensemble else 0.06):
        kind = "none"
    if rng.random() < 0.7:
        dry = scenes.equalise(rng, dry, grid)
    lead = _with_effects(rng, dry, stock, grid)
    voiced_share = np.mean(lead.level > 0.1 * lead.level.max())
    lead_db = rng.uniform(0, 12) if kind == "played" else np.clip(rng.normal(1, 5), -9, 14)
    if kind == "sung" and rng.random() < 0.04:
        lead_db = rng.uniform(12, 35)
    gain = np.float32(
        (kind != "none") * 10 ** (lead_db / 20) * voiced_share**0.5 / rms(lead.samples)
    )
    lead = replace(lead, samples=gain * lead.samples, level=gain * lead.level)

    echoes = lead.samples - gain * dry.samples * (lead.samples @ dry.samples) / (
        gain * dry.samples @ dry.samples + 1e-9
    )
    pan = rng.choice([0, 0, 0, rng.uniform(-0.3, 0.3), rng.uniform(-1, 1)])
    side = band[1] * decibels(rng, -6, 8) + pan * lead.samples + rng.random() * np.roll(echoes, 150)
    hiss = decibels(rng, -65, -22) * rng.standard_normal(grid.sample_count, np.float32)
    middle = band[0] + lead.samples + hiss
    return Song(lead, kind, middle.astype(np.float32), (side * (rng.random() < 0.5)).astype("f4"))


def _bands(rng: np.random.Generator, stock: Stock) -> list[Backing]:
    recorded = not stock.played or (stock.recorded and rng.random() < _RECORDED_SHARE)
    return stock.recorded if recorded else stock.played


def _backing(
    rng: np.random.Generator, backings: list[Backing], semitones: float, grid: TimeGrid
) -> np.ndarray:
    """[2, samples]: a passage's middle and side. A short sound is played over and over."""
    lengths = np.array([len(middle.example.samples) for middle, _ in backings])
    chosen, speed = rng.choice(len(backings), p=lengths / lengths.sum()), 2 ** (semitones / 12)
    count = int(grid.sample_count * speed) + 64
    places = rng.integers(max(lengths[chosen] - count, 1)) + np.arange(count)
    passage = np.stack(
        [clip.example.samples.take(places, mode="wrap") for clip in backings[chosen]], 1
    )
    played = soxr.resample(passage.astype(np.float32), speed, 1, "LQ")[: grid.sample_count].T
    return np.ascontiguousarray(played) / np.float32(max(rms(played[0]), 1e-3))


def _ensemble(
    rng: np.random.Generator, stock: Stock, harmony: Harmony, grid: TimeGrid
) -> np.ndarray:
    """Players of equal weight, of whom none is the lead."""
    centres = rng.normal(51, 3) + np.cumsum([0, *rng.uniform(4, 9, rng.integers(2, 4))])
    lines = [singing.player(rng, _any(rng, stock.soloists), harmony, grid, c) for c in centres]
    samples = sum(line.samples / rms(line.samples) * decibels(rng, -3, 0) for line in lines)
    heard = scenes.studio(rng, Example.unlabelled(np.asarray(samples), grid), grid).samples
    return np.stack([heard, 0 * heard]) / rms(heard)


def _lead(
    rng: np.random.Generator, stock: Stock, harmony: Harmony, grid: TimeGrid
) -> tuple[Kind, Example]:
    shares = np.array(
        [0.62 * bool(stock.speech), 0.23 * bool(stock.singing), 0.13 * bool(stock.soloists)]
    )
    chosen = rng.choice(3, p=shares / shares.sum())
    take = _any(rng, (stock.speech, stock.singing, stock.soloists)[chosen])
    if rng.random() < (0.07, 0.35, 0.7)[chosen]:
        example = singing.as_recorded(rng, take, grid)
    else:
        example = (singing.player if chosen == 2 else singing.singer)(rng, take, harmony, grid)
    return "played" if chosen == 2 else "sung", example


def _any(rng: np.random.Generator, takes: list[Take]) -> Take:
    return takes[rng.integers(len(takes))]


def _with_effects(rng: np.random.Generator, lead: Example, stock: Stock, grid: TimeGrid) -> Example:
    if rng.random() < 0.1:  # as a small microphone, or a mixing engineer, distorts it
        drive = np.float32(log_uniform(rng, 0.1, 0.7) / rms(lead.samples))
        lead = replace(lead, samples=np.tanh(drive * lead.samples) / drive)
    if rng.random() < 0.15:
        delay = int(rng.uniform(0.08, 0.45) * grid.sample_rate)
        echo = np.pad(lead.samples, (delay, 0))[: grid.sample_count] * decibels(rng, -22, -9)
        lead = replace(lead, samples=lead.samples + echo)
    if (place := rng.random()) < 0.08:
        return scenes.real_room(rng, lead, grid, stock.rooms)
    return scenes.studio(rng, lead, grid) if place < 0.6 else lead
