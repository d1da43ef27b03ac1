"""A recording's notes. Those of a song are found in its lead and in its backing, apart."""

import os
from dataclasses import replace

from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ, check_range
from resine.core.notes import Note
from resine.core.parts import Part, check_part
from resine.files.reading import AudioSource, blocks_of
from resine.inference.model import Model, ModelSource, load_chord_model
from resine.inference.notes import Transcript, tidied, transcribe
from resine.inference.source import Source, source_of
from resine.pretrained.chords import DEFAULT_CHORD_MODEL
from resine.pretrained.folder import DEFAULT_MODEL


def find_notes(
    audio: AudioSource,
    *,
    part: Part | None = None,
    fmin_hz: float = MIN_F0_HZ,
    fmax_hz: float = MAX_F0_HZ,
    model: ModelSource = DEFAULT_MODEL,
    lead_model: str | os.PathLike[str] | None = None,
    chord_model: str | os.PathLike[str] = DEFAULT_CHORD_MODEL,
) -> list[Note]:
    """The notes of one line, of chords or of a song, in the order of their starts.

    Args:
        audio: An `Audio`, or the path of a file of any length.
        part: In a song, "lead" or "backing" alone, or "all" to hear the mix as one. By default a
            song gives both parts, and each note names its own.
        fmin_hz: The lowest pitch to look for, in hertz.
        fmax_hz: The highest pitch to look for, in hertz.
        model: A model, or its folder.
        lead_model: The folder of a trained lead model, in place of the shipped one.
        chord_model: "chords" for the shipped one, or the folder of a trained one.

    Example:
        >>> [round(note.pitch) for note in resine.find_notes("take.wav")]
        [57]
    """
    check_range(fmin_hz, fmax_hz)
    blocks, chords = blocks_of(audio), load_chord_model(chord_model)
    source = source_of(blocks, model, lead_model, (fmin_hz, fmax_hz))
    return notes_of(source, part, chords)


def notes_of(
    source: Source, part: Part | None = None, chord_model: Model | None = None
) -> list[Note]:
    if part is None:
        # This pass also tells a solo, which then needs no survey.
        whole = _transcript(source, chord_model)
        return (
            whole.notes if whole.is_solo or not source.is_song else song_notes(source, chord_model)
        )
    check_part(part)
    if (own := source.part(part)) is source:
        return _transcript(own, chord_model).notes
    return _lead_notes(source) if part == "lead" else _backing_notes(source, chord_model)


def song_notes(song: Source, chord_model: Model | None = None) -> list[Note]:
    return tidied([*_lead_notes(song), *_backing_notes(song, chord_model)])


def _lead_notes(song: Source) -> list[Note]:
    """The very notes that `--tune` moves."""
    return tidied(replace(x, part="lead") for x in song.part("lead").transcript.line_notes())


def _backing_notes(song: Source, chord_model: Model | None) -> list[Note]:
    return [
        replace(x, part="backing") for x in _transcript(song.part("backing"), chord_model).notes
    ]


def _transcript(source: Source, chord_model: Model | None) -> Transcript:
    return transcribe(source.blocks(), source.model, source.range_hz, chord_model=chord_model)
