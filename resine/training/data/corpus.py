"""Examples drawn from recorded material: sampled notes, speech, recordings, backgrounds."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ
from resine.core.grid import FRAME_RATE_HZ, TimeGrid
from resine.training.data.example import Clip, Example
from resine.training.data.randomness import decibels, log_uniform, rms, wander
from resine.training.data.scenes import real_room

_DEEPEST_SPEAKER_HZ = 84.0
_KEYBOARDS = 3  # The first instruments of a soundfont are its pianos.
_STOCK_CLIPS = 100
_STOCK_GRID = TimeGrid(16000, 6 * 16000)


@dataclass(frozen=True)
class Corpus:
    """Any of the lists may be empty; synthetic audio then takes its place."""

    notes: list[Clip] = field(default_factory=list)  # each instrument's from low to high
    speech: list[Clip] = field(default_factory=list)  # each, then a copy with exact labels
    textures: list[Clip] = field(default_factory=list)  # unlabelled
    recordings: list[Clip] = field(default_factory=list)  # one voice at a time, unlabelled
    rooms: list[Clip] = field(default_factory=list)  # impulse responses
    backgrounds: list[Clip] = field(default_factory=list)

    @cached_property
    def _instruments(self) -> list[list[Clip]]:
        by_source = defaultdict(list)
        for clip in self.notes:
            by_source[clip.source].append(clip)
        return list(by_source.values())

    def phrase(
        self, rng: np.random.Generator, grid: TimeGrid, instrument: int | None = None
    ) -> Example:
        """Neighbouring notes of one instrument. Where they overlap, the louder is the label."""
        count = len(self._instruments)
        notes = self._instruments[rng.integers(count) if instrument is None else instrument % count]
        centre, typical_s = rng.integers(len(notes)), log_uniform(rng, 0.2, 2)
        samples = np.zeros(grid.sample_count, np.float32)
        f0_hz = np.full(grid.frame_count, float(notes[centre].example.f0_hz[0]))
        level, rival = np.zeros(grid.frame_count), np.zeros(grid.frame_count)
        times_s, start_s = grid.times_s(), rng.uniform(-0.3, 0.2)
        while start_s < grid.duration_s:
            clip = notes[int(np.clip(centre + round(rng.normal(0, 1.5)), 0, len(notes) - 1))]
            own_hz = float(np.median(clip.example.f0_hz))
            wanted_hz = np.clip(own_hz * 2 ** rng.normal(0, 0.12), MIN_F0_HZ, MAX_F0_HZ)
            speed = float(wanted_hz / own_hz)
            held_s = min(typical_s * log_uniform(rng, 0.6, 1.6), (clip.duration_s - 0.25) / speed)
            note = clip.excerpt(grid, -start_s * speed, speed)
            late_s = np.maximum(times_s - start_s - held_s, 0)
            gain = decibels(rng, -8, 0) * np.exp(-late_s / log_uniform(rng, 0.008, 0.06))
            samples += note.samples * np.interp(grid.positions(), times_s * FRAME_RATE_HZ, gain)
            note_level = note.level * gain
            f0_hz = np.where(note_level > level, note.f0_hz, f0_hz)
            rival = np.maximum(rival, np.minimum(level, note_level))
            level = np.maximum(level, note_level)
            start_s += held_s + (log_uniform(rng, 0.02, 0.4) if rng.random() < 0.4 else 0)
        return Example(samples, f0_hz, level, (rival <= 0.7 * level).astype(np.float64))

    def ensemble(self, rng: np.random.Generator, grid: TimeGrid) -> Example:
        phrases = [self.phrase(rng, grid).samples for _ in range(rng.integers(2, 6))]
        return Example.unlabelled(np.sum(phrases, axis=0), grid)

    def utterance(self, rng: np.random.Generator, grid: TimeGrid, exact: bool = False) -> Example:
        """Speech, sped up or slowed down so that a few speakers stand for many."""
        clips = self.speech[1::2] if exact else self.speech
        clip = clips[rng.integers(len(clips))]
        slowest = np.clip(_DEEPEST_SPEAKER_HZ / np.median(clip.example.f0_hz), 0.72, 1)
        speed = slowest * (1.45 / slowest) ** rng.beta(1, 1.6)
        excerpt = _random_excerpt(rng, clip, grid, speed)
        # Read prompts are evenly loud; people trail off.
        gain = np.exp(rng.uniform(0, 0.9) * wander(rng, grid.frame_count, 2)[:, 0])
        return replace(excerpt.scaled(gain, grid), spoken=True)

    def texture(self, rng: np.random.Generator, grid: TimeGrid) -> Example:
        clip = self.textures[rng.integers(len(self.textures))]
        excerpt = _random_excerpt(rng, clip, grid, log_uniform(rng, 0.7, 1.4))
        return replace(excerpt, trust=np.zeros(grid.frame_count))

    def recording(self, rng: np.random.Generator, grid: TimeGrid) -> Example:
        clip = self.recordings[rng.integers(len(self.recordings))]
        excerpt = _random_excerpt(rng, clip, grid, log_uniform(rng, 0.8, 1.4))
        return Example.recorded(excerpt.samples, grid)

    def surroundings(self, rng: np.random.Generator, grid: TimeGrid) -> np.ndarray | None:
        """What else a microphone hears: everyday sounds, people talking, or music."""
        kinds = [(0.35, self.backgrounds), (0.4, self._crowds), (0.25, self._music)]
        weights = np.array([weight * bool(clips) for weight, clips in kinds])
        if not weights.any():
            return None
        clips = kinds[rng.choice(len(kinds), p=weights / weights.sum())][1]
        clip = clips[rng.integers(len(clips))]
        return _random_excerpt(rng, clip, grid, log_uniform(rng, 0.8, 1.25)).samples

    @cached_property
    def _crowds(self) -> list[Clip]:
        def talkers(rng: np.random.Generator) -> list[Example]:
            return [self.utterance(rng, _STOCK_GRID) for _ in range(rng.integers(3, 10))]

        return self._stock(talkers) if self.speech else []

    @cached_property
    def _music(self) -> list[Clip]:
        def players(rng: np.random.Generator) -> list[Example]:
            keyboard = int(rng.integers(_KEYBOARDS)) if rng.random() < 0.5 else None
            return [self.phrase(rng, _STOCK_GRID, keyboard) for _ in range(rng.integers(3, 7))]

        return self._stock(players) if self.notes else []

    def _stock(self, parts: Callable[[np.random.Generator], list[Example]]) -> list[Clip]:
        """Mixtures are costly, so each is made once and heard many times."""
        clips = []
        for seed in range(min(_STOCK_CLIPS, len(self.speech) + len(self.notes))):
            rng = np.random.default_rng([seed, 3])
            mix = np.sum([part.samples / rms(part.samples) for part in parts(rng)], axis=0)
            heard = Example.unlabelled(mix, _STOCK_GRID)
            if rng.random() < 0.5:
                heard = real_room(rng, heard, _STOCK_GRID, self.rooms)
            clips.append(Clip(heard, _STOCK_GRID.sample_rate))
        return clips


def _random_excerpt(rng: np.random.Generator, clip: Clip, grid: TimeGrid, speed: float) -> Example:
    spare_s = clip.duration_s - grid.duration_s * speed
    return clip.excerpt(grid, rng.uniform(min(spare_s, 0), max(spare_s, 0)), speed)
