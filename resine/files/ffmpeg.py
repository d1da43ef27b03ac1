"""Decoding with the FFmpeg inside PyAV, for what libsndfile cannot read or misreads."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer

from resine.core.errors import AudioError
from resine.files.containers import Layout

# FFmpeg also reads playlists, which would make it open other files and addresses.
_DEMUXERS = (
    "wav,w64,aiff,caf,au,flac,ogg,mp3,aac,mov,matroska,avi,asf,flv,mpeg,mpegts,mxf,"
    "ac3,eac3,dts,wv,ape,tta,amr,nistsphere,g722"
)
_DAMAGED = "the file is truncated or damaged at its start"
_UNKNOWN = "not an audio file, or in a format that Resine does not read"
_LONGEST_PADDING = 4096  # samples that an AAC encoder adds to fill its last frames
_COARSEST_MOVIE_TICK_S = Fraction(1, 600)


class Header(NamedTuple):
    sample_rate: int
    channel_count: int
    duration_s: float | None  # may be a guess from the bit rate
    unpadded_count: int | None
    edit_list_is_short: bool = False  # by rounding, which can cost the last packet


def lacks_sound(path: Path) -> bool:
    """True for a video that opens well and has no sound track."""
    try:
        with open_container(path, Layout()) as container:
            return not container.streams.audio
    except av.FFmpegError:
        return False


def read_header(path: Path, layout: Layout) -> Header:
    unreadable = f"{path}: {_DAMAGED if layout.is_known else _UNKNOWN}"
    try:
        with open_container(path, layout, *layout.byte_ranges[:1]) as container:
            stream = sound_track(path, container)
            duration_s = container.duration / av.time_base if container.duration else None
            if layout.ignore_length and stream.bit_rate:
                duration_s = 8 * path.stat().st_size / stream.bit_rate
            # Only a decoded frame tells the true rate and channels of HE-AAC.
            packets = container.demux(stream)
            first = next(packets)
            frame = next((f for packet in chain([first], packets) for f in packet.decode()), None)
            length_s = _recorded_length_s(stream, min(first.pts or 0, 0), layout)
            is_short = (
                stream.codec_context.name in ("aac", "alac")
                and -_LONGEST_PADDING <= (first.pts or 0) <= 0
                and (length_s or 0) > (stream.duration or 0) * (stream.time_base or 0)
            )
    except av.FFmpegError as error:
        raise AudioError(unreadable) from error
    if frame is None:
        if layout.ignore_length:
            raise AudioError(f"{path}: the file holds no samples")
        raise AudioError(unreadable)
    rate, channels = frame.sample_rate, frame.layout.nb_channels
    if length_s:
        return Header(rate, channels, float(length_s), round(length_s * rate), is_short)
    return Header(rate, channels, layout.duration_s or duration_s, layout.unpadded_count)


def decode(path: Path, layout: Layout, header: Header) -> Generator[np.ndarray, None, None]:
    """Short [samples, channels] pieces, all at the header's rate and channel count."""
    done = 0
    try:
        for byte_range in layout.byte_ranges or [None]:
            with open_container(
                path, layout, byte_range, edits=not header.edit_list_is_short
            ) as container:
                stream = sound_track(path, container)
                pieces = _as_float(_frames(container, stream, layout), header)
                for piece in _without_padding(pieces, header.unpadded_count):
                    done += len(piece)
                    yield piece
    except (av.FFmpegError, EOFError) as error:
        time_s = done / header.sample_rate
        raise AudioError(f"{path}: the file is truncated or damaged at {time_s:.2f} s") from error


def open_container(
    path: Path, layout: Layout, byte_range: tuple[int, int] | None = None, *, edits: bool = True
) -> InputContainer:
    url = f"file:{path}"  # Otherwise a colon in the name would pick a protocol.
    options = {"format_whitelist": _DEMUXERS, "protocol_whitelist": "file,subfile"}
    if layout.ignore_length:
        options["ignore_length"] = "1"
    if not edits:
        options["advanced_editlist"] = "0"  # The encoder's delay is still skipped.
    if layout.start:
        byte_range = layout.start, path.stat().st_size
    if byte_range:
        url = f"subfile:{url}"
        options |= {"start": str(byte_range[0]), "end": str(byte_range[1])}
    return av.open(
        url,
        "r",
        format=layout.ffmpeg_format,
        container_options=options,
        metadata_errors="surrogateescape",
    )


def sound_track(path: Path, container: InputContainer) -> av.AudioStream:
    playable = [stream for stream in container.streams.audio if stream.codec_context is not None]
    if not playable:
        cause = "sound is in a codec that Resine does not read" if container.streams.audio else None
        raise AudioError(f"{path}: the {cause or 'file has no sound track'}")
    default = av.stream.Disposition.default
    return next((stream for stream in playable if stream.disposition & default), playable[0])


def _frames(
    container: InputContainer, stream: av.AudioStream, layout: Layout
) -> Iterator[av.AudioFrame]:
    # Raw samples are read in packets of a fixed size, so their last one is always "cut short".
    is_framed = not (layout.ignore_length or stream.codec_context.name.startswith(("pcm", "g722")))
    if stream.codec_context.name == "flac":
        stream.codec_context.options = {"err_detect": "crccheck+explode"}
    for packet in container.demux(stream):
        if packet.is_corrupt and is_framed:
            raise EOFError
        for frame in packet.decode():
            frame.pts = None
            yield frame


def _as_float(frames: Iterator[av.AudioFrame], header: Header) -> Iterator[np.ndarray]:
    """Joined files and broadcasts change their rate or channels midway; the first ones hold."""
    for _, alike in groupby(frames, lambda x: (x.format.name, x.layout.name, x.sample_rate)):
        first = next(alike)
        same = first.layout.nb_channels == header.channel_count
        channels = first.layout if same else f"{header.channel_count}c"
        resampler = av.AudioResampler("flt", channels, header.sample_rate)
        for frame in chain([first], alike, [None]):  # None asks for the last samples.
            for result in resampler.resample(frame):
                yield result.to_ndarray().reshape(-1, header.channel_count)


def _recorded_length_s(stream: av.AudioStream, first_pts: int, layout: Layout) -> Fraction | None:
    """An MP4 records how long the sound was, but FFmpeg plays out the encoder's padding too."""
    if not layout.track_lengths or not stream.duration or not stream.time_base:
        return None
    with suppress(KeyError, IndexError, ValueError):  # Apple's encoders write a tag.
        return int(stream.container.metadata["iTunSMPB"].split()[3], 16) * stream.time_base
    # The edit list is rounded to the movie's coarse clock; the track's own length is not.
    edited_s = stream.duration * stream.time_base
    exact_s = [(length + first_pts) * stream.time_base for length in layout.track_lengths]
    return next((s for s in exact_s if abs(s - edited_s) <= _COARSEST_MOVIE_TICK_S), edited_s)


def _without_padding(pieces: Iterator[np.ndarray], length: int | None) -> Iterator[np.ndarray]:
    """Drop what comes after `length`, unless there is so much that the length must be wrong."""
    excess: list[np.ndarray] = []
    for piece in pieces:
        if length is None:
            yield piece
            continue
        yield piece[:length]
        if len(piece) > length:
            excess.append(piece[length:])
        length = max(length - len(piece), 0)
        if sum(map(len, excess)) > _LONGEST_PADDING:
            yield from excess
            length = None
