"""The notes of a MIDI file."""

import io
from collections import defaultdict

import numpy as np

from resine.core.errors import OptionError
from resine.core.semitones import semitones_to_hz

MOST_MIDI_BYTES = 2**22

_DRUMS = 9
_LEAP_S = 0.015


def is_midi(content: bytes) -> bool:
    return content.startswith(b"MThd")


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
    import mido

    if len(content) > MOST_MIDI_BYTES:
        raise OptionError(f"too large for a MIDI file (over {MOST_MIDI_BYTES:,} bytes)")
    try:
        messages = list(mido.MidiFile(file=io.BytesIO(content), clip=True))
    except Exception as error:  # mido's errors share no narrower base class.
        raise OptionError("the MIDI file is damaged or truncated") from error
    sounding: set[tuple[int, int]] = set()
    bends: dict[int, float] = defaultdict(float)
    controls: dict[tuple[int, int], int] = {}
    ranges: dict[int, int] = {}
    moments, now_s = {}, 0.0
    for message in messages:
        now_s += message.time
        if (channel := getattr(message, "channel", _DRUMS)) == _DRUMS:
            continue
        if message.type == "note_on" and message.velocity:
            sounding.add((message.note, channel))
        elif message.type in ("note_on", "note_off"):
            sounding.discard((message.note, channel))
        elif message.type == "pitchwheel":
            bends[channel] = message.pitch / 8192 * ranges.get(channel, 2)
        elif message.type == "control_change":
            controls[channel, message.control] = message.value
            parameter = controls.get((channel, 101)), controls.get((channel, 100))
            if message.control == 6 and parameter == (0, 0):  # the range of the bends
                ranges[channel] = message.value
        top = max(sounding, default=None)
        moments[now_s] = None if top is None else top[0] + bends[top[1]]
    return list(moments.items())
