"""Writing an ID3v2.4 tag, for MP3 and WAV.

FFmpeg's writer has no frames for comments and lyrics, and gives each tag only one value.
"""

import re
import struct
from collections.abc import Sequence

from resine.files.metadata.tag_names import NAMES, Tags
from resine.files.metadata.values import FRONT_COVER, Cover, Marker

_UTF_8 = b"\x03"
_WHOLE_AND_ORDERED = 3  # flags of a table of contents
_RARE_FRAMES = re.compile("T(OAL|OFN|OLY|OWN|PRO|RS[NO]|SO[2C])")  # FFmpeg names these as ID3 does.


def id3_tag(tags: Tags, cover: Cover | None = None, chapters: Sequence[Marker] = ()) -> bytes:
    frames = [_text_frame(name, values) for name, values in tags.items()]
    if cover:
        header = _UTF_8 + cover.media_type.encode() + bytes([0, FRONT_COVER, 0])
        frames.append(("APIC", header + cover.content))
    names = [b"chapter%d\0" % number for number in range(len(chapters))]
    if chapters:
        frames.append(
            ("CTOC", b"toc\0" + bytes([_WHOLE_AND_ORDERED, len(names)]) + b"".join(names))
        )
    for name, (start_s, length_s, label) in zip(names, chapters, strict=True):
        times_ms = round(1000 * start_s), round(1000 * (start_s + length_s))
        span = struct.pack(">IIii", *times_ms, -1, -1)  # without places in bytes
        frames.append(("CHAP", name + span + _packed([_text_frame("title", (label,))])))
    body = _packed(frames)
    return b"ID3\x04\0\0" + _size(body) + body


def _text_frame(name: str, values: tuple[str, ...]) -> tuple[str, bytes]:
    frame = NAMES[name].id3 if name in NAMES else name if _RARE_FRAMES.fullmatch(name) else "TXXX"
    # Comments and lyrics must name a language, and many players show only those in English.
    heading = {"COMM": "eng\0", "USLT": "eng\0", "TXXX": f"{name}\0"}.get(frame, "")
    text = ("\n\n" if frame == "USLT" else "\0").join(values)
    return frame, _UTF_8 + (heading + text).encode()


def _packed(frames: list[tuple[str, bytes]]) -> bytes:
    return b"".join(name.encode() + _size(frame) + bytes(2) + frame for name, frame in frames)


def _size(content: bytes) -> bytes:
    """In seven bits a byte, so that it cannot look like the start of an MP3 frame."""
    return bytes(len(content) >> shift & 127 for shift in (21, 14, 7, 0))
