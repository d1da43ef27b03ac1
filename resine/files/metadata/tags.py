"""Reading tags and speakers in any format, and writing ID3, with the FFmpeg inside PyAV."""

import io
import re
from contextlib import suppress
from pathlib import Path

import av

from resine.files import ffmpeg
from resine.files.containers import Layout
from resine.files.metadata.riff import INFO_TAGS
from resine.files.metadata.values import SPEAKERS
from resine.files.text import decoded

# These describe how the input was encoded or how loud it was, which is not true of the output.
_OUTDATED = re.compile(
    r"(?i)encoder.*|software|.*_brands?|minor_version|handler_name|vendor_id|duration|itun.*|tlen"
    r"|(replaygain|r128|mp3gain|id3v2_priv|_statistics|number_of|waveformat|wmfsdk).*|bps.*|isvbr"
    r"|metadata_block_picture|coverart.*|cuesheet"
)
_SILENT_MP3 = 4 * b"\xff\xfb\x90\x00".ljust(417, b"\0")
_LONGEST_TAG = 2**20  # Anything longer is a picture, or some program's own data.


def read_tags(path: Path, layout: Layout) -> tuple[dict[str, str], tuple[str, ...]]:
    """The tags, and the speaker of each channel if all have one."""
    with suppress(av.FFmpegError), ffmpeg.open_container(path, layout) as container:
        stream = ffmpeg.sound_track(path, container)
        own = stream.metadata if container.format.name.startswith(("ogg", "matroska")) else {}
        speakers = tuple(channel.name for channel in stream.layout.channels)
        known = len(set(speakers) & set(SPEAKERS)) == len(speakers)
        return _lasting(own | container.metadata), speakers if known else ()
    return {}, ()


def read_id3(tag: bytes) -> dict[str, str]:
    """FFmpeg looks for ID3 beside few formats, so it gets the tag before a moment of MP3."""
    content = io.BytesIO(tag + _SILENT_MP3)
    with suppress(av.FFmpegError), av.open(content, "r", "mp3", metadata_errors="ignore") as file:
        return _lasting(file.metadata)
    return {}


def id3_tag(tags: dict[str, str]) -> bytes:
    """It is all that an MP3 file without sound holds."""
    options = {"write_xing": "0", "fflags": "+bitexact"}  # without the encoder's name
    with av.open(content := io.BytesIO(), "w", "mp3", container_options=options) as output:
        output.metadata.update(tags)
        output.add_stream("mp3", rate=44100)
        output.start_encoding()
    return content.getvalue()


def _lasting(tags: dict[str, str]) -> dict[str, str]:
    return {
        name.lower() if name.lower() in INFO_TAGS.values() else _text(name): _text(text)
        for name, text in tags.items()
        if 0 < len(text) < _LONGEST_TAG and not _OUTDATED.fullmatch(name)
    }


def _text(escaped: str) -> str:
    return decoded(escaped.encode(errors="surrogateescape"))
