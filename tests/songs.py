"""MIDI files to play, written by mido."""

import mido

TICKS_PER_S = 960  # at the default tempo


def note(start_s, end_s, key, velocity=80, channel=0):
    on = mido.Message("note_on", note=key, velocity=velocity, channel=channel)
    return [(start_s, on), (end_s, on.copy(velocity=0))]


def control(time_s, number, value, channel=0):
    return [(time_s, mido.Message("control_change", control=number, value=value, channel=channel))]


def event(time_s, kind, **fields):
    is_meta = kind in ("set_tempo", "track_name", "end_of_track")
    return [(time_s, (mido.MetaMessage if is_meta else mido.Message)(kind, **fields))]


def line(keys, length_s=0.4, **details):
    return [
        x for i, k in enumerate(keys) for x in note(i * length_s, (i + 1) * length_s, k, **details)
    ]


def write_song(path, *tracks, **header):
    """Each track is a list of (seconds at the default tempo, message)."""
    file = mido.MidiFile(**header)
    for events in tracks:
        track, now = file.add_track(), 0
        for time_s, message in sorted(events, key=lambda each: round(each[0] * TICKS_PER_S)):
            tick = round(time_s * TICKS_PER_S)
            track.append(message.copy(time=tick - now))
            now = tick
    file.save(path)
    return path
