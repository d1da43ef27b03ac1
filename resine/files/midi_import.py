"""The notes of a MIDI file."""

import io
from collections import defaultdict
from typing import Any

import numpy as np

from resine.core.errors import OptionError
from resine.core.semitones import semitones_to_hz

MOST_MIDI_BYTES = 2**22
DRUMS = 9  # the tenth channel

_LEAP_S = 0.015
_DAMAGED = "the MIDI file is damaged or truncated"


def is_midi(content: bytes) -> bool:
    return content.startswith(b"MThd") or content[8:16] == b"RMIDdata"


def open_midi(content: bytes) -> Any:
    """A `mido.MidiFile`."""
    import mido

    if len(content) > MOST_MIDI_BYTES:
        raise OptionError(f"too large for a MIDI file (over {MOST_MIDI_BYTES:,} bytes)")
    if not is_midi(content):
        raise OptionError("not a MIDI file")
    try:
        return mido.MidiFile(file=io.BytesIO(content[content.find(b"MThd") :]), clip=True)
    except Exception as error:  # mido's errors share no narrower base class.
        raise OptionError(_DAMAGED) from error


class Bender:
    """Follows one channel's messages, for the range that they give to its bends."""

    def __init__(self) -> None:
        self._parameter, self._semitones, self._cents = {101: 127, 100: 127}, 2, 0

    def hear(self, message: Any) -> float | None:
        """The bend in semitones, if the message is one."""
        if message.type == "pitchwheel":
            return float(message.pitch / 8192 * (self._semitones + self._cents / 100))
        if message.type == "control_change":
            is_range = not any(self._parameter.values())
            if message.control in self._parameter:
                self._parameter[message.control] = message.value
            elif message.control in (98, 99):  # The data that follow are for a maker's own use.
                self._parameter = {101: 127, 100: 127}
            elif is_range and message.control == 6:
                self._semitones = message.value
            elif is_range and message.control == 38:
                self._cents = message.value
        return None


def parse_midi_melody(content: bytes) -> np.ndarray:
    """Rows of time, frequency and confidence along the highest note, with its channel's bend."""
    points: list[tuple[float, float]] = []
    held = None
    for time_s, pitch in _highest_pitches(content):
        if held is not None and pitch != held:
            points.append((max(time_s - _LEAP_S, points[-1][0]), held))
        if pitch is not None and pitch != held:
            points.append((time_s, pitch))
        held = pitch
    if not points:
        raise OptionError("the MIDI file holds no notes, apart from any drums")
    times_s, pitches = np.array(points).T
    return np.column_stack([times_s, semitones_to_hz(pitches), np.ones(len(points))])


def _highest_pitches(content: bytes) -> list[tuple[float, float | None]]:
    """What sounds after each moment at which something happens."""
    file = open_midi(content)
    try:
        messages = list(file)
    except (TypeError, ZeroDivisionError) as error:
        raise OptionError(_DAMAGED) from error
    sounding: set[tuple[int, int]] = set()
    bends: dict[int, float] = defaultdict(float)
    benders: dict[int, Bender] = defaultdict(Bender)
    moments, now_s = {}, 0.0
    for message in messages:
        now_s += message.time
        if (channel := getattr(message, "channel", DRUMS)) == DRUMS:
            continue
        if message.type == "note_on" and message.velocity:
            sounding.add((message.note, channel))
        elif message.type in ("note_on", "note_off"):
            sounding.discard((message.note, channel))
        elif (semitones := benders[channel].hear(message)) is not None:
            bends[channel] = semitones
        top = max(sounding, default=None)
        moments[now_s] = None if top is None else top[0] + bends[top[1]]
    return list(moments.items())
