"""Reading tags, the cover, chapters and the speakers of any format, with FFmpeg and tinytag."""

import io
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer
from tinytag import TinyTag, TinyTagException

from resine.files import ffmpeg
from resine.files.containers import Layout
from resine.files.metadata.tag_names import Tags, usual_name
from resine.files.metadata.values import SPEAKERS, Cover, Marker, Metadata
from resine.files.reading import FileFrom
from resine.files.text import decoded

# These describe how the input was encoded or how loud it was, which is not true of the output.
_OUTDATED = re.compile(
    r"(?i)encoder.*|software|.*_brands?|minor_version|handler_name|vendor_id|duration|tlen|isvbr"
    r"|(comment-)?itun.*|(id3v2_priv|_statistics|number_of|waveformat|wmfsdk|bps).*"
    r"|(replaygain|r128|mp3gain|loudness|(max_?)?(true_?)?peak).*|(.*[ _])?(loudness|peak)"
    r"|metadata_block_picture|coverart.*|cuesheet"
)
_MISSED_BY_FFMPEG = ("bpm", "conductor")
_SILENT_MP3 = 4 * b"\xff\xfb\x90\x00".ljust(417, b"\0")
_LONGEST_TAG = 2**20  # Anything longer is a picture, or some program's own data.


def read_tags(path: Path, start: int) -> Metadata:
    """Of the container that begins `start` bytes into the file."""
    with (
        suppress(av.FFmpegError),
        ffmpeg.open_container(path, Layout(start=start)) as container,
        io.BufferedReader(FileFrom(path, start)) as file,
    ):
        stream = ffmpeg.sound_track(path, container)
        own = stream.metadata if container.format.name.startswith(("ogg", "matroska")) else {}
        found = _described(container, own | container.metadata, file)
        speakers = tuple(channel.name for channel in stream.layout.channels)
        are_known = len(set(speakers) & set(SPEAKERS)) == len(speakers)
        return replace(found, speakers=speakers) if are_known else found
    return Metadata()


def read_id3(tag: bytes) -> Metadata:
    """FFmpeg looks for ID3 beside few formats, so it gets the tag before a moment of MP3."""
    file = io.BytesIO(tag + _SILENT_MP3)
    with suppress(av.FFmpegError), av.open(file, "r", "mp3", metadata_errors="ignore") as container:
        return _described(container, container.metadata, file)
    return Metadata()


def _described(container: InputContainer, tags: dict[str, str], file: BinaryIO) -> Metadata:
    # They came with PyAV 16, which older Macs cannot install.
    chapters = container.chapters() if hasattr(container, "chapters") else []
    markers = tuple(
        Marker(
            float(each["start"] * each["time_base"]), 0, _text(each["metadata"].get("title", ""))
        )
        for each in chapters
        if each["start"] >= 0 and each["time_base"]
    )
    return Metadata(cover=_cover(container), markers=markers, tags=_tags(tags, file))


def _tags(by_ffmpeg: dict[str, str], file: BinaryIO) -> Tags:
    """FFmpeg reads more formats, but joins or drops a tag's values; tinytag lists them."""
    listed = _listed_values(file)
    tags = {name: listed[name] for name in _MISSED_BY_FFMPEG if listed.get(name)}
    if "artists" in map(str.lower, by_ffmpeg):
        # This tag names each artist of a joint credit, and tinytag adds it to the credit.
        names = listed.get("artist", ())
        parts = tuple(name for name in names if sum(name in other for other in names) > 1)
        listed["artists"] = parts or names
        listed["artist"] = tuple(name for name in names if name not in parts)
    for own_name, text in by_ffmpeg.items():
        if 0 < len(text) < _LONGEST_TAG and not _OUTDATED.fullmatch(own_name):
            name = usual_name(_text(own_name))
            values = listed.get(name.lower(), ())
            values = values if len(values) > 1 else (*tags.get(name, ()), _text(text))
            tags[name] = tuple(dict.fromkeys(values))
    if tags.get("performer") == tags.get("conductor", ())[:1]:  # FFmpeg's name for ID3's conductor
        del tags["performer"]
    return tags


def _listed_values(file: BinaryIO) -> Tags:
    with suppress(TinyTagException):
        file.seek(0)
        return {
            usual_name(name): tuple(filter(None, re.split("\0\ufeff?", "\0".join(values))))
            for name, values in TinyTag.get(file_obj=file, duration=False).as_dict().items()
            if isinstance(values, list)
        }
    return {}


def _cover(container: InputContainer) -> Cover | None:
    """The front cover, or else the first picture."""
    attached = av.stream.Disposition.attached_pic
    pictures = [stream for stream in container.streams.video if stream.disposition & attached]
    pictures.sort(key=lambda stream: stream.metadata.get("comment") != "Cover (front)")
    if not pictures or pictures[0].codec_context is None:
        return None
    kind = pictures[0].codec_context.name.replace("mjpeg", "jpeg")
    return Cover(f"image/{kind}", bytes(next(container.demux(pictures[0]))))


def _text(escaped: str) -> str:
    return decoded(escaped.encode(errors="surrogateescape"))
