"""Finding notes: along the pitch curve where there is one line, and else by the chord network."""

import os
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from resine.core.audio import Audio
from resine.core.chunks import fitted_windows
from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ, VOICED_CONFIDENCE, check_range
from resine.core.grid import FRAMES_PER_SEARCH_FRAME
from resine.core.notes import Note, note_frames
from resine.core.semitones import hz_to_semitones
from resine.dsp.dc_offset import remove_offset
from resine.dsp.notes.chords import Roll, attacks_along, chord_notes, is_plainly_chords
from resine.dsp.notes.line import frame_power, line_notes
from resine.dsp.pitch.salience import PITCH_SAMPLE_RATE, at_pitch_rate
from resine.dsp.pitch.tracking import to_control_frames
from resine.files.reading import AudioSource, blocks_of
from resine.files.spooling import joined_arrays
from resine.inference.chords import ChordListener
from resine.inference.model import Model, ModelSource, load_chord_model, load_model
from resine.inference.pitch import hear, pitch_of
from resine.inference.soft_notes import find_soft_notes
from resine.pretrained.chords import DEFAULT_CHORD_MODEL
from resine.pretrained.folder import DEFAULT_MODEL

_REST_S = 0.3  # A rest this long ends a passage.
_FOLLOWED_SEMITONES, _FOLLOWED_SHARE = 1.3, 0.4
_CHORDAL_SHARE = 0.3
_LENT_S = 2.0  # A short passage leans on the whole recording's share, as if this much longer.


class Line(NamedTuple):
    """One value every 5 ms."""

    semitones: np.ndarray
    voiced: np.ndarray
    power: np.ndarray


def find_notes(
    audio: AudioSource,
    *,
    fmin_hz: float = MIN_F0_HZ,
    fmax_hz: float = MAX_F0_HZ,
    model: ModelSource = DEFAULT_MODEL,
    chord_model: str | os.PathLike[str] = DEFAULT_CHORD_MODEL,
) -> list[Note]:
    """The notes of one line or of chords, in the order of their starts.

    Args:
        audio: An `Audio`, or the path of a file of any length.
        fmin_hz: The lowest pitch to look for, in hertz.
        fmax_hz: The highest pitch to look for, in hertz.
        model: A model, or its folder.
        chord_model: "chords" for the shipped one, or the folder of a trained one.

    Example:
        >>> [round(note.pitch) for note in resine.find_notes("take.wav")]
        [57]
    """
    models = load_model(model), load_chord_model(chord_model)
    return notes_in(blocks_of(audio), *models, (fmin_hz, fmax_hz))


def notes_in(
    blocks: Iterable[Audio],
    model: Model,
    chord_model: Model | None = None,
    range_hz: tuple[float, float] = (MIN_F0_HZ, MAX_F0_HZ),
) -> list[Note]:
    """`find_notes` over consecutive blocks of a recording."""
    check_range(*range_hz)
    listener = ChordListener(chord_model or load_chord_model(DEFAULT_CHORD_MODEL))
    parts = joined_arrays(_listen(blocks, model, listener, range_hz))
    roll, line = Roll(*parts[: len(Roll._fields)]), Line(*parts[len(Roll._fields) :])
    low, high = hz_to_semitones(np.array(range_hz))
    if range_hz[0] <= MIN_F0_HZ:  # The chord network knows a piano's whole range.
        low = -np.inf
    notes = [note for note in chord_notes(roll) if low - 0.5 < note.pitch < high + 0.5]
    tidy = (
        replace(x, start_s=round(x.start_s, 3), end_s=round(x.end_s, 3), pitch=round(x.pitch, 3))
        for x in _by_passage(notes, roll, line)
    )
    return sorted(tidy, key=lambda note: (note.start_s, note.pitch))


def _listen(
    blocks: Iterable[Audio],
    model: Model,
    listener: ChordListener,
    range_hz: tuple[float, float],
) -> Iterator[list[np.ndarray]]:
    """Each window's own part of the roll, and then of the line."""
    for recorded, grid, start_frame, stop_frame in fitted_windows(blocks):
        samples = remove_offset(recorded, grid.sample_rate)
        first = start_frame - grid.start_frame
        stop = grid.frame_count - 1 if stop_frame is None else stop_frame - grid.start_frame
        hearing = hear(at_pitch_rate(samples, grid.sample_rate), grid.frame_count, model)
        roll = listener.roll(hearing)
        steps = slice(first // FRAMES_PER_SEARCH_FRAME, -(-stop // FRAMES_PER_SEARCH_FRAME))
        f0_hz, confidence = np.ones(grid.frame_count), np.zeros(grid.frame_count)
        if model.folder.config.harmonic_encoder and not is_plainly_chords(roll):
            found = pitch_of(hearing, model, *range_hz)
            f0_hz, confidence = to_control_frames(found.f0_hz, found.confidence, grid.frame_count)
            find_soft_notes(samples, grid, (f0_hz, confidence), model, range_hz)
        power = frame_power(hearing.narrow, PITCH_SAMPLE_RATE, grid.frame_count)
        line = Line(hz_to_semitones(f0_hz), confidence >= VOICED_CONFIDENCE, power)
        yield [*(part[steps] for part in roll), *(part[first:stop] for part in line)]


def _by_passage(chords: list[Note], roll: Roll, line: Line) -> list[Note]:
    """A passage's notes are the line's, unless the line misses much of what the chords hold."""
    melody = line_notes(*line, attacks_along(roll, line.semitones))
    starts_s, reached_s = [], -np.inf
    for note in sorted([*chords, *melody], key=lambda note: note.start_s):
        if note.start_s > reached_s + _REST_S:
            starts_s.append(note.start_s)
        reached_s = max(reached_s, note.end_s)

    def passage(note: Note) -> int:
        return bisect(starts_s, note.start_s) - 1

    heard_s, missed_s = np.zeros((2, len(starts_s)))
    for note in chords:
        frames = note_frames(note)
        near = np.abs(line.semitones[frames] - note.pitch) < _FOLLOWED_SEMITONES
        heard_s[passage(note)] += note.duration_s
        if np.sum(near & line.voiced[frames]) < _FOLLOWED_SHARE * len(near):
            missed_s[passage(note)] += note.duration_s
    lent_s = _LENT_S * missed_s.sum() / max(heard_s.sum(), _LENT_S / 4)
    is_chordal = missed_s + lent_s > _CHORDAL_SHARE * (heard_s + _LENT_S)
    return [
        *(note for note in chords if is_chordal[passage(note)]),
        *(note for note in melody if not is_chordal[passage(note)]),
    ]
