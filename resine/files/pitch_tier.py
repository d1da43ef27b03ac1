"""Praat's PitchTier: the voiced points of a pitch curve, in seconds and hertz."""

import re
import struct
from pathlib import Path

import numpy as np

from resine.core.analysis import Pitch
from resine.core.errors import OptionError
from resine.files.atomic import replacing
from resine.files.text import parse_number

_BINARY_START = b"ooBinaryFile\x09PitchTier"
_BINARY_RANGE = struct.Struct(">ddi")  # start, end and number of points


def write_pitch_tier(pitch: Pitch, duration_s: float, path: Path) -> None:
    """Write the text form that Praat itself saves."""
    points = zip(pitch.times_s[pitch.voiced], pitch.f0_hz[pitch.voiced], strict=True)
    with replacing(path) as partial, partial.open("w", newline="\n") as file:
        file.write('File type = "ooTextFile"\nObject class = "PitchTier"\n\n')
        file.write(f"xmin = 0\nxmax = {duration_s!r}\npoints: size = {pitch.voiced.sum()}\n")
        for index, (time_s, hz) in enumerate(points, 1):
            file.write(f"points [{index}]:\n    number = {time_s:.3f}\n    value = {hz:.3f}\n")


def is_praat_file(content: bytes, lines: list[str]) -> bool:
    first_line = next((line for line in lines if line.strip()), "")
    return content.startswith(b"ooBinaryFile") or "ooTextFile" in first_line


def parse_pitch_tier(content: bytes, lines: list[str]) -> np.ndarray:
    """Rows of time, frequency and a confidence of 1, from the text, short or binary form."""
    lines = [line for line in lines if line.strip()]
    if content.startswith(_BINARY_START):
        body = content[len(_BINARY_START) :].ljust(_BINARY_RANGE.size, b"\xff")
        count = _BINARY_RANGE.unpack_from(body)[2]
        values = np.frombuffer(body, ">f8", (len(body) - _BINARY_RANGE.size) // 8, 20).tolist()
    elif "PitchTier" in "".join(lines[1:2]):
        # As in Praat, only free-standing numbers count, and "!" starts a comment.
        words = re.split(r"[\s=]+", " ".join(line.partition("!")[0] for line in lines[2:]))
        numbers = [number for word in words if (number := parse_number(word)) is not None]
        count, values = numbers[2] if len(numbers) > 2 else -1, numbers[3:]
    else:
        raise OptionError("a Praat file, but not a PitchTier; in Praat, use Down to PitchTier")
    if len(values) != 2 * count:
        raise OptionError("the PitchTier is cut short, or has not as many points as it says")
    return np.column_stack([values[::2], values[1::2], np.ones(len(values) // 2)])
