"""Pitch curves out: as CREPE's CSV, or as Praat's PitchTier."""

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


def write_pitch_tier(pitch: Pitch, duration_s: float, path: Path) -> None:
    """Write the voiced points, in the text form that Praat itself saves."""
    points = zip(pitch.times_s[pitch.voiced], pitch.f0_hz[pitch.voiced], strict=True)
    with replacing(path) as partial, partial.open("w", newline="\n") as file:
        file.write('File type = "ooTextFile"\nObject class = "PitchTier"\n\n')
        file.write(f"xmin = 0\nxmax = {duration_s!r}\npoints: size = {pitch.voiced.sum()}\n")
        for index, (time_s, hz) in enumerate(points, 1):
            file.write(f"points [{index}]:\n    number = {time_s:.3f}\n    value = {hz:.3f}\n")
