"""A few seconds of a backing. It is much varied, or any new sound would pass for a voice."""

from typing import NamedTuple

import numpy as np
import soxr

from resine.core.grid import TimeGrid
from resine.training.chords.sampler import play_piece
from resine.training.data import scenes, synthetic
from resine.training.data.example import Example
from resine.training.data.randomness import decibels, log_uniform, rms, wander
from resine.training.lead import singing
from resine.training.lead.backings import Backing
from resine.training.lead.material import Stock
from resine.training.lead.melodies import Harmony, harmony_of


class Band(NamedTuple):
    middle: np.ndarray  # at an RMS of 1
    side: np.ndarray
    harmony: Harmony
    is_whole: bool  # as a quartet or a piano is, which is often heard without a lead
    has_tune: bool  # one that could be called a soloist's


def make_band(rng: np.random.Generator, stock: Stock, grid: TimeGrid) -> Band:
    tuning = rng.normal(0, 0.08)
    kinds = [stock.played, stock.recorded, stock.ensembles]
    shares = np.array([0.42, 0.28, 0.1, 0.2]) * [*map(bool, kinds), True]
    kind = rng.choice(4, p=shares / shares.sum())
    if kind == 3:
        middle, _ = play_piece(rng, stock.instruments, stock.rooms, grid)
        middle, side, tuning = middle / rms(middle), np.roll(middle, 200) * (0.4 / rms(middle)), 0.0
    else:
        middle, side = _passage(rng, kinds[kind], tuning, grid)
    harmony = harmony_of(middle, tuning)
    if kind == 2 and rng.random() < 0.35:
        kept = rng.choice([0, 0.5, 1])
        middle, side = _equals(rng, stock, harmony, grid) + kept * middle, kept * side
    elif rng.random() < 0.2 and (other := kinds[rng.integers(2)]):
        middle, side = (middle, side) + decibels(rng, -14, 0) * _passage(rng, other, tuning, grid)
    if has_tune := rng.random() < 0.25:
        tune = _tune(rng, stock, harmony, grid)
        tune = tune * decibels(rng, -12, 8) / rms(tune)
        middle, side = middle + tune, side + rng.uniform(-0.7, 0.7) * tune
    seed = rng.integers(2**32)  # Both channels are recorded alike.
    scale = np.float32(1 / rms(middle))
    middle, side = (
        _recorded(np.random.default_rng(seed), x * scale, stock, grid) for x in (middle, side)
    )
    return Band(middle / rms(middle), side / rms(middle), harmony, kind >= 2, has_tune)


def _passage(
    rng: np.random.Generator, backings: list[Backing], tuning_semitones: float, grid: TimeGrid
) -> np.ndarray:
    """[2, samples]: the middle and the side, in another key. A short sound is repeated."""
    lengths = np.array([len(middle.example.samples) for middle, _ in backings])
    chosen = rng.choice(len(backings), p=lengths / lengths.sum())
    speed = 2 ** ((rng.integers(-6, 6) + tuning_semitones) / 12)
    count = int(grid.sample_count * speed) + 64
    places = rng.integers(max(lengths[chosen] - count, 1)) + np.arange(count)
    passage = [clip.example.samples.take(places, mode="wrap") for clip in backings[chosen]]
    played = soxr.resample(np.stack(passage, 1, dtype="f4"), speed, 1, "LQ")[: grid.sample_count].T
    return np.ascontiguousarray(played) / np.float32(max(rms(played[0]), 1e-3))


def _equals(rng: np.random.Generator, stock: Stock, harmony: Harmony, grid: TimeGrid) -> np.ndarray:
    """Players of equal weight, of whom none is the lead."""
    centres = rng.normal(51, 3) + np.cumsum([0, *rng.uniform(4, 9, rng.integers(2, 4))])
    takes = rng.integers(len(stock.soloists), size=len(centres))
    lines = [
        singing.player(rng, stock.soloists[take], harmony, grid, centre).samples
        for take, centre in zip(takes, centres, strict=True)
    ]
    samples = np.sum([line / rms(line) * decibels(rng, -3, 0) for line in lines], axis=0)
    return samples / rms(samples)


def _tune(rng: np.random.Generator, stock: Stock, harmony: Harmony, grid: TimeGrid) -> np.ndarray:
    """An instrument's line, which must not be taken for a singer's."""
    if not stock.soloists or rng.random() < 0.5:
        return synthetic.solo(rng, grid, played=True).samples
    take = stock.soloists[rng.integers(len(stock.soloists))]
    if rng.random() < 0.5:
        return singing.as_recorded(rng, take, grid).samples
    return singing.player(rng, take, harmony, grid).samples


def _recorded(
    rng: np.random.Generator, samples: np.ndarray, stock: Stock, grid: TimeGrid
) -> np.ndarray:
    if rng.random() < 0.2:  # a chorus, or a tape that wavers
        delays = log_uniform(rng, 3, 25) * wander(rng, grid.frame_count, rng.uniform(1, 6))[:, 0]
        places = np.arange(grid.sample_count)
        late = places - 200 - np.interp(places, grid.centres(), delays)
        samples = rng.random() * samples + np.interp(late, places, samples)
    if rng.random() < 0.15:
        drive = log_uniform(rng, 0.3, 2)
        samples = np.tanh(drive * samples) / drive
    example = Example.unlabelled(samples.astype(np.float32), grid)
    if (place := rng.random()) < 0.15:
        example = scenes.real_room(rng, example, grid, stock.rooms)
    elif place < 0.3:
        example = scenes.studio(rng, example, grid)
    for _ in range(rng.choice([0, 1, 1, 2])):
        example = scenes.equalise(rng, example, grid)
    return example.samples
