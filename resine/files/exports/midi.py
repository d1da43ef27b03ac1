"""The melody as MIDI notes, with velocity from the level and the rest of the pitch as bend."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import mido
import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from resine.core.grid import FRAME_RATE_HZ, FRAMES_PER_PITCH_FRAME
from resine.core.semitones import hz_to_semitones
from resine.dsp.notes import find_notes, note_centre
from resine.files.atomic import replacing
from resine.files.exports.streams import Outline

BEND_RANGE_SEMITONES = 2

_TICKS_PER_BEAT, _MICROSECONDS_PER_BEAT = 500, 500_000  # A tick is then a millisecond.
_TICKS_PER_FRAME = 1000 // FRAME_RATE_HZ
_LOUDEST_VELOCITY = 112
_SHORTEST_NOTE_FRAMES = 12
_DIP_FRAMES = 21
_DIP = 10 ** (8 / 10)  # A level that falls and rises this much has been played again.

Event = tuple[int, mido.Message]  # a frame, and what happens at it


def write_midi(outline: Outline, path: Path) -> None:
    """Write one track at 120 beats a minute."""
    # Registered parameter 0 is the bend range; 127, 127 then closes it.
    controls = ((101, 0), (100, 0), (6, BEND_RANGE_SEMITONES), (38, 0), (101, 127), (100, 127))
    track = mido.MidiTrack([mido.MetaMessage("set_tempo", tempo=_MICROSECONDS_PER_BEAT)])
    track += [mido.Message("control_change", control=c, value=value) for c, value in controls]
    now = -round(outline.pitch.times_s[0] * FRAME_RATE_HZ)
    for frame, message in _events(outline):
        message.time, now = (frame - now) * _TICKS_PER_FRAME, frame
        track.append(message)
    with replacing(path) as partial:
        mido.MidiFile(type=0, ticks_per_beat=_TICKS_PER_BEAT, tracks=[track]).save(partial)


def _events(outline: Outline) -> Iterator[Event]:
    semitones, power = hz_to_semitones(outline.pitch.f0_hz), outline.power
    notes = [
        stroke
        for note in _without_slides(find_notes(semitones, outline.pitch.voiced))
        for stroke in _strokes(note, power)
    ]
    loudest = max((power[note].max() for note in notes), default=0) + 1e-30
    for note in notes:
        number = int(np.clip(round(note_centre(semitones[note])), 0, 127))
        # General MIDI plays a velocity at 40 log10(velocity / 127) dB.
        velocity = max(round(_LOUDEST_VELOCITY * (power[note].max() / loudest) ** 0.25), 1)
        offsets = (semitones[note][::FRAMES_PER_PITCH_FRAME] - number) / BEND_RANGE_SEMITONES
        bends = np.clip(np.rint(offsets * 8192), -8192, 8191).astype(int).tolist()
        yield note.start, mido.Message("pitchwheel", pitch=bends[0])
        yield note.start, mido.Message("note_on", note=number, velocity=velocity)
        for step, (before, bend) in enumerate(pairwise(bends), 1):
            if bend != before:
                frame = note.start + step * FRAMES_PER_PITCH_FRAME
                yield frame, mido.Message("pitchwheel", pitch=bend)
        yield note.stop, mido.Message("note_off", note=number)
        yield note.stop, mido.Message("pitchwheel", pitch=0)


def _without_slides(notes: list[slice]) -> Iterator[slice]:
    """A piece too short to be a note becomes the start of the note that it leads into."""
    start = None
    for index, note in enumerate(notes):
        start = note.start if start is None else start
        if note.stop - start >= _SHORTEST_NOTE_FRAMES:
            yield slice(start, note.stop)
        elif index + 1 < len(notes) and notes[index + 1].start == note.stop:
            continue
        start = None


def _strokes(note: slice, power: np.ndarray) -> list[slice]:
    """Cut a pitch that is played several times at the dips in its level."""
    level = uniform_filter1d(power[note], 3)
    half = _DIP_FRAMES // 2
    before, after = (maximum_filter1d(level, _DIP_FRAMES, origin=shift) for shift in (half, -half))
    lowest = level == -maximum_filter1d(-level, 2 * _SHORTEST_NOTE_FRAMES + 1)
    dips = np.flatnonzero(lowest & (np.minimum(before, after) > _DIP * level)).tolist()
    bounds = [0]
    for dip in dips:
        if min(dip - bounds[-1], len(level) - dip) >= _SHORTEST_NOTE_FRAMES:
            bounds.append(dip)
    return [slice(note.start + a, note.start + b) for a, b in pairwise([*bounds, len(level)])]
