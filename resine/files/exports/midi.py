"""The melody as MIDI notes, with velocity from the level and the rest of the pitch as bend."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import mido
import numpy as np

from resine.core.grid import FRAME_RATE_HZ, FRAMES_PER_PITCH_FRAME
from resine.core.semitones import hz_to_semitones
from resine.dsp.describe.notes import find_strokes, note_centre
from resine.files.atomic import replacing
from resine.files.exports.streams import Outline

BEND_RANGE_SEMITONES = 2

_TICKS_PER_BEAT, _MICROSECONDS_PER_BEAT = 500, 500_000  # A tick is then a millisecond.
_TICKS_PER_FRAME = 1000 // FRAME_RATE_HZ
_LOUDEST_VELOCITY = 112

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
    notes = find_strokes(semitones, outline.pitch.voiced, power)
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
