"""One sound saved in each of the ways that people's programs save it."""

import io
from fractions import Fraction
from functools import partial

import av
import numpy as np
import soundfile


class _Pipe(io.RawIOBase):
    """Cannot seek, so an encoder cannot go back to fill in its header."""

    def __init__(self):
        self.content = b""

    def writable(self):
        return True

    def write(self, data):
        self.content += bytes(data)
        return len(data)


def with_libsndfile(container, subtype, samples, rate, **settings):
    file = io.BytesIO()
    samples = np.atleast_2d(samples).T
    soundfile.write(file, samples, rate, subtype, format=container, **settings)
    return file.getvalue()


def with_ffmpeg(
    container,
    codec,
    samples,
    rate,
    *,
    streamed=False,
    video=False,
    tags=(),
    layout=None,
    codec_options=None,
    **options,
):
    """`codec` None leaves the sound out."""
    samples = np.atleast_2d(samples)
    file = _Pipe() if streamed else io.BytesIO()
    with av.open(file, "w", format=container, options=options) as output:
        output.metadata.update(tags)
        picture = output.add_stream("mpeg4", rate=5, width=32, height=32) if video else None
        if codec:
            layout = layout or {1: "mono", 2: "stereo", 6: "5.1"}[len(samples)]
            sound = output.add_stream(codec, rate=rate, layout=layout, options=codec_options)
            sound.bit_rate = 96_000 * min(len(samples), 4)
        if picture:
            for _ in range(10):
                black = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
                output.mux(picture.encode(black))
            output.mux(picture.encode())
        if codec:
            for start in range(0, samples.shape[1], 1000):
                block = samples[:, start : start + 1000].T.reshape(1, -1).copy()
                frame = av.AudioFrame.from_ndarray(block, "flt", layout)
                frame.sample_rate, frame.pts, frame.time_base = rate, start, Fraction(1, rate)
                output.mux(sound.encode(frame))
            output.mux(sound.encode())
    return file.content if streamed else file.getvalue()


def _wav_with_sizes(size, samples, rate):
    content = bytearray(with_libsndfile("WAV", "PCM_16", samples, rate))
    content[4:8] = content[40:44] = size.to_bytes(4, "little")
    return bytes(content)


def _mp3_without_header(samples, rate):
    """Variable bit rate, and no Xing frame to give the length."""
    content = with_libsndfile("MP3", None, samples, rate, bitrate_mode="VARIABLE")
    return content[content.index(content[:2], 100) :]


WAV_SUBTYPES = ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW")

# Each takes (samples, rate) and gives the file's bytes.
EXACT_LENGTH = {
    **{f"wav-{subtype}": partial(with_libsndfile, "WAV", subtype) for subtype in WAV_SUBTYPES},
    "wav-extensible": partial(with_libsndfile, "WAVEX", "PCM_24"),
    "wav-big-endian": partial(with_libsndfile, "WAV", "PCM_16", endian="BIG"),
    "wav-streamed": partial(with_ffmpeg, "wav", "pcm_s24le", streamed=True),
    "wav-size-zero": partial(_wav_with_sizes, 0),
    "wav-size-sox": partial(_wav_with_sizes, 0x7FFFF000),
    "rf64": partial(with_libsndfile, "RF64", "PCM_24"),
    "rf64-streamed": partial(with_ffmpeg, "wav", "pcm_s16le", streamed=True, rf64="always"),
    "w64": partial(with_libsndfile, "W64", "PCM_16"),
    "aiff": partial(with_libsndfile, "AIFF", "PCM_24"),
    "aiff-float": partial(with_libsndfile, "AIFF", "FLOAT"),
    "aiff-streamed": partial(with_ffmpeg, "aiff", "pcm_s16be", streamed=True),
    "caf": partial(with_libsndfile, "CAF", "PCM_16"),
    "au": partial(with_libsndfile, "AU", "PCM_16"),
    "flac": partial(with_libsndfile, "FLAC", "PCM_24"),
    "flac-streamed": partial(with_ffmpeg, "flac", "flac", streamed=True),
    "vorbis": partial(with_libsndfile, "OGG", "VORBIS"),
    "opus": partial(with_ffmpeg, "ogg", "libopus"),
    "mp3": partial(with_ffmpeg, "mp3", "libmp3lame"),
    "mp3-variable": partial(with_libsndfile, "MP3", None, bitrate_mode="VARIABLE"),
    "m4a": partial(with_ffmpeg, "ipod", "aac"),
    "m4a-lossless": partial(with_ffmpeg, "ipod", "alac"),
    "webm": partial(with_ffmpeg, "webm", "libopus"),
    "webm-live": partial(with_ffmpeg, "webm", "libopus", streamed=True),
    "mp4-video": partial(with_ffmpeg, "mp4", "aac", video=True),
    "mkv-video": partial(with_ffmpeg, "matroska", "flac", video=True),
    "avi-video": partial(with_ffmpeg, "avi", "pcm_s16le", video=True),
    "wavpack": partial(with_ffmpeg, "wv", "wavpack"),
}
PADDED = {
    "mp3-no-header": _mp3_without_header,
    "aac": partial(with_ffmpeg, "adts", "aac"),
    "mp4-fragmented": partial(with_ffmpeg, "mp4", "aac", movflags="frag_keyframe+empty_moov"),
    "wma": partial(with_ffmpeg, "asf", "wmav2"),
}
FORMATS = EXACT_LENGTH | PADDED
