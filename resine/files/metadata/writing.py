"""Adding metadata to a file that has just been encoded."""

import shutil
import struct
from pathlib import Path

from resine.files.atomic import replacing
from resine.files.containers import chunks_in
from resine.files.metadata.id3 import id3_tag
from resine.files.metadata.riff import broadcast_tags, packed, write_chunks
from resine.files.metadata.values import Marker, Metadata
from resine.files.metadata.vorbis_comments import (
    LARGEST_COVER_BYTES,
    chapter_tags,
    copy_flac,
    copy_ogg,
)

# The only layouts that Ogg has, as channel masks: mono, stereo, 3.0, quad, 5.0, 5.1, 6.1 and 7.1.
_OGG_MASKS = {1: 0x4, 2: 0x3, 3: 0x7, 4: 0x33, 5: 0x37, 6: 0x3F, 7: 0x70F, 8: 0x63F}
_MOST_CHAPTERS = 255  # in ID3's table of contents


def has_own_layout(metadata: Metadata, channel_count: int) -> bool:
    """Whether the channels need saying which speakers they are for."""
    return channel_count > 2 or metadata.channel_mask not in (0, _OGG_MASKS[channel_count])


def add_metadata(path: Path, kind: str, metadata: Metadata, rate: int, count: int) -> None:
    """`path` holds `count` samples at `rate`, in the format `kind`."""
    cover = None if _has_large_cover(metadata) else metadata.cover
    if kind == "wav":
        chunks = list(write_chunks(metadata, rate, count))
        if metadata.tags or cover:  # Some programs read only the INFO list, and others only ID3.
            chunks.append((b"id3 ", id3_tag(metadata.tags, cover)))
        return _add_to_wav(path, packed(chunks), metadata.channel_mask)
    tags = broadcast_tags(metadata) | metadata.tags
    if metadata.start_s is not None:
        tags["time_reference"] = (str(round(metadata.start_s * rate)),)
    for loop in metadata.loops[:1]:
        start, stop = loop.span(rate, count)
        tags |= {"LOOPSTART": (str(start),), "LOOPLENGTH": (str(stop - start),)}
    if kind == "flac" and metadata.speakers and has_own_layout(metadata, len(metadata.speakers)):
        tags["WAVEFORMATEXTENSIBLE_CHANNEL_MASK"] = (f"0x{metadata.channel_mask:04X}",)
    chapters = _chapters(metadata.markers, count / rate)
    if tags or cover or chapters or kind == "ogg":  # Its encoder may have been given another rate.
        with replacing(path) as tagged, tagged.open("wb") as target, path.open("rb") as source:
            if kind == "flac":
                copy_flac(source, target, tags | chapter_tags(chapters), cover)
            elif kind == "ogg":
                copy_ogg(source, target, tags | chapter_tags(chapters), cover, rate)
            else:
                target.write(id3_tag(tags, cover, chapters))
                shutil.copyfileobj(source, target)


def left_out(metadata: Metadata, kind: str) -> list[str]:
    """Warnings of what the format cannot hold."""
    warnings = []
    if kind == "wav" and not 0 <= (metadata.root_note or 0) <= 127:
        warnings.append(
            "the sampler's root note is now outside MIDI's range; the nearest is stored"
        )
    if _has_large_cover(metadata):
        warnings.append("the cover picture is left out, because it is 16 MiB or larger")
    if kind == "wav":
        return warnings
    parts = {
        "speaker layout": kind != "flac"
        and metadata.channel_mask not in (0, _OGG_MASKS.get(len(metadata.speakers))),
        "root note": metadata.root_note is not None,
        "loop direction": any(loop.direction for loop in metadata.loops[:1]),
        "further loops": len(metadata.loops) > 1,
        "regions' ends": any(marker.length_s for marker in metadata.markers),
        "further markers": len(metadata.markers) > _MOST_CHAPTERS,
        "beats": metadata.beats,
        "production notes": metadata.chunks.keys() - {b"bext"},
    }
    lost = ", ".join(name for name, present in parts.items() if present)
    if lost:
        warnings.append(f"{kind.upper()} cannot hold the input's {lost}; WAV can")
    return warnings


def _chapters(markers: tuple[Marker, ...], duration_s: float) -> list[Marker]:
    """Each marker starts a chapter, which lasts until the next one."""
    chapters, end_s = [], duration_s
    for start_s, _, label in reversed(sorted(markers)[:_MOST_CHAPTERS]):
        if start_s <= end_s:
            chapters.append(Marker(start_s, end_s - start_s, label))
            end_s = start_s
    return chapters[::-1]


def _has_large_cover(metadata: Metadata) -> bool:
    return metadata.cover is not None and len(metadata.cover.content) > LARGEST_COVER_BYTES


def _add_to_wav(path: Path, chunks: bytes, channel_mask: int) -> None:
    with path.open("r+b") as file:
        header = file.read(256)
        places = {name: (at, size) for name, at, size in chunks_in(header, 12, "little")}
        file.write(bytes(file.seek(0, 2) % 2) + chunks)
        is_long = b"ds64" in places
        size = struct.pack("<Q" if is_long else "<I", file.tell() - 8)
        file.seek(places[b"ds64"][0] if is_long else 4)
        file.write(size)
        if places[b"fmt "][1] >= 40:  # libsndfile guesses a mask from the number of channels.
            file.seek(places[b"fmt "][0] + 20)
            file.write(struct.pack("<I", channel_mask))
