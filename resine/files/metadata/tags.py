"""Tags and speakers in every format but WAV's own, through the FFmpeg inside PyAV."""

import io
import re
from contextlib import suppress
from itertools import chain, pairwise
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
_EXACT = {"fflags": "+bitexact"}  # no name of the encoder, and no random serial number


def read_tags(path: Path, layout: Layout) -> tuple[dict[str, str], tuple[str, ...]] | None:
    """The tags, and the speaker of each channel if all have one."""
    with suppress(av.FFmpegError), ffmpeg.open_container(path, layout) as container:
        stream = ffmpeg.sound_track(path, container)
        own = stream.metadata if container.format.name == "ogg" else {}  # Ogg tags its streams.
        tags = {
            _text(name): _text(text)
            for name, text in (container.metadata | own).items()
            if text and not _OUTDATED.fullmatch(name)
        }
        speakers = tuple(channel.name for channel in stream.layout.channels)
        known = len(set(speakers) & set(SPEAKERS)) == len(speakers)
        return tags, speakers if known else ()
    return None


def id3_tag(tags: dict[str, str]) -> bytes:
    """It is all that an MP3 file without sound holds."""
    options = {"write_xing": "0", **_EXACT}
    with av.open(content := io.BytesIO(), "w", "mp3", container_options=options) as output:
        output.metadata.update(tags)
        output.add_stream("mp3", rate=44100)
        output.start_encoding()
    return content.getvalue()


def copy_with_tags(source: Path, target: Path, kind: str, tags: dict[str, str], count: int) -> None:
    """Copy the `count` encoded samples of a FLAC or Ogg file as they are."""
    with (
        av.open(f"file:{source}", format=kind) as encoded,
        av.open(f"file:{target}", "w", kind, container_options=_EXACT) as output,
    ):
        # Vorbis comments take only printable ASCII in a name, and no "=".
        output.metadata.update(
            {re.sub("[^ -<>-}]", "_", name): text for name, text in tags.items()}
        )
        stream = output.add_stream_from_template(encoded.streams.audio[0])
        packets = (packet for packet in encoded.demux() if packet.size)
        position = None
        for packet, following in pairwise(chain(packets, [None])):
            assert packet is not None and packet.duration is not None
            # FFmpeg misplaces the packets of a short Ogg file, whose first one holds no samples.
            if position is None:
                position = -packet.duration if kind == "ogg" else 0
            packet.pts = packet.dts = position
            if following is None:
                packet.duration = count - position
            packet.stream, position = stream, position + packet.duration
            output.mux(packet)


def _text(escaped: str) -> str:
    return decoded(escaped.encode(errors="surrogateescape"))
