"""Short pieces that a soundfont can play at any pitch and tempo, as the truth for an edit."""

import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import mido
import numpy as np

import resine

SAMPLE_RATE = 44100
DURATION_S = 3.7  # Stretched by 1.6, it still fits the six seconds that are scored.
_TICKS_PER_S = 2000
_DRUM_CHANNEL = 9


class Note(NamedTuple):
    start_s: float
    length_s: float
    key: int
    program: int | None  # None is the drum kit, whose keys choose a drum and not a pitch


def _line(program: int, root: int) -> list[Note]:
    steps = (0, 4, 7, 5, 2, 9, 7, 0)
    lengths_s = (0.5, 0.25, 0.5, 0.25, 0.25, 0.5, 0.25, 0.7)
    starts_s = 0.1 + np.cumsum((0, *lengths_s[:-1]))
    return [
        Note(start_s, 0.92 * length_s, root + step, program)
        for start_s, length_s, step in zip(starts_s, lengths_s, steps, strict=True)
    ]


def _chords(program: int, root: int, strum_s: float = 0.0) -> list[Note]:
    chords = ((0, 7, 12, 16), (-3, 9, 12, 16), (5, 9, 12, 17), (-5, 7, 11, 14))
    return [
        Note(0.1 + 0.8 * bar + strum_s * string, 0.72, root + step, program)
        for bar, chord in enumerate(chords)
        for string, step in enumerate(chord)
    ]


_BEAT = [Note(0.1 + 0.4 * beat, 0.1, (36, 38)[beat % 2], None) for beat in range(8)]

PASSAGES = {
    "solo": {
        "violin": _line(40, 64),
        "cello": _line(42, 45),
        "flute": _line(73, 72),
        "oboe": _line(68, 65),
        "clarinet": _line(71, 57),
        "saxophone": _line(65, 58),
        "trumpet": _line(56, 60),
        "voice": _line(53, 57),
    },
    "chords": {
        "piano": _chords(0, 48) + _line(0, 72),
        "guitar": _chords(25, 48, strum_s=0.03),
        "strings": _chords(48, 52),
        "organ": _chords(19, 50),
        "vibraphone": _chords(11, 60, strum_s=0.1),
        "band": _chords(4, 55) + _line(33, 36) + _BEAT,
    },
}


def play(notes: list[Note], soundfont: Path, semitones: int = 0, stretch: float = 1) -> np.ndarray:
    """Mono samples, in FluidSynth's default room."""
    programs = sorted({note.program for note in notes} - {None})
    events = [
        (0.0, mido.Message("program_change", channel=n, program=p)) for n, p in enumerate(programs)
    ]
    for start_s, length_s, key, program in notes:
        channel = _DRUM_CHANNEL if program is None else programs.index(program)
        which = {"channel": channel, "note": key + semitones * (program is not None)}
        events.append((start_s, mido.Message("note_on", velocity=90, **which)))
        events.append((start_s + length_s, mido.Message("note_off", **which)))
    events.append((DURATION_S, mido.Message("control_change", control=123)))
    track, reached = mido.MidiTrack(), 0
    for time_s, message in sorted(events, key=lambda event: event[0]):
        tick = round(time_s * stretch * _TICKS_PER_S)
        track.append(message.copy(time=tick - reached))
        reached = tick
    with tempfile.TemporaryDirectory() as folder:
        midi, wav = Path(folder, "passage.mid"), Path(folder, "passage.wav")
        mido.MidiFile(ticks_per_beat=_TICKS_PER_S // 2, tracks=[track]).save(midi)
        options = f"-niq -C 0 -g 0.5 -O float -r {SAMPLE_RATE} -o synth.dynamic-sample-loading=1"
        subprocess.run(["fluidsynth", *options.split(), "-F", wav, soundfont, midi], check=True)
        samples = resine.load_audio(wav).samples.mean(axis=0)
    return samples[: round(DURATION_S * stretch * SAMPLE_RATE)]
