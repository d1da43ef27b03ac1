"""Reading tags and speakers in any format, and writing ID3, with the FFmpeg inside PyAV."""

import io
import re
from contextlib import suppress
from pathlib import Path

import av

from resine.files import ffmpeg
from resine.files.containers import Layout
from resine.files.metadata.values import SPEAKERS
from resine.files.text import decoded

# These describe how the input was encoded or how loud it was, which is not true of the output.
_OUTDATED = re.compile(
    r"(?i)encoder.*|software|.*_brands?|minor_version|handler_name|vendor_id|duration|itun.*|tlen"
    r"|(replaygain|r128|mp3gain|id3v2_priv|_statistics|number_of|waveformat|wmfsdk).*|bps.*|isvbr"
    r"|metadata_block_picture|coverart.*|cuesheet"
)
_LONGEST_TAG = 2**20  # Anything longer is a picture, or some program's own data.


def read_tags(path: Path, layout: Layout) -> tuple[dict[str, str], tuple[str, ...]] | None:
    """The tags, and the speaker of each channel if all have one."""
    with suppress(av.FFmpegError), ffmpeg.open_container(path, layout) as container:
        stream = ffmpeg.sound_track(path, container)
        own = stream.metadata if container.format.name == "ogg" else {}  # Ogg tags its streams.
        tags = {
            _text(name): _text(text)
            for name, text in (container.metadata | own).items()
            if 0 < len(text) < _LONGEST_TAG and not _OUTDATED.fullmatch(name)
        }
        speakers = tuple(channel.name for channel in stream.layout.channels)
        known = len(set(speakers) & set(SPEAKERS)) == len(speakers)
        return tags, speakers if known else ()
    return None


def id3_tag(tags: dict[str, str]) -> bytes:
    """It is all that an MP3 file without sound holds."""
    options = {"write_xing": "0", "fflags": "+bitexact"}  # without the encoder's name
    with av.open(content := io.BytesIO(), "w", "mp3", container_options=options) as output:
        output.metadata.update(tags)
        output.add_stream("mp3", rate=44100)
        output.start_encoding()
    return content.getvalue()


def _text(escaped: str) -> str:
    return decoded(escaped.encode(errors="surrogateescape"))
