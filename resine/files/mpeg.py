"""The frames of an MP3 file, which has no container to say where the sound starts and ends."""

import mmap
import re
from dataclasses import dataclass
from typing import NamedTuple

Content = bytes | mmap.mmap | memoryview

_SYNC_OR_TAG = re.compile(rb"\xff[\xe2-\xff]|ID3")
_ID3_HEADER = re.compile(rb"ID3[\x02-\x04]\x00(.)([\x00-\x7f]{4})", re.S)
_LAME_TAG = re.compile(rb"(?:Xing|Info).{116}(?:LAME|Lav[cf]).{17}(.{3})", re.S)
_MPEG1_RATES_HZ = (44100, 48000, 32000)
_RATE_DIVISORS = {3: 1, 2: 2, 0: 4}  # by the version field: MPEG 1, 2 and 2.5
_MPEG1_LAYER2_KBPS = (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384)
_MPEG1_LAYER3_KBPS = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
_MPEG2_KBPS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_FRAMES_TO_TRUST = 3  # Other data holds a valid header now and then, but not this many in a row.


class _Frame(NamedTuple):
    size: int
    sample_count: int
    duration_s: float


@dataclass
class Run:
    """Frames that were encoded together. Joined files have one run each."""

    start: int
    stop: int
    promised_frames: int | None  # by a Xing or VBRI header
    frames: int = 0
    duration_s: float = 0


def skip_id3(content: Content, position: int = 0) -> int:
    """The position after any ID3v2 tags that start here."""
    while match := _ID3_HEADER.match(content[position : position + 10]):
        position += 10 + sum(byte << 7 * i for i, byte in enumerate(reversed(match[2])))
        position += 10 * bool(match[1][0] & 0x10)  # a footer
    return position


def starts_with_frames(content: Content, position: int) -> bool:
    """Whether several frames follow one another from here, or fewer that end the content."""
    for count in range(_FRAMES_TO_TRUST):
        frame = _frame_at(content, position)
        if frame is None:
            return count > 0 and position == len(content)
        position += frame.size
    return True


def find_frames(content: Content, position: int, stop: int) -> int | None:
    """The next place before `stop` where frames start, past tags and padding."""
    while match := _SYNC_OR_TAG.search(content, position, stop):
        if starts_with_frames(content, match.start()):
            return match.start()
        position = max(skip_id3(content, match.start()), match.start() + 1)
    return None


def find_runs(content: Content) -> list[Run]:
    """A run whose last frame is cut short stops past the end."""
    runs: list[Run] = []
    position = 0
    while position < len(content):
        frame = _frame_at(content, position)
        if frame is None:
            position = find_frames(content, position, len(content)) or len(content)
            continue
        promised = _promised_frames(bytes(content[position : position + 64]))
        if promised is not None or not runs or runs[-1].stop != position:
            runs.append(Run(position, position, promised))
        position += frame.size
        runs[-1].stop = position
        runs[-1].frames += 1
        runs[-1].duration_s += frame.duration_s
    return runs


def unpadded_count(content: Content, run: Run) -> int | None:
    """The exact length from a LAME tag. FFmpeg misses it where the sound fits in one frame."""
    frame = _frame_at(content, run.start)
    tag = _LAME_TAG.search(content[run.start : run.start + 200])
    if frame is None or tag is None or run.promised_frames != run.frames - 1:
        return None
    delay, padding = divmod(int.from_bytes(tag[1]), 2**12)
    return max((run.frames - 1) * frame.sample_count - delay - padding, 0) or None


def _frame_at(content: Content, position: int) -> _Frame | None:
    """Layers II and III at the standard bit rates; FFmpeg is left alone with the rest."""
    header = int.from_bytes(content[position : position + 4])
    version, layer = header >> 19 & 3, 4 - (header >> 17 & 3)
    bit_rate, rate, padding = header >> 12 & 15, header >> 10 & 3, header >> 9 & 1
    if header >> 21 != 0x7FF or version == 1 or layer not in (2, 3):
        return None
    if bit_rate in (0, 15) or rate == 3:
        return None
    mpeg1_kbps = _MPEG1_LAYER2_KBPS if layer == 2 else _MPEG1_LAYER3_KBPS
    kbps = (mpeg1_kbps if version == 3 else _MPEG2_KBPS)[bit_rate - 1]
    samples = 576 if layer == 3 and version != 3 else 1152
    rate_hz = _MPEG1_RATES_HZ[rate] // _RATE_DIVISORS[version]
    return _Frame(samples * 125 * kbps // rate_hz + padding, samples, samples / rate_hz)


def _promised_frames(frame: bytes) -> int | None:
    for offset in (13, 21, 36):  # after the side information, whose size varies
        if frame[offset : offset + 4] in (b"Xing", b"Info"):
            has_count = int.from_bytes(frame[offset + 4 : offset + 8]) & 1
            return int.from_bytes(frame[offset + 8 : offset + 12]) if has_count else 0
    return int.from_bytes(frame[50:54]) if frame[36:40] == b"VBRI" else None
