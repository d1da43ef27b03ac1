"""Putting tags into an encoded FLAC or Ogg file.

libsndfile writes only ten kinds of tag, and a copy through FFmpeg changes an Ogg file's length.
"""

import base64
import re
import shutil
import struct
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import IO

from resine.files.metadata.tag_names import NAMES, Tags
from resine.files.metadata.values import FRONT_COVER, Cover, Marker

FLAC_COMMENTS, FLAC_PICTURE = 4, 6  # kinds of block
LARGEST_COVER_BYTES = 2**24 - 2**10  # to fit in one block

_PAGE = struct.Struct("<4sxBqIIIB")  # mark, flags, last sample, stream, number, checksum, segments
_CONTINUED = 1
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))

Page = tuple[int, int, bytes, bytes]  # flags, last sample, the segments' sizes, the body


def flac_blocks(source: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """The kind and body of each block, from the file's first mark to where its sound begins."""
    source.read(len("fLaC"))
    while len(header := source.read(4)) == 4:
        is_last, kind = divmod(header[0], 128)
        yield kind, source.read(int.from_bytes(header[1:]))
        if is_last:
            return


def chapter_tags(chapters: Sequence[Marker]) -> Tags:
    tags: Tags = {}
    for number, (start_s, _, label) in enumerate(chapters):
        minutes, ms = divmod(round(1000 * start_s), 60_000)
        tags[f"CHAPTER{number:03}"] = (f"{minutes // 60:02}:{minutes % 60:02}:{ms / 1000:06.3f}",)
        tags[f"CHAPTER{number:03}NAME"] = (label,)
    return tags


def copy_flac(source: IO[bytes], target: IO[bytes], tags: Tags, cover: Cover | None) -> None:
    blocks = [(kind, body) for kind, body in flac_blocks(source) if kind != FLAC_COMMENTS]
    if cover:
        blocks.append((FLAC_PICTURE, _picture(cover)))
    target.write(b"fLaC")
    for kind, body in [*blocks, (128 | FLAC_COMMENTS, _comments(tags))]:
        target.write(bytes([kind]) + len(body).to_bytes(3) + body)
    shutil.copyfileobj(source, target)


def copy_ogg(
    source: IO[bytes], target: IO[bytes], tags: Tags, cover: Cover | None, sample_rate: int
) -> None:
    """The first page has the rate. libsndfile's second holds the comments and the codebooks."""
    if cover:
        tags = tags | {"metadata_block_picture": (base64.b64encode(_picture(cover)).decode(),)}
    pages = _pages(source)
    (flags, sample, codec_sizes, codec), (_, _, sizes, body) = islice(pages, 2)
    first = flags, sample, codec_sizes, codec[:12] + struct.pack("<I", sample_rate) + codec[16:]
    comments_end = next(index for index, size in enumerate(sizes) if size < 255) + 1
    codebooks = (0, 0, sizes[comments_end:], body[sum(sizes[:comments_end]) :])
    comments = _paged(b"\x03vorbis" + _comments(tags) + b"\x01")
    # Files that are joined end to end need different numbers, so the sound has a part in it.
    opening = list(islice(pages, 4))
    stream = zlib.crc32(_comments(tags) + b"".join(page[3] for page in opening))
    for number, (flags, sample, sizes, body) in enumerate(
        chain([first], comments, [codebooks], opening, pages)
    ):
        page = _PAGE.pack(b"OggS", flags, sample, stream, number, 0, len(sizes)) + sizes + body
        target.write(page[:22] + _checksum(page) + page[26:])


def _comments(tags: Tags) -> bytes:
    """A name takes only printable ASCII, and no equals sign."""
    for name in ("track", "disc"):
        if of_total := re.fullmatch(r"(\d+)/(\d+)", " ".join(tags.get(name, ()))):
            tags = tags | {name: (of_total[1],), f"{name}total": (of_total[2],)}
    entries = []
    for name, values in tags.items():
        key = NAMES[name].vorbis if name in NAMES else re.sub("[^ -<>-}]", "_", name).upper()
        entries += [f"{key}={value}".encode() for value in values]
    sized = b"".join(struct.pack("<I", len(entry)) + entry for entry in entries)
    return struct.pack("<I6sI", 6, b"Resine", len(entries)) + sized


def _picture(cover: Cover) -> bytes:
    """The 20 empty bytes leave out a description, and leave its size and colours to the picture."""
    media_type = cover.media_type.encode()
    header = struct.pack(">II", FRONT_COVER, len(media_type)) + media_type + bytes(20)
    return header + struct.pack(">I", len(cover.content)) + cover.content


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
