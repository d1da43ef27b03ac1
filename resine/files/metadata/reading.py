"""Finding the metadata of a file in any format."""

import re
from collections.abc import Iterator
from dataclasses import replace

from resine.files import mpeg
from resine.files.containers import ByteOrder, chunks_in, identify
from resine.files.metadata.riff import Chunk, read_chunks, unpacked
from resine.files.metadata.values import Loop, Metadata, speakers_of
from resine.files.metadata.vorbis_comments import FLAC_COMMENTS, FLAC_PICTURE, flac_blocks
from resine.files.reading import AudioFile, FileFrom, mapped

_LARGEST_CHUNK_BYTES = 2**24
_EXTENSIBLE = b"\xfe\xff"
_FLAC_APPLICATION = 2
_COUNTING = re.compile("(?i)(time_reference|loop_?(start|length|end))=[0-9]{1,19}")


def read_metadata(file: AudioFile) -> Metadata:
    with mapped(file.path) as content:
        kind, start = identify(content), mpeg.skip_id3(content)
        is_riff = kind == "wav" and content[start : start + 4] != b"RIFX"
        needs_ffmpeg, id3_tags = not is_riff, [bytes(content[:start])] if start else []
        chunks: list[Chunk] = []
        if is_riff or kind == "aiff":
            chunks = list(_chunks(content, start + 12, "little" if is_riff else "big"))
            id3_tags += [body for name, body in chunks if name.lower() == b"id3 "]
        elif kind == "flac":
            with FileFrom(file.path, start) as source:
                blocks = list(flac_blocks(source))
            # `flac --keep-foreign-metadata` keeps each WAV chunk in a block of its own.
            kept = [b[4:] for code, b in blocks if code == _FLAC_APPLICATION and b[:4] == b"riff"]
            chunks = [chunk for block in kept for chunk in unpacked(block)]
            needs_ffmpeg = file.channel_count > 2 or any(
                code == FLAC_PICTURE or (code == FLAC_COMMENTS and b"=" in block)
                for code, block in blocks
            )
    found = read_chunks(chunks, file.sample_rate)
    if needs_ffmpeg or id3_tags:
        from resine.files.metadata.tags import read_id3, read_tags  # FFmpeg is slow to load.

        tagged = read_tags(file.path, start) if needs_ffmpeg else Metadata()
        if len(tagged.speakers) == file.channel_count:
            found = replace(found, speakers=tagged.speakers)
        for each in [*map(read_id3, reversed(id3_tags)), tagged]:
            found = _with_tags(found, each, file.sample_rate)
    if is_riff:
        form = dict(chunks).get(b"fmt ", b"")
        mask = int.from_bytes(form[20:24], "little") if form[:2] == _EXTENSIBLE else 0
        found = replace(found, speakers=speakers_of(mask, file.channel_count))
    return found


def _chunks(content: mpeg.Content, start: int, order: ByteOrder) -> Iterator[Chunk]:
    for name, at, size in chunks_in(content, start, order):
        if name not in (b"data", b"SSND") and size <= _LARGEST_CHUNK_BYTES:
            yield name, bytes(content[at : at + size])


def _with_tags(found: Metadata, tagged: Metadata, sample_rate: int) -> Metadata:
    """Add what is missing, and the separate values of a tag that an INFO list could only join."""
    tags = dict(tagged.tags)
    for name in ("track", "disc"):  # as ID3 writes them: 3/12
        totals = [key for key in tags if key.lower() in (f"{name}total", f"total{name}s")]
        if totals and tags.get(name, ("",))[0].isdigit():
            tags[name] = (f"{tags[name][0]}/{tags[totals[0]][0]}",)
            tags = {key: texts for key, texts in tags.items() if key not in totals}
    # Some tags count samples, and must follow a new rate or length as the chunks do.
    counting = [name for name, texts in tags.items() if _COUNTING.fullmatch(f"{name}={texts[0]}")]
    times_s = {k.lower().replace("_", ""): int(tags.pop(k)[0]) / sample_rate for k in counting}
    if not found.loops and "loopstart" in times_s:
        start_s = times_s["loopstart"]
        stop_s = start_s + times_s.get("looplength", 1e9)
        found = replace(found, loops=(Loop(start_s, times_s.get("loopend", stop_s)),))
    return replace(
        found,
        tags=tags | found.tags | {name: texts for name, texts in tags.items() if len(texts) > 1},
        start_s=times_s.get("timereference") if found.start_s is None else found.start_s,
        markers=found.markers or tagged.markers,
        cover=found.cover or tagged.cover,
    )
