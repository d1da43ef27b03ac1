"""Reading what there is to play: a MIDI file, or a table of notes."""

from pathlib import Path

from resine.core.errors import OptionError
from resine.core.song import Song, song_of_notes
from resine.files.discovery import is_audio
from resine.files.midi_import import is_midi
from resine.files.midi_song import parse_midi_song
from resine.files.note_table import MOST_TABLE_BYTES, parse_notes
from resine.files.text import read_small_file

MIDI_SUFFIXES = (".mid", ".midi", ".kar", ".rmi")


def load_song(path: Path) -> Song:
    """The content decides; the name only chooses the error for what is neither."""
    if is_audio(path):
        raise OptionError(
            f"{path}: this is a recording; resine convert --timbre plays its melody, and "
            "resine notes writes its notes"
        )
    content = read_small_file(path, MOST_TABLE_BYTES)
    if not content:
        raise OptionError(f"{path}: the file is empty")
    as_midi = is_midi(content) or path.suffix.lower() in MIDI_SUFFIXES
    notes = [] if as_midi else parse_notes(content, path)
    try:
        return parse_midi_song(content) if as_midi else song_of_notes(notes)
    except OptionError as error:
        raise OptionError(f"{path}: {error}") from error
