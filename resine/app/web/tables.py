"""Tables of notes, from the editor or from an upload, within the app's limits."""

from pathlib import Path

from resine.app.web.limits import MOST_NOTES, MOST_TABLE_BYTES
from resine.core.errors import OptionError
from resine.core.notes import Note
from resine.files.note_table import parse_notes
from resine.files.text import errors_in


def parse_table(content: bytes, name: object) -> list[Note]:
    with errors_in(name):
        if len(content) > MOST_TABLE_BYTES:
            limit = f"{MOST_TABLE_BYTES / 1e6:g} MB"
            raise OptionError(f"it is larger than this app's limit of {limit} for a table")
        if len(notes := parse_notes(content)) > MOST_NOTES:
            raise OptionError(f"it has more than this app's limit of {MOST_NOTES:,} notes")
    return notes


def read_table(path: Path) -> list[Note]:
    with path.open("rb") as file:
        return parse_table(file.read(MOST_TABLE_BYTES + 1), path)
