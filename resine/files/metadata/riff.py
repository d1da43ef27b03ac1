"""Metadata as the chunks of a WAV file. AIFF's sampler chunks are read here too."""

import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from resine.files.containers import chunks_in
from resine.files.metadata.tag_names import NAMES, Tags
from resine.files.metadata.values import Beats, Loop, Marker, Metadata, Zone
from resine.files.text import decoded

Chunk = tuple[bytes, bytes]  # its name and its body

_INFO_TAGS = {names.info: name for name, names in NAMES.items() if names.info}
_PASSED_ON = (b"bext", b"iXML", b"_PMX")
_BEXT_BYTES = 602
_BEXT_TEXTS = {"comment": slice(0, 256), "encoded_by": slice(256, 288), "date": slice(320, 330)}
_BEXT_TIME = slice(338, 346)  # samples since midnight
_BEXT_VERSION, _BEXT_LOUDNESS = slice(346, 348), slice(412, 422)  # Version 1 has no loudness.
_IXML_LOUDNESS = re.compile(rb"<((?:BWF_)?(?:\w*LOUDNESS|MAX_TRUE_PEAK)\w*)>.*?</\1>", re.S)
_SAMPLER = struct.Struct("<8xIII8xI4x")  # sample period, root note, its fraction, loops
_LOOP = struct.Struct("<IIII4xI")  # name, direction, first and last sample, count
_INSTRUMENT = struct.Struct("<Bbb4B")  # root note, the cents that tune it, the zone
_CUE = struct.Struct("<II4s8xI")  # name, place, chunk, sample
_ACID = struct.Struct("<IH6xIHHf")
_AIFF_INSTRUMENT = struct.Struct(">Bb4Bh6h")
_LAST_SAMPLE = 2**32 - 1


def read_chunks(chunks: Iterable[Chunk], sample_rate: int) -> Metadata:
    """A damaged chunk is left out: the sound is still worth converting."""
    found: dict[bytes, bytes] = {}
    for name, body in chunks:
        key = body[:4] if name == b"LIST" else name
        found[key] = found.get(key, b"") + body[4:] if name == b"LIST" else body
    values: dict[str, Any] = {"chunks": {name: found[name] for name in _PASSED_ON if name in found}}
    for read in (_tags, _broadcast, _instrument, _sampler, _markers, _beats, _aiff):
        with suppress(KeyError, struct.error):
            values |= read(found, sample_rate)
    return Metadata(**values)


def broadcast_tags(metadata: Metadata) -> Tags:
    """The texts of a Broadcast Wave chunk, for a format that has no such chunk."""
    chunk = metadata.chunks.get(b"bext", b"")
    return {name: (text,) for name, span in _BEXT_TEXTS.items() if (text := _text(chunk[span]))}


def write_chunks(metadata: Metadata, sample_rate: int, sample_count: int) -> Iterator[Chunk]:
    """All but the speakers, the cover, and the tags that an INFO list has no key for."""

    def sample(time_s: float) -> int:
        return min(round(time_s * sample_rate), sample_count, _LAST_SAMPLE)

    passed_on = dict(metadata.chunks)
    if metadata.start_s is not None:
        bext = bytearray(passed_on.get(b"bext", b"").ljust(_BEXT_BYTES, b"\0"))
        bext[_BEXT_TIME] = struct.pack("<Q", round(metadata.start_s * sample_rate) % 2**64)
        bext[_BEXT_VERSION] = struct.pack("<H", any(bext[_BEXT_VERSION]))
        bext[_BEXT_LOUDNESS] = bytes(10)
        passed_on[b"bext"] = bytes(bext)
    if b"iXML" in passed_on:  # Its timestamp names a rate of its own, and stays true.
        notes = _IXML_LOUDNESS.sub(b"", passed_on[b"iXML"])
        passed_on[b"iXML"] = re.sub(rb"(?<=<FILE_SAMPLE_RATE>)\d+", b"%d" % sample_rate, notes)
    yield from passed_on.items()
    tags = metadata.tags.items()
    if info := [
        (key, _bytes("; ".join(texts))) for name, texts in tags if (key := _info_key(name))
    ]:
        yield b"LIST", b"INFO" + packed(info)

    root_note = min(max(60 if metadata.root_note is None else metadata.root_note, 0), 127)
    loops = []
    for number, loop in enumerate(metadata.loops):
        start, stop = loop.span(sample_rate, min(sample_count, _LAST_SAMPLE))
        if start < stop:
            loops.append(_LOOP.pack(number, loop.direction, start, stop - 1, loop.play_count))
    if loops or metadata.root_note is not None:
        root = divmod(round(root_note * 2**32), 2**32)
        yield b"smpl", _SAMPLER.pack(round(1e9 / sample_rate), *root, len(loops)) + b"".join(loops)
    if metadata.zone:
        cents = round(100 * (round(root_note) - root_note))
        yield b"inst", _INSTRUMENT.pack(round(root_note), cents, *metadata.zone)
    if metadata.beats:
        yield b"acid", _ACID.pack(*metadata.beats)
    if metadata.markers:
        cues, details = [struct.pack("<I", len(metadata.markers))], []
        for number, (time_s, length_s, label) in enumerate(metadata.markers, 1):
            cues.append(_CUE.pack(number, sample(time_s), b"data", sample(time_s)))
            details.append((b"labl", struct.pack("<I", number) + _bytes(label)))
            if length_s:
                details.append((b"ltxt", struct.pack("<II4s8x", number, sample(length_s), b"rgn ")))
        yield b"cue ", b"".join(cues)
        yield b"LIST", b"adtl" + packed(details)


def _info_key(name: str) -> bytes | None:
    """Where a tag goes in a WAV file's INFO list. Those that have no name here go by their key."""
    is_key = re.fullmatch("I[A-Z0-9]{3}", name) and name.encode() not in _INFO_TAGS
    return NAMES[name].info if name in NAMES else name.encode() if is_key else None


def packed(chunks: Iterable[Chunk]) -> bytes:
    return b"".join(
        name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2) for name, body in chunks
    )


def unpacked(content: bytes) -> list[Chunk]:
    return [(name, content[at : at + size]) for name, at, size in chunks_in(content, 0, "little")]


def _text(content: bytes) -> str:
    return decoded(content.partition(b"\0")[0])


def _bytes(text: str) -> bytes:
    return text.encode() + b"\0"


def _tags(found: dict[bytes, bytes], _: int) -> dict[str, Any]:
    names = _INFO_TAGS | {b"IPRT": "track", b"IBPM": "bpm"}
    tags: Tags = {}
    for key, body in unpacked(found[b"INFO"]):
        name, text = names.get(key) or _text(key), _text(body)
        if text and key != b"ISFT" and text not in tags.get(name, ()):
            tags[name] = (*tags.get(name, ()), text)
    return {"tags": tags}


def _broadcast(found: dict[bytes, bytes], rate: int) -> dict[str, Any]:
    return {"start_s": struct.unpack("<Q", found[b"bext"][_BEXT_TIME])[0] / rate}


def _instrument(found: dict[bytes, bytes], _: int) -> dict[str, Any]:
    note, cents, *zone = _INSTRUMENT.unpack_from(found[b"inst"])
    return {"root_note": note - cents / 100, "zone": Zone(*zone)}


def _sampler(found: dict[bytes, bytes], rate: int) -> dict[str, Any]:
    _, note, fraction, count = _SAMPLER.unpack_from(body := found[b"smpl"])
    count = min(count, (len(body) - _SAMPLER.size) // _LOOP.size)
    rows = _LOOP.iter_unpack(body[_SAMPLER.size :][: count * _LOOP.size])
    loops = tuple(Loop(first / rate, (last + 1) / rate, way, n) for _, way, first, last, n in rows)
    return {"root_note": note + fraction / 2**32, "loops": loops}


def _markers(found: dict[bytes, bytes], rate: int) -> dict[str, Any]:
    (count,) = struct.unpack_from("<I", body := found[b"cue "])
    details = {(kind, rest[:4]): rest[4:] for kind, rest in unpacked(found.get(b"adtl", b""))}
    markers = []
    for number, *_, sample in _CUE.iter_unpack(body[4 : 4 + count * _CUE.size]):
        label, region = (
            details.get((k, struct.pack("<I", number)), b"") for k in (b"labl", b"ltxt")
        )
        length = int.from_bytes(region[:4], "little")
        markers.append(Marker(sample / rate, length / rate, _text(label)))
    return {"markers": tuple(markers)}


def _beats(found: dict[bytes, bytes], _: int) -> dict[str, Any]:
    beats = Beats(*_ACID.unpack_from(found[b"acid"]))
    return {"beats": beats} if 0 <= beats.tempo_bpm < 1e6 else {}


def _aiff(found: dict[bytes, bytes], rate: int) -> dict[str, Any]:
    """AIFF's loops run between two of its markers."""
    body, at, markers = found.get(b"MARK", b""), 2, {}
    for _ in range(int.from_bytes(body[:2])):
        number, sample, size = struct.unpack_from(">hIB", body, at)
        markers[number] = Marker(sample / rate, 0, _text(body[at + 7 : at + 7 + size]))
        at += 7 + size + 1 - size % 2
    values: dict[str, Any] = {"markers": tuple(markers.values())} if markers else {}
    if b"INST" in found:
        note, cents, *zone, gain_db = (fields := _AIFF_INSTRUMENT.unpack_from(found[b"INST"]))[:7]
        loops = tuple(
            Loop(markers[first].time_s, markers[last].time_s, way - 1)
            for way, first, last in (fields[7:10], fields[10:])
            if way in (1, 2) and {first, last} <= markers.keys()
        )
        gain_db = min(max(gain_db, -64), 64)
        values |= {"root_note": note - cents / 100, "zone": Zone(gain_db, *zone), "loops": loops}
    return values
