"""A few seconds of a made-up song: a lead and a backing, kept apart, in stereo."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from resine.core.grid import TimeGrid
from resine.training.data import scenes, synthetic
from resine.training.data.example import Example
from resine.training.data.randomness import decibels, log_uniform, rms
from resine.training.lead import singing
from resine.training.lead.bands import make_band
from resine.training.lead.material import Stock
from resine.training.lead.melodies import Harmony

Kind = Literal["sung", "played", "none"]


class Song(NamedTuple):
    lead: Example  # its samples are the middle of the stereo, echoes included
    kind: Kind
    middle: np.ndarray  # of the whole mix
    side: np.ndarray
    has_tune: bool  # in the backing


def make_song(rng: np.random.Generator, stock: Stock, grid: TimeGrid) -> Song:
    band = make_band(rng, stock, grid)
    kind, dry = _lead(rng, stock, band.harmony, grid)
    if rng.random() < (0.3 if band.is_whole else 0.12) or (kind == "played" and band.has_tune):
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

    echoes = lead.samples - dry.samples * (lead.samples @ dry.samples) / (
        dry.samples @ dry.samples + 1e-9
    )
    pan = rng.choice([0, 0, 0, rng.uniform(-0.3, 0.3), rng.uniform(-1, 1)])
    side = (
        band.side * decibels(rng, -6, 8) + pan * lead.samples + rng.random() * np.roll(echoes, 150)
    )
    hiss = decibels(rng, -65, -22) * rng.standard_normal(grid.sample_count, np.float32)
    middle = band.middle + lead.samples + hiss
    return Song(
        lead,
        kind,
        middle.astype(np.float32),
        (side * (rng.random() < 0.5)).astype("f4"),
        band.has_tune,
    )


def _lead(
    rng: np.random.Generator, stock: Stock, harmony: Harmony, grid: TimeGrid
) -> tuple[Kind, Example]:
    shares = np.array(
        [0.64 * bool(stock.speech), 0.2 * bool(stock.singing), 0.2 * bool(stock.soloists)]
    )
    chosen = rng.choice(3, p=shares / shares.sum())
    if chosen == 2 and rng.random() < 0.45:
        line = synthetic.solo(rng, grid, played=True)
        if singing.RANGE_HZ[0] < line.f0_hz.min() and line.f0_hz.max() < singing.RANGE_HZ[1]:
            return "played", line
    takes = (stock.speech, stock.singing, stock.soloists)[chosen]
    take = takes[rng.integers(len(takes))]
    if rng.random() < (0.08, 0.25, 0.7)[chosen]:
        example = singing.as_recorded(rng, take, grid)
    else:
        example = (singing.player if chosen == 2 else singing.singer)(rng, take, harmony, grid)
    return "played" if chosen == 2 else "sung", example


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
