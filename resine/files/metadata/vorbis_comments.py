"""Putting tags into an encoded FLAC or Ogg file.

libsndfile writes only ten kinds of tag, and a copy through FFmpeg changes an Ogg file's length.
"""

import re
import shutil
import struct
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

FLAC_COMMENTS = 4  # the kind of block

_NAMES = {"album_artist": "albumartist", "track": "tracknumber", "disc": "discnumber"}
_PAGE = struct.Struct("<4sxBqIIIB")  # mark, flags, last sample, stream, number, checksum, segments
_CONTINUED = 1
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))

Page = tuple[int, int, bytes, bytes]  # flags, last sample, the segments' sizes, the body


def copy_flac(source: IO[bytes], target: IO[bytes], tags: dict[str, str]) -> None:
    target.write(source.read(4))
    is_last = False
    while not is_last:
        header = source.read(4)
        is_last, kind, body = (
            header[0] > 127,
            header[0] & 127,
            source.read(int.from_bytes(header[1:])),
        )
        if kind != FLAC_COMMENTS:
            target.write(bytes([kind]) + header[1:] + body)
    comments = _comments(tags)
    target.write(bytes([128 | FLAC_COMMENTS]) + len(comments).to_bytes(3) + comments)
    shutil.copyfileobj(source, target)


def copy_ogg(source: IO[bytes], target: IO[bytes], tags: dict[str, str]) -> None:
    """The first page names the codec. libsndfile's second holds the comments and the codebooks."""
    pages = _pages(source)
    first, (_, _, sizes, body) = islice(pages, 2)
    comments_end = next(index for index, size in enumerate(sizes) if size < 255) + 1
    codebooks = (0, 0, sizes[comments_end:], body[sum(sizes[:comments_end]) :])
    comments = _paged(b"\x03vorbis" + _comments(tags) + b"\x01")
    stream = zlib.crc32(body + _comments(tags))
    for number, (flags, sample, sizes, body) in enumerate(
        chain([first], comments, [codebooks], pages)
    ):
        page = _PAGE.pack(b"OggS", flags, sample, stream, number, 0, len(sizes)) + sizes + body
        target.write(page[:22] + _checksum(page) + page[26:])


def _comments(tags: dict[str, str]) -> bytes:
    """A name takes only printable ASCII, and no equals sign."""
    names = (re.sub("[^ -<>-}]", "_", _NAMES.get(name, name)).upper() for name in tags)
    entries = [f"{name}={text}".encode() for name, text in zip(names, tags.values(), strict=True)]
    sized = b"".join(struct.pack("<I", len(entry)) + entry for entry in entries)
    return struct.pack("<I6sI", 6, b"Resine", len(entries)) + sized


def _pages(source: IO[bytes]) -> Iterator[Page]:
    while len(header := source.read(_PAGE.size)) == _PAGE.size:
        _, flags, sample, *_, count = _PAGE.unpack(header)
        sizes = source.read(count)
        yield flags, sample, sizes, source.read(sum(sizes))


def _paged(packet: bytes) -> Iterator[Page]:
    sizes = bytes([255] * (len(packet) // 255) + [len(packet) % 255])
    for at in range(0, len(sizes), 255):
        sample = 0 if at + 255 >= len(sizes) else -1  # -1 where no packet ends
        yield _CONTINUED * (at > 0), sample, sizes[at : at + 255], packet[255 * at :][: 255 * 255]


def _checksum(page: bytes) -> bytes:
    """Ogg's CRC is zlib's with the bits in the other order, and without its two inversions."""
    crc = zlib.crc32(page.translate(_REVERSED_BITS), 0xFFFF_FFFF) ^ 0xFFFF_FFFF
    return crc.to_bytes(4).translate(_REVERSED_BITS)
