"""Finding the metadata of a file in any format."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from resine.files import mpeg
from resine.files.containers import Layout, chunks_in, identify
from resine.files.metadata.riff import Chunk, read_chunks, unpacked
from resine.files.metadata.values import Loop, Metadata, speakers_of
from resine.files.metadata.vorbis_comments import FLAC_COMMENTS
from resine.files.reading import AudioFile, mapped

_LARGEST_CHUNK_BYTES = 2**24
_EXTENSIBLE = b"\xfe\xff"
_FLAC_APPLICATION = 2
_COUNTING = re.compile("(?i)(time_reference|loop_?(start|length|end))=[0-9]{1,19}")


def read_metadata(file: AudioFile) -> Metadata:
    with mapped(file.path) as content:
        kind, start = identify(content), mpeg.skip_id3(content)
        is_riff = kind == "wav" and content[start : start + 4] != b"RIFX"
        needs_ffmpeg, id3_tags = not is_riff, [content[:start]] if start else []
        chunks: list[Chunk] = []
        if is_riff or kind == "aiff":
            chunks = list(_chunks(content, start + 12, "little" if is_riff else "big"))
            id3_tags += [body for name, body in chunks if name.lower() == b"id3 "]
        elif kind == "flac":
            blocks = list(_flac_blocks(content, start + 4))
            # `flac --keep-foreign-metadata` keeps each WAV chunk in a block of its own.
            kept = [b[4:] for code, b in blocks if code == _FLAC_APPLICATION and b[:4] == b"riff"]
            chunks = [chunk for block in kept for chunk in unpacked(block)]
            comments = (b"=" in block for code, block in blocks if code == FLAC_COMMENTS)
            needs_ffmpeg = file.channel_count > 2 or any(comments)
    found = read_chunks(chunks, file.sample_rate)
    if needs_ffmpeg or id3_tags:
        from resine.files.metadata.tags import read_id3, read_tags  # FFmpeg is slow to load.

        tags, speakers = read_tags(file.path, Layout(start=start)) if needs_ffmpeg else ({}, ())
        for tag in id3_tags:
            tags |= read_id3(tag)
        found = _with_tags(found, tags, file.sample_rate)
        found = replace(found, speakers=speakers if len(speakers) == file.channel_count else ())
    if is_riff:
        form = dict(chunks).get(b"fmt ", b"")
        mask = int.from_bytes(form[20:24], "little") if form[:2] == _EXTENSIBLE else 0
        found = replace(found, speakers=speakers_of(mask, file.channel_count))
    return found


def _chunks(content: mpeg.Content, start: int, order: Literal["big", "little"]) -> Iterator[Chunk]:
    for name, at, size in chunks_in(content, start, order):
        if name not in (b"data", b"SSND") and size <= _LARGEST_CHUNK_BYTES:
            yield name, content[at : at + size]


def _flac_blocks(content: mpeg.Content, at: int) -> Iterator[tuple[int, bytes]]:
    while len(header := content[at : at + 4]) == 4:
        size = int.from_bytes(header[1:])
        yield header[0] & 127, content[at + 4 : at + 4 + size]
        at = len(content) if header[0] & 128 else at + 4 + size


def _with_tags(found: Metadata, tags: dict[str, str], sample_rate: int) -> Metadata:
    """Some tags count samples, and must follow a new rate or length as the chunks do."""
    counted = {k: v for k, v in tags.items() if _COUNTING.fullmatch(f"{k}={v}")}
    times_s = {k.lower().replace("_", ""): int(v) / sample_rate for k, v in counted.items()}
    if not found.loops and "loopstart" in times_s:
        start_s = times_s["loopstart"]
        stop_s = start_s + times_s.get("looplength", 1e9)
        found = replace(found, loops=(Loop(start_s, times_s.get("loopend", stop_s)),))
    return replace(
        found,
        tags={k: v for k, v in tags.items() if k not in counted} | found.tags,
        start_s=times_s.get("timereference") if found.start_s is None else found.start_s,
    )
