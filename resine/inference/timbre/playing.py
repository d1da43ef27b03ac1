"""Playing a song on timbres, a few seconds at a time."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from resine.core.analysis import Harmonics, Noise
from resine.core.audio import Audio, joined
from resine.core.bands import noise_band_hz
from resine.core.chunks import section_grid
from resine.core.errors import OptionError
from resine.core.expression import dies_away
from resine.core.grid import FRAME_RATE_HZ, TimeGrid, grid_between
from resine.core.notes import Note, checked_notes
from resine.core.semitones import semitones_to_hz
from resine.core.song import Song, song_of_notes
from resine.dsp.harmonics.carrier import frame_cycles
from resine.dsp.performance.curves import Curves, Performance
from resine.dsp.render.noise import render_noise
from resine.dsp.render.room import Reverberator
from resine.dsp.render.voices import render_voice
from resine.files.song_file import load_song
from resine.inference.timbre.casting import DEFAULT_RATE_HZ, Playing, cast, range_warning
from resine.inference.timbre.instrument import Timbre
from resine.inference.timbre.loading import TimbreSource, load_timbre

BLOCK_FRAMES = 10 * FRAME_RATE_HZ
_MARGIN_FRAMES = 10  # longer than a filtered grain of noise reaches
_PITCHES_HZ = (8.0, 20_000.0)
# Harmonics that all start together make a buzzing pulse, with high peaks.
_OFFSETS_CYCLES = np.random.default_rng(0).random(1024, np.float32)


def play(
    notes: str | os.PathLike[str] | Iterable[Note],
    timbre: TimbreSource | None = None,
    *,
    tracks: Mapping[int | str, TimbreSource] | None = None,
    expression: float = 1.0,
    seed: int = 0,
    transpose: float = 0.0,
    reverb: bool = True,
    sample_rate: int = DEFAULT_RATE_HZ,
) -> Audio:
    """Play notes on an instrument, in the manner of the player that it was learned from.

    The result is mono, unless a MIDI file pans a track. A note out of range gives a warning.

    Args:
        notes: A MIDI file, a table of notes, or a list of `Note`.
        timbre: A timbre, its name, its folder, or a sound file of one note. By default each
            track's General MIDI program chooses a shipped one.
        tracks: Timbres for single tracks, by name, or by number among those with notes, from 1.
        expression: From 0, which plays straight, to 2. The player's own is 1.
        seed: Another seed gives another take.
        transpose: From -48 to 48 semitones.
        reverb: Include the room that the instrument was recorded in.
        sample_rate: From 8000 to 192000 hertz.

    Example:
        >>> played = resine.play([resine.Note(0, 1, 57), resine.Note(1, 2, 60)], "cello")
        >>> [round(note.pitch) for note in resine.find_notes(played)]
        [57, 60]
    """
    options = Playing(
        expression=expression,
        seed=seed,
        transpose=transpose,
        reverb=reverb,
        sample_rate=sample_rate,
    )
    if not isinstance(tracks, Mapping | None):
        raise OptionError('the tracks must be a dictionary, such as {2: "cello"}')
    is_file = isinstance(notes, str | os.PathLike)
    song = load_song(Path(notes)) if is_file else song_of_notes(checked_notes(notes))  # type: ignore[arg-type]
    load: Callable[..., Timbre] = cache(load_timbre)
    own = {str(key): load(each) for key, each in (tracks or {}).items()}
    timbres = list(map(load, cast(song, None if timbre is None else load(timbre), own)))
    for warning in song_warnings(song, timbres, options):
        warnings.warn(warning, stacklevel=2)
    return joined(play_blocks(song, timbres, options))


def song_warnings(song: Song, timbres: Sequence[Timbre], options: Playing) -> list[str]:
    found = list(song.warnings)
    for part, timbre in zip(song.parts, timbres, strict=True):
        found += range_warning(part, options.transpose, timbre.name, timbre.config.f0_hz)
    return found


def play_blocks(
    song: Song,
    timbres: Sequence[Timbre],
    options: Playing,
    progress: Callable[[float], None] = lambda share: None,
    block_frames: int = BLOCK_FRAMES,
) -> Iterator[Audio]:
    """Consecutive blocks of the mix, given a timbre for each part."""
    channel_count = 2 if any(part.pan.is_used for part in song.parts) else 1
    sections: dict[Timbre, _Section] = {}
    for index, (part, timbre) in enumerate(zip(song.parts, timbres, strict=True)):
        if timbre not in sections:
            sections[timbre] = _Section(timbre, options, channel_count, len(sections))
        expression, seed = timbre.config.expression or {}, [options.seed, index]
        sections[timbre].performances.append(
            Performance(part, expression, options.expression, seed)
        )
    stop_frame = max(section.stop_frame for section in sections.values())
    rate = options.sample_rate
    for start in range(0, stop_frame, block_frames):
        progress(start / stop_frame)
        stop = min(start + block_frames, stop_frame)
        blocks = [each.sound(grid_between(start, stop, rate), stop) for each in sections.values()]
        yield Audio(np.sum(blocks, axis=0), rate)


def voiced_by(
    timbre: Timbre, curves: Curves, sample_rate: int, reverb: bool
) -> tuple[Harmonics, np.ndarray]:
    """The harmonics, without phases, and the noise's [frames, bands] magnitudes."""
    config = timbre.config
    f0_hz = np.clip(semitones_to_hz(curves.semitones), *_PITCHES_HZ).astype(np.float32)
    # A pluck starts from its loudest moment, where a held note stays near its usual level.
    _, usual_db, high_db = config.loudness_db
    loudness_db = (high_db if dies_away(config.expression or {}) else usual_db) + curves.tone_db
    amplitudes, magnitudes = timbre.spectra(f0_hz, loudness_db, np.ones_like(f0_hz), sample_rate)
    direct_gain = config.direct_gain if reverb else 1
    gains = (10 ** (curves.level_db / 20) * direct_gain).astype(np.float32)[:, None]
    return Harmonics.from_amplitudes(f0_hz, (gains * amplitudes)[None]), gains * magnitudes


def with_phases(voice: Harmonics, cycles: np.ndarray) -> Harmonics:
    """`cycles` are the fundamental's, at each frame."""
    count = voice.distribution.shape[-1]
    turns = (
        np.outer(cycles % 1, np.arange(1, count + 1)).astype(np.float32) + _OFFSETS_CYCLES[:count]
    )
    return replace(voice, phases_rad=np.float32(2 * np.pi) * (turns - np.floor(turns))[None])


class _Section:
    """The parts that one timbre plays. They share its noise and its room."""

    def __init__(self, timbre: Timbre, options: Playing, channel_count: int, number: int) -> None:
        self.performances: list[Performance] = []
        self._timbre, self._options, self._channel_count = timbre, options, channel_count
        self._noise_seed = options.seed + number * 2**31
        self._room = timbre.room if options.reverb else None
        self._reverb = self._room and Reverberator(self._room, options.sample_rate)
        self._reached: dict[tuple[int, int], float] = {}  # by phrase, the cycles at the last seam

    @property
    def stop_frame(self) -> int:
        tail = round(self._room.duration_s * FRAME_RATE_HZ) if self._room else _MARGIN_FRAMES
        return tail + max(int(each.stop_frames.max()) for each in self.performances)

    def sound(self, grid: TimeGrid, stop_frame: int) -> np.ndarray:
        """[channels, samples] of the next block."""
        rate, first = grid.sample_rate, max(grid.start_frame - _MARGIN_FRAMES, 0)
        last = stop_frame + _MARGIN_FRAMES
        wide = grid_between(first, last, rate)
        samples = np.zeros((self._channel_count, grid.sample_count), np.float32)
        shape = self._channel_count, wide.frame_count, len(noise_band_hz(rate))
        noise_powers = np.zeros(shape, np.float32)
        for index, each in enumerate(self.performances):
            for phrase in np.flatnonzero((each.start_frames < last) & (each.stop_frames > first)):
                self._add_phrase(index, int(phrase), grid, stop_frame, wide, samples, noise_powers)
        if noise_powers.any():
            noise = render_noise(Noise(np.sqrt(noise_powers)), wide, self._noise_seed)
            samples += noise[:, grid.start_sample - wide.start_sample :][:, : grid.sample_count]
        return self._reverb(samples) if self._reverb else samples

    def _add_phrase(
        self,
        index: int,
        phrase: int,
        grid: TimeGrid,
        stop_frame: int,
        wide: TimeGrid,
        samples: np.ndarray,
        noise_powers: np.ndarray,
    ) -> None:
        performance, rate = self.performances[index], grid.sample_rate
        start, stop = int(performance.start_frames[phrase]), int(performance.stop_frames[phrase])
        reach = self._timbre.config.reach_frames + 1
        first = max(start - _MARGIN_FRAMES, wide.start_frame - reach)
        last = min(stop + _MARGIN_FRAMES, wide.start_frame + wide.frame_count + reach)
        curves = performance.curves(phrase, first, last + 1)
        curves = curves._replace(semitones=curves.semitones + self._options.transpose)
        voice, magnitudes = voiced_by(self._timbre, curves, rate, self._options.reverb)
        pans = _pan_gains(curves.pan, self._channel_count)

        low, high = max(start, wide.start_frame), min(stop, wide.start_frame + wide.frame_count)
        rows = slice(low - first, high - first)
        powers = np.square(pans[:, rows, None] * magnitudes[rows])
        noise_powers[:, low - wide.start_frame : high - wide.start_frame] += powers

        low, high = max(start, grid.start_frame), min(stop, stop_frame)
        if (own := section_grid(grid, low, high)).sample_count <= 0:
            return
        rows = slice(low - first, low - first + own.frame_count)
        voice = Harmonics(voice.f0_hz[rows], voice.amplitude[:, rows], voice.distribution[:, rows])
        cycles = frame_cycles(voice.f0_hz, own)
        cycles += self._reached.pop((index, phrase), 0.0) - cycles[0]
        if high < stop:
            self._reached[index, phrase] = cycles[high - low] % 1
        tonal = render_voice(with_phases(voice, cycles), own)
        if self._channel_count > 1:
            frames = np.arange(own.frame_count)
            tonal = tonal * [np.interp(own.positions(), frames, row[rows]) for row in pans]
        samples[:, own.start_sample - grid.start_sample :][:, : own.sample_count] += tonal


def _pan_gains(pan: np.ndarray, channel_count: int) -> np.ndarray:
    """[channels, frames], at equal power, and 1 in the middle."""
    if channel_count == 1:
        return np.ones((1, len(pan)), np.float32)
    angles = np.pi / 4 * (pan + 1)
    return (np.sqrt(2) * np.stack([np.cos(angles), np.sin(angles)])).astype(np.float32)
