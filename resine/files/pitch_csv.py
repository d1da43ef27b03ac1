"""Pitch curves in CREPE's CSV format."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from resine.core.analysis import Pitch
from resine.files.atomic import replacing


def write_pitch_csv(pieces: Iterable[Pitch], path: Path) -> None:
    """Write consecutive pieces of one curve as `time,frequency,confidence`."""
    with replacing(path) as partial, partial.open("w", newline="\n") as file:
        file.write("time,frequency,confidence\n")
        for piece in pieces:
            rows = np.column_stack([piece.times_s, piece.f0_hz, piece.confidence])
            file.write("%.3f,%.3f,%.6f\n" * len(rows) % tuple(rows.ravel().tolist()))
