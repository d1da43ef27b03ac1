"""What a file's own structure says about it.

The decoders return part of a truncated file without a word, and libsndfile stops early on
streamed and joined files. So the structure is checked first, and it picks the decoder.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from resine.files import mpeg
from resine.files.mpeg import Content

ByteOrder = Literal["big", "little"]

_HEAD_BYTES = 8192

_SIGNATURES = {
    "wav": rb"(RIFF|RIFX|RF64|BW64)....WAVE",
    "w64": rb"riff\x2e\x91\xcf\x11",
    "aiff": rb"FORM....AIF[FC]",
    "caf": rb"caff\x00\x01",
    "au": rb"\.snd\x00",
    "flac": rb"fLaC",
    "ogg": rb"OggS\x00",
    "mp4": rb"....ftyp(?!hei|hev|mif1|msf1|avi[fs]|crx )|\x00...(moov|mdat|wide)",  # not photos
    "matroska": rb"\x1a\x45\xdf\xa3",
    "avi": rb"RIFF....AVI ",
    "asf": rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11",
    "video": rb"FLV\x01|\x00\x00\x01\xba|(G[\x00-\x1f\x40-\x5f].{186}){4}G",
    "other": rb"\xff[\xf0\xf1\xf8\xf9]|wvpk|MAC [^ ]\x0f|TTA1|#!AMR|NIST_1A",
}
UNREAD_FORMATS = {
    "DSF": rb"DSD \x1c\x00",
    "DSDIFF": rb"FRM8.{8}DSD ",
    "TAK": rb"tBaK",
    "Musepack": rb"MPCK|MP\+[\x07\x17]",
    "OptimFROG": rb"OFR[ X].\x00\x00\x00",
    "Shorten": rb"ajkg[\x00-\x03]",
    "RealMedia": rb"\.RMF\x00|\.ra\xfd",
    "TrueHD": rb"....\xf8\x72\x6f[\xba\xbb]",
    "ATRAC": rb"ea3\x03|EA3\x01",
    "SoX": rb"\.SoX|XoS\.",
    "REX": rb"CAT ....REX2",
}
MAY_LACK_SOUND = {"ogg", "mp4", "matroska", "avi", "asf", "video"}

# What FFmpeg, SoX, arecord and others put in a size field when they cannot go back to fill it in.
_UNKNOWN_SIZES = (range(0x7EFF_FF00, 0x7F00_0100), range(0x7FFE_FF00, 0x8000_0100))


@dataclass(frozen=True)
class Layout:
    truncated: bool = False
    start: int = 0  # of the container, after an ID3 tag
    is_known: bool = True  # as a format, by how it starts
    unread_format: str | None = None
    needs_ffmpeg: bool = False
    in_vorbis_order: bool = False
    ffmpeg_format: str | None = None
    ignore_length: bool = False  # The sound runs to the end of the file, whatever the header says.
    byte_ranges: tuple[tuple[int, int], ...] = ()  # to decode one by one
    duration_s: float | None = None
    unpadded_count: int | None = None  # samples that went into a lossy encoder
    track_lengths: tuple[int, ...] = ()  # of an MP4, each in its own time base
    warnings: tuple[str, ...] = ()


def identify(content: Content) -> str | None:
    """The kind of container, from the content alone."""
    start = mpeg.skip_id3(content)
    head = content[start : start + _HEAD_BYTES]
    for kind, signature in (_SIGNATURES | UNREAD_FORMATS).items():
        if re.match(signature, head, re.S):
            return kind
    if mpeg.starts_with_frames(content, start):
        return "mp3"
    if start:
        return "other" if mpeg.find_frames(content, start, start + _HEAD_BYTES) is None else "mp3"
    return None


def inspect(content: Content) -> Layout:
    kind = identify(content)
    if kind is None and mpeg.find_frames(content, 0, _HEAD_BYTES) is not None:
        kind = "mp3"  # cut from a stream, so that it starts within a frame
    if kind in UNREAD_FORMATS:
        return Layout(unread_format=kind)
    # Some taggers put ID3 in front of any format, where the decoders do not expect it.
    start = 0 if kind == "mp3" else mpeg.skip_id3(content)
    with memoryview(content)[start:] as rest:
        return replace(_layout(kind, rest), start=start)


def _layout(kind: str | None, content: Content) -> Layout:
    """Most containers say near their start how long they are."""
    present = len(content)
    match kind:
        case "wav":
            return _wav(content)
        case "w64":
            return Layout(truncated=present < _number(content, 16, 8, "little") < 2**62)
        case "aiff":
            for name, body, size in chunks_in(content, 12, "big"):
                if name == b"SSND":
                    return Layout(truncated=body + size > present + 1 and not _is_unknown(size))
            return Layout(truncated=True)
        case "caf":
            ends = [at + size for _, at, size in chunks_in(content, 8, "big", 8) if size < 2**63]
            return Layout(truncated=max(ends, default=0) > present)
        case "au":
            start, size = _number(content, 4, 4, "big"), _number(content, 8, 4, "big")
            return Layout(truncated=start + size > present and not _is_unknown(size))
        case "avi":
            size = _number(content, 4, 4, "little")
            return Layout(truncated=8 + size > present and not _is_unknown(size), needs_ffmpeg=True)
        case "asf":
            properties = bytes(content[: 2**24]).find(b"\xa1\xdc\xab\x8c\x47\xa9\xcf\x11")
            size = _number(content, properties + 40, 8, "little") if properties >= 0 else 0
            return Layout(truncated=size > present, needs_ffmpeg=True)
        case "flac":
            sample_count = _number(content, 21, 5, "big") % 2**36
            return Layout(needs_ffmpeg=sample_count == 0)
        case "ogg":
            return _ogg(content)
        case "mp4":
            return _mp4(content)
        case "matroska":
            return _matroska(content)
        case "mp3":
            return _mp3(content)
    # libsndfile's MP3 decoder, which tries whatever starts with 0xFF, prints its complaints.
    return Layout(is_known=bool(kind), needs_ffmpeg=bool(kind) or content[0] == 0xFF)


def _number(content: Content, start: int, size: int, order: ByteOrder) -> int:
    return int.from_bytes(content[start : start + size], order)


def chunks_in(
    content: Content, position: int, order: ByteOrder, size_bytes: int = 4
) -> Iterator[tuple[bytes, int, int]]:
    """Name, start of the body and size of each chunk in a RIFF, AIFF or CAF file."""
    long_size = None  # RF64 keeps the size of its sound in a chunk of its own.
    while (body := position + 4 + size_bytes) <= len(content) and content[position]:
        name = bytes(content[position : position + 4])
        size = _number(content, position + 4, size_bytes, order)
        if name == b"ds64":
            long_size = _number(content, body + 8, 8, "little")
        elif name == b"data" and long_size is not None:
            size = long_size
        yield name, body, size
        position = body + size
        # An odd size is followed by a spare byte, which some programs leave out.
        is_name = bytes(content[position : position + 1]).isalpha()
        position += size % 2 and size_bytes == 4 and not is_name


def _is_unknown(size: int) -> bool:
    return size >= 0xFFFF_FF00 or any(size in sizes for sizes in _UNKNOWN_SIZES)


def _wav(content: Content) -> Layout:
    order: ByteOrder = "big" if content[:4] == b"RIFX" else "little"
    holds_mp3 = False
    for name, body, size in chunks_in(content, 12, order):
        if name == b"fmt ":
            holds_mp3 = _number(content, body, 2, order) == 0x55
        elif name == b"data":
            present = len(content) - body
            if content[12:16] == b"ds64":
                streamed = size == 0
            else:
                only_tags_follow = content[body : body + 4] in (b"LIST", b"id3 ", b"ID3 ")
                streamed = (
                    (size == 0 and not only_tags_follow)
                    or (size > present and _is_unknown(size))
                    or present >= 2**32
                )
            if streamed:
                return Layout(needs_ffmpeg=True, ffmpeg_format="wav", ignore_length=True)
            # Many programs count a padding byte that they never write.
            return Layout(truncated=size > present + 1, needs_ffmpeg=holds_mp3)
    return Layout(truncated=_number(content, 4, 4, order) + 8 > len(content))


def _ogg(content: Content) -> Layout:
    position = streams = ended = 0
    while content[position : position + 4] == b"OggS":
        header = bytes(content[position : position + 27]).ljust(27, b"\x00")
        streams += bool(header[5] & 2)
        ended += bool(header[5] & 4)
        body = position + 27 + header[26]
        position = body + sum(content[position + 27 : body])
    if position > len(content):
        return Layout(truncated=True)
    # Some voice recorders never mark the end, so whole pages without the mark are not refused.
    unmarked = ("the Ogg stream has no end mark, so it may be truncated",)
    opus = re.search(rb"OpusHead.{10}(.)", content[:100], re.S)  # Only family 1 is surround sound.
    return Layout(
        in_vorbis_order=not opus or opus[1] == b"\x01",
        needs_ffmpeg=streams > 1,
        warnings=unmarked if ended < streams else (),
    )


def _mp4(content: Content) -> Layout:
    position, index = 0, None
    while re.fullmatch(rb"[\w ]{4}", name := bytes(content[position + 4 : position + 8])):
        size = _number(content, position, 4, "big")
        if size == 1:
            size = _number(content, position + 8, 8, "big")
        if name == b"moov":
            index = content[position : position + size if size else None]
        position += size if size >= 8 else len(content) - position
    if index is None or position > len(content):
        return Layout(truncated=True)
    headers = re.findall(rb"mdhd(?:\x00.{15}(.{4})|\x01.{23}(.{8}))", index, re.S)
    lengths = tuple(int.from_bytes(short + long) for short, long in headers)
    return Layout(needs_ffmpeg=True, track_lengths=lengths)


def _matroska(content: Content) -> Layout:
    """Step over elements of known size, and into the others, which live recorders write."""
    position = 0
    while position < len(content) and content[position]:
        is_segment = content[position : position + 4] == b"\x18\x53\x80\x67"
        position += 9 - content[position].bit_length()
        width = 9 - _number(content, position, 1, "big").bit_length()
        unknown = 2 ** (7 * width) - 1
        size = _number(content, position, width, "big") & unknown
        position += width + (0 if size == unknown else size)
        if is_segment and size not in (0, unknown):
            break
    return Layout(truncated=position > len(content), needs_ffmpeg=True)


def _mp3(content: Content) -> Layout:
    runs = mpeg.find_runs(content)
    promised = sum(run.promised_frames or 0 for run in runs)
    return Layout(
        truncated=runs[-1].stop > len(content) or sum(run.frames for run in runs) < promised,
        needs_ffmpeg=True,
        ffmpeg_format="mp3",
        byte_ranges=tuple((run.start, run.stop) for run in runs),
        duration_s=sum(run.duration_s for run in runs),
        unpadded_count=mpeg.unpadded_count(content, runs[0]) if len(runs) == 1 else None,
    )
