"""A MIDI file as parts to play: one for each channel of each track."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from resine.core.errors import OptionError
from resine.core.notes import Note
from resine.core.song import Controller, Part, Song, check_song_size, gain_db, velocity_db
from resine.files.midi_import import DRUMS, Bender, open_midi
from resine.files.text import decoded

_MOST_PARTS = 256
_SHORTEST_S = 0.03
_USUAL_VOLUME = 100
_MODULATION, _BREATH, _VOLUME, _PAN, _EXPRESSION, _PEDAL = 1, 2, 7, 10, 11, 64
_RESET, _ALL_OFF = 121, (120, 123)


class Event(NamedTuple):
    time_s: float
    message: Any


def parse_midi_song(content: bytes) -> Song:
    file = open_midi(content)
    if file.type == 2:
        raise OptionError("the MIDI file is of type 2, separate patterns; save it as type 0 or 1")
    seconds = _clock(file)
    by_channel: dict[int, dict[int, list[Event]]] = defaultdict(lambda: defaultdict(list))
    ends_s = []
    for index, track in enumerate(file.tracks):
        times_s = seconds(np.cumsum([0, *(message.time for message in track)], dtype=float))
        ends_s.append(float(times_s[-1]))
        for time_s, message in zip(times_s[1:].tolist(), track, strict=True):
            if not message.is_meta and hasattr(message, "channel"):
                by_channel[message.channel][index].append(Event(time_s, message))
    drums = any(map(_has_notes, by_channel.pop(DRUMS, {}).values()))
    playing = sorted(
        (index, channel)
        for channel, tracks in by_channel.items()
        for index, events in tracks.items()
        if _has_notes(events)
    )
    if not playing:
        raise OptionError("the MIDI file holds no notes" + ", apart from drums" * drums)
    if len(playing) > _MOST_PARTS:
        raise OptionError(
            f"its {len(playing)} tracks and channels are over the limit of {_MOST_PARTS}"
        )
    struck = [x for own in by_channel.values() for each in own.values() for x in _strikes(each)]
    check_song_size(len(struck), max(struck))
    # Type 0 has one track, so there each channel counts as one.
    tracks = [channel if len(file.tracks) == 1 else index for index, channel in playing]
    parts = []
    for (index, channel), track in zip(playing, tracks, strict=True):
        # Some sequencers keep a channel's controllers in a track of their own.
        lent = [each for each in by_channel[channel].values() if not _has_notes(each)]
        events = [event for each in (*lent, by_channel[channel][index]) for event in each]
        events.sort(key=lambda event: event.time_s)
        number, name = sorted(set(tracks)).index(track) + 1, _name(file.tracks[index])
        parts.append(_part(events, ends_s[index], number, name))
    return Song(parts, ["the drums, on channel 10, are left out"] * drums)


def _strikes(events: Sequence[Event]) -> Iterator[float]:
    return (time_s for time_s, each in events if each.type == "note_on" and each.velocity)


def _has_notes(events: Sequence[Event]) -> bool:
    return next(_strikes(events), None) is not None


def _name(track: Any) -> str:
    """mido reads every text as Latin-1."""
    return "".join(filter(str.isprintable, decoded(track.name.encode("latin-1")))).strip()[:60]


def _clock(file: Any) -> Callable[[np.ndarray], np.ndarray]:
    """From ticks to seconds. A tempo in any track holds for all."""
    if (division := file.ticks_per_beat) < 0 and division & 0xFF:  # frames a second, and ticks
        return lambda ticks: ticks / (-(division >> 8) * (division & 0xFF))
    if division <= 0:
        raise OptionError("the MIDI file is damaged: its beats have no ticks")
    tempos = {0: 500_000} | {
        tick: message.tempo
        for track in file.tracks
        for tick, message in zip(accumulate(each.time for each in track), track, strict=True)
        if message.type == "set_tempo"
    }
    starts, microseconds = np.array(sorted(tempos.items()), float).T
    steps_s = microseconds / 1e6 / division
    starts_s = np.append(0, np.cumsum(np.diff(starts) * steps_s[:-1]))

    def seconds(ticks: np.ndarray) -> np.ndarray:
        at = np.searchsorted(starts, ticks, "right") - 1
        return np.asarray(starts_s[at] + (ticks - starts[at]) * steps_s[at])

    return seconds


def _part(events: list[Event], end_s: float, track: int, name: str) -> Part:
    played = sorted(_notes(events, end_s))
    check_song_size(len(played), max(each[1] for each in played))
    notes, next_start_s = [], dict[int, float]()
    for start_s, stop_s, key, velocity in reversed(played):
        stop_s = min(max(stop_s, start_s + _SHORTEST_S), next_start_s.get(key, np.inf))
        if stop_s > start_s:  # A key that is struck again stops sounding first.
            notes.append(Note(start_s, stop_s, key, velocity_db(velocity)))
        next_start_s[key] = start_s
    programs = [(t, each.program) for t, each in events if each.type == "program_change"]
    program = next((number for t, number in reversed(programs) if t <= played[0][0]), None)
    changes: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for controller, time_s, value in _controls(events):
        changes[controller].append((time_s, value))
    controllers: dict[str, Any] = {key: Controller(each) for key, each in changes.items()}
    return Part(notes[::-1], track, name, program, **controllers)


def _notes(events: list[Event], end_s: float) -> Iterator[tuple[float, float, int, int]]:
    """Each note's start, end, key and velocity. One that is never let go ends with its track."""
    held: dict[int, deque[tuple[float, int, int]]] = defaultdict(deque)
    let_go: list[tuple[float, int, int]] = []
    pedal = False
    for time_s, message in events:
        control = getattr(message, "control", None)
        if message.type == "note_on" and message.velocity:
            held[message.note].append((time_s, message.note, message.velocity))
        elif message.type in ("note_on", "note_off") and held[message.note]:
            let_go.append(held[message.note].popleft())
        elif control in _ALL_OFF:
            let_go += [note for key in list(held) for note in held.pop(key)]
        elif control in (_PEDAL, _RESET):
            pedal = control == _PEDAL and message.value >= 64
        if not pedal:
            yield from ((start_s, time_s, *rest) for start_s, *rest in let_go)  # type: ignore[misc]
            let_go.clear()
    for start_s, key, velocity in (*let_go, *(note for each in held.values() for note in each)):
        yield start_s, end_s if end_s > start_s else start_s + 1, key, velocity


def _controls(events: list[Event]) -> Iterator[tuple[str, float, float]]:
    """A field of `Part`, a time, and its value from then on."""
    bender = Bender()
    for time_s, message in events:
        if (semitones := bender.hear(message)) is not None:
            yield "bend", time_s, semitones
        control = getattr(message, "control", None)
        if control == _MODULATION:
            yield "modulation", time_s, message.value / 127
        elif control in (_BREATH, _EXPRESSION):
            yield "dynamics_db", time_s, gain_db(message.value)
        elif control == _VOLUME:
            yield "volume_db", time_s, gain_db(message.value, _USUAL_VOLUME)
        elif control == _PAN:
            yield "pan", time_s, max((message.value - 64) / 63, -1)
        elif control == _RESET:
            yield from ((name, time_s, 0.0) for name in ("bend", "modulation", "dynamics_db"))
