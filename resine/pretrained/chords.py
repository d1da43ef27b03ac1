"""The files of a chord model."""

import os
from pathlib import Path

from resine.core.chord_config import ChordConfig
from resine.pretrained.folder import SHIPPED, Folder, open_folder

DEFAULT_CHORD_MODEL = CHORD_NETWORK = "chords"


def open_chord_folder(name_or_path: str | os.PathLike[str]) -> Folder[ChordConfig]:
    """Find the shipped chord model by name or any by path, and check every file in it."""
    shipped = name_or_path == DEFAULT_CHORD_MODEL
    return open_folder(
        SHIPPED / DEFAULT_CHORD_MODEL if shipped else Path(name_or_path), ChordConfig
    )
