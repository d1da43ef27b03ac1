"""Random music as MIDI: pop backings, small ensembles, and solos."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, SupportsInt

import mido
import numpy as np

from resine.training.data.randomness import log_uniform, wander

_BEATS, _TICKS_PER_BEAT, _DRUM_CHANNEL = 16, 480, 9
_MAJOR = np.array([0, 2, 4, 5, 7, 9, 11])
# General MIDI programs, from 0; the common ones stand more than once.
_STRUCK = (0, 0, 0, 1, 2, 4, 4, 5, 7, 24, 24, 25, 25, 25, 26, 27, 27, 28, 29, 30, 46, 45, 107)
_HELD = (48, 48, 48, 49, 49, 50, 50, 51, 16, 17, 18, 19, 21, 52, 53, 61, 62, 88, 89, 90, 91, 95)
_BASSES = (32, 33, 33, 33, 34, 35, 36, 38, 39, 42)
_TUNEFUL = (
    *(0, 0, 4, 8, 11, 21, 22, 24, 25, 26, 27, 29, 30, 40, 41, 42, 48, 48),
    *(56, 60, 64, 65, 66, 68, 71, 73, 73, 75, 80, 81, 82),
)
# Players of one note at a time, by the middle of their range.
_PLAYERS = {70: 50, 42: 52, 57: 53, 67: 52, 66: 58, 60: 60, 41: 62, 65: 64, 69: 65, 29: 66}
_PLAYERS |= {71: 62, 64: 71, 56: 69, 59: 69, 40: 73, 110: 71, 68: 72, 22: 72, 73: 77, 74: 77}
_BENDS_PER_BEAT, _BEND_PER_SEMITONE = 32, 4096
_TOMS = range(41, 51)
_KICK, _SNARES, _HATS, _CRASH = 36, (38, 40, 37, 39), (42, 42, 44, 46, 51, 54, 69, 70), 49


class _Hit(NamedTuple):
    beat: float
    beats: float
    key: int


def arrangement(rng: np.random.Generator) -> mido.MidiFile:
    """Four bars."""
    scale, chords = _harmony(rng)
    parts = [(rng.choice(_STRUCK), _comping(rng, chords))]
    for chance, programs, hits in (
        (0.45, _STRUCK, _comping(rng, chords)),
        (0.6, _HELD, _pad(rng, chords)),
        (0.8, _BASSES, _bass(rng, chords)),
        (0.45, _TUNEFUL, _tune(rng, scale)),
    ):
        if rng.random() < chance:
            parts.append((rng.choice(programs), hits))
    tracks = [_track(rng, channel, *part) for channel, part in enumerate(parts)]
    if rng.random() < 0.7:
        tracks.append(_track(rng, _DRUM_CHANNEL, rng.choice([0, 8, 16, 24, 25, 40]), _drums(rng)))
    return _piece(rng, tracks)


def ensemble(rng: np.random.Generator, count: int | None = None) -> mido.MidiFile:
    """Four bars for winds and strings, three or four by default, who play as people do."""
    scale, chords = _harmony(rng)
    programs, middles = np.array(list(_PLAYERS.items())).T
    tracks = []
    for channel, middle in enumerate(np.linspace(51, 72, count or rng.integers(3, 5))):
        weights = np.exp(-(((middles - middle) / (100 if count == 1 else 5)) ** 2))
        program = rng.choice(programs, p=weights / weights.sum())
        hits = list(_line(rng, scale, chords, _PLAYERS[program]))
        tracks += [_track(rng, channel, program, hits, dry=count == 1), _bends(rng, channel, hits)]
    return _piece(rng, tracks)


def _harmony(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The pitch classes of a scale, and of each beat's chord."""
    scale = (_MAJOR + rng.integers(12)) % 12
    roots = np.repeat(rng.choice([0, 0, 1, 2, 3, 3, 4, 4, 5, 5], _BEATS), rng.choice([2, 4, 4]))
    return scale, scale[(roots[:, None] + np.arange(0, rng.choice([5, 5, 7]), 2)) % 7]


def _piece(rng: np.random.Generator, tracks: list[mido.MidiTrack]) -> mido.MidiFile:
    tracks[0].insert(0, mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(rng.uniform(62, 135))))
    return mido.MidiFile(ticks_per_beat=_TICKS_PER_BEAT, tracks=tracks)


def _voicing(tones: np.ndarray, lowest: SupportsInt, count: SupportsInt) -> list[int]:
    return [key for key in range(int(lowest), 128) if key % 12 in tones][: int(count)]


def _rhythm(rng: np.random.Generator, unit: float) -> Iterator[tuple[float, float]]:
    """The start and length of each hit, in beats. Every bar is the same."""
    starts = np.arange(0, 4, unit)
    starts = starts[(rng.random(len(starts)) < rng.uniform(0.4, 1.2)) | (starts == 0)]
    for bar in range(0, _BEATS, 4):
        yield from zip(bar + starts, np.diff(starts, append=4), strict=True)


def _comping(rng: np.random.Generator, chords: np.ndarray) -> Iterator[_Hit]:
    lowest, count, ring = rng.integers(40, 64), rng.integers(3, 7), rng.uniform(0.6, 1)
    broken, strum_beats = rng.random() < 0.5, rng.choice([0, 0.01, 0.03])
    for beat, beats in _rhythm(rng, rng.choice([0.25, 0.5, 0.5] if broken else [0.5, 0.5, 1, 2])):
        keys = _voicing(chords[int(beat)], lowest, count)
        if broken:
            yield _Hit(beat, 2 - beat % 2, rng.choice(keys))
        else:
            yield from (_Hit(beat + i * strum_beats, beats * ring, k) for i, k in enumerate(keys))


def _pad(rng: np.random.Generator, chords: np.ndarray) -> Iterator[_Hit]:
    lowest, count, beats = rng.integers(48, 72), rng.integers(1, 5), rng.choice([2, 4])
    for beat in range(0, _BEATS, beats):
        yield from (_Hit(beat, beats - 0.02, k) for k in _voicing(chords[beat], lowest, count))


def _bass(rng: np.random.Generator, chords: np.ndarray) -> Iterator[_Hit]:
    lowest, ring = rng.integers(28, 41), rng.uniform(0.6, 0.98)
    for beat, beats in _rhythm(rng, rng.choice([0.5, 0.5, 1, 2])):
        tone = chords[int(beat), rng.choice([0, 0, 0, 0, 2])]
        yield _Hit(beat, beats * ring, lowest + (tone - lowest) % 12)


def _tune(rng: np.random.Generator, scale: np.ndarray) -> Iterator[_Hit]:
    keys, place = _voicing(scale, rng.integers(50, 72), 12), 5
    for beat, beats in _rhythm(rng, rng.choice([0.25, 0.5, 0.5, 1, 2])):
        place = int(np.clip(place + rng.integers(-2, 3), 0, len(keys) - 1))
        if rng.random() < 0.85:
            yield _Hit(beat, beats * 0.97, keys[place])


def _line(
    rng: np.random.Generator, scale: np.ndarray, chords: np.ndarray, middle: int
) -> Iterator[_Hit]:
    key = middle
    for beat, beats in _rhythm(rng, rng.choice([0.5, 0.5, 1, 1])):
        keys = np.array(_voicing(scale if beat % 1 else chords[int(beat)], middle - 9, 12))
        key = keys[np.abs(keys - key - rng.normal(0.3 * (middle - key), 3)).argmin()]
        if rng.random() < 0.93:
            yield _Hit(beat + rng.uniform(0, 0.07), beats * rng.uniform(0.85, 0.96), key)


def _bends(rng: np.random.Generator, channel: int, hits: list[_Hit]) -> mido.MidiTrack:
    """Each note's own tuning, scoop and vibrato, and a breath that swells and falls."""
    beats = np.arange(_BEATS * _BENDS_PER_BEAT) / _BENDS_PER_BEAT
    semitones = log_uniform(rng, 0.02, 0.08) * wander(rng, len(beats), 30)[:, 0]
    vibrato = rng.choice([0, log_uniform(rng, 0.08, 0.4)]) * np.sin(rng.uniform(18, 26) * beats)
    for start, length, _ in hits:
        age = beats[inside := (beats >= start) & (beats < start + length)] - start
        semitones[inside] += rng.normal(0, 0.08) + rng.normal(-0.1, 0.25) * np.exp(-age / 0.08)
        semitones[inside] += vibrato[inside] * np.minimum(2 * age, 1)
    breath = np.clip(105 + 9 * wander(rng, len(beats), 8)[:, 0], 0, 127).astype(int).tolist()
    track, ticks = mido.MidiTrack(), _TICKS_PER_BEAT // _BENDS_PER_BEAT
    for bend, value in zip(np.clip(semitones, -1.9, 1.9) * _BEND_PER_SEMITONE, breath, strict=True):
        track.append(mido.Message("pitchwheel", channel=channel, pitch=round(bend), time=ticks))
        track.append(mido.Message("control_change", channel=channel, control=11, value=value))
    return track


def _drums(rng: np.random.Generator) -> Iterator[_Hit]:
    snare, hat = rng.choice(_SNARES), rng.choice(_HATS)
    yield _Hit(rng.choice([0, 4, 8, 12]), 1, _CRASH)
    yield from (_Hit(beat, 0.2, _KICK) for beat, _ in _rhythm(rng, rng.choice([0.5, 1, 2])))
    yield from (_Hit(beat, 0.2, snare) for beat in range(1, _BEATS, 2))
    yield from (_Hit(beat, 0.2, hat) for beat, _ in _rhythm(rng, rng.choice([0.25, 0.5])))
    yield from (_Hit(_BEATS - i / 4, 0.2, rng.choice(_TOMS)) for i in range(1, rng.integers(6)))


def _track(
    rng: np.random.Generator, channel: int, program: int, hits: Iterable[_Hit], dry: bool = False
) -> mido.MidiTrack:
    centred = channel == _DRUM_CHANNEL or program in _BASSES
    pan = 64 if centred else rng.integers(10, 118)
    controls: dict[int, Any] = {
        7: rng.integers(70, 120),
        10: pan,
        91: rng.integers(110) * (not dry),
        1: rng.choice([0, 0, 40]),
    }
    track = mido.MidiTrack([mido.Message("program_change", channel=channel, program=int(program))])
    for control, value in controls.items():
        track.append(
            mido.Message("control_change", channel=channel, control=control, value=int(value))
        )
    events, force = list[tuple[float, int, Any]](), rng.integers(55, 105)
    for beat, beats, key in hits:
        start = beat + rng.uniform(0, 0.02)
        events += [(start, key, force + rng.integers(-15, 16)), (start + beats - 0.03, key, 0)]
    now = 0
    for beat, key, velocity in sorted(events):
        tick = round(beat * _TICKS_PER_BEAT)
        fields = {"channel": channel, "note": int(key), "velocity": int(velocity)}
        track.append(mido.Message("note_on", time=tick - now, **fields))
        now = tick
    return track
