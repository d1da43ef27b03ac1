"""Adding metadata to a file that has just been encoded."""

import shutil
import struct
from pathlib import Path
from typing import IO

from resine.files.atomic import replacing
from resine.files.containers import chunks_in
from resine.files.metadata.riff import broadcast_tags, info_key, packed, write_chunks
from resine.files.metadata.values import Metadata
from resine.files.metadata.vorbis_comments import copy_flac, copy_ogg

# The only layouts that Ogg has, as channel masks: mono, stereo, 3.0, quad, 5.0, 5.1, 6.1 and 7.1.
_OGG_MASKS = {1: 0x4, 2: 0x3, 3: 0x7, 4: 0x33, 5: 0x37, 6: 0x3F, 7: 0x70F, 8: 0x63F}


def has_own_layout(metadata: Metadata, channel_count: int) -> bool:
    """Whether the channels need saying which speakers they are for."""
    return channel_count > 2 or metadata.channel_mask not in (0, _OGG_MASKS[channel_count])


def add_metadata(path: Path, kind: str, metadata: Metadata, rate: int, count: int) -> None:
    """`path` holds `count` samples at `rate`, in the format `kind`."""
    if kind == "wav":
        return _add_to_wav(path, metadata, rate, count)
    tags = broadcast_tags(metadata) | metadata.tags
    if metadata.start_s is not None:
        tags["time_reference"] = str(round(metadata.start_s * rate))
    for loop in metadata.loops[:1]:
        start, stop = loop.span(rate, count)
        tags |= {"LOOPSTART": str(start), "LOOPLENGTH": str(stop - start)}
    if kind == "flac" and metadata.speakers and has_own_layout(metadata, len(metadata.speakers)):
        tags["WAVEFORMATEXTENSIBLE_CHANNEL_MASK"] = f"0x{metadata.channel_mask:04X}"
    if tags:
        with replacing(path) as tagged, tagged.open("wb") as target, path.open("rb") as source:
            {"flac": copy_flac, "ogg": copy_ogg, "mp3": _copy_mp3}[kind](source, target, tags)


def left_out(metadata: Metadata, kind: str) -> list[str]:
    """Warnings of what the format cannot hold."""
    warnings = []
    if metadata.root_note is not None and not 0 <= metadata.root_note <= 127:
        warnings.append(
            "the sampler's root note is now beyond MIDI's notes, and is held at the last"
        )
    if kind == "wav":
        return warnings
    parts = {
        "speaker layout": kind != "flac"
        and metadata.channel_mask not in (0, _OGG_MASKS.get(len(metadata.speakers))),
        "root note": metadata.root_note is not None,
        "loop direction": any(loop.direction for loop in metadata.loops[:1]),
        "further loops": len(metadata.loops) > 1,
        "markers": metadata.markers,
        "beats": metadata.beats,
        "production notes": metadata.chunks.keys() - {b"bext"},
    }
    lost = ", ".join(name for name, present in parts.items() if present)
    return [f"{kind.upper()} cannot hold the input's {lost}; WAV can"] if lost else []


def _copy_mp3(source: IO[bytes], target: IO[bytes], tags: dict[str, str]) -> None:
    from resine.files.metadata.tags import id3_tag

    target.write(id3_tag(tags))
    shutil.copyfileobj(source, target)


def _add_to_wav(path: Path, metadata: Metadata, rate: int, count: int) -> None:
    chunks = list(write_chunks(metadata, rate, count))
    if not all(map(info_key, metadata.tags)):
        from resine.files.metadata.tags import id3_tag

        chunks.append((b"id3 ", id3_tag(metadata.tags)))
    with path.open("r+b") as file:
        header = file.read(256)
        places = {name: (at, size) for name, at, size in chunks_in(header, 12, "little")}
        file.write(bytes(file.seek(0, 2) % 2) + packed(chunks))
        is_long = b"ds64" in places
        size = struct.pack("<Q" if is_long else "<I", file.tell() - 8)
        file.seek(places[b"ds64"][0] if is_long else 4)
        file.write(size)
        if places[b"fmt "][1] >= 40:  # libsndfile guesses a mask from the number of channels.
            file.seek(places[b"fmt "][0] + 20)
            file.write(struct.pack("<I", metadata.channel_mask))
