"""Audio files in. The content decides the format, not the name."""

import io
import mmap
import os
import stat
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from resine.core.audio import Audio, joined
from resine.core.chunks import chunk_seconds
from resine.core.errors import AudioError
from resine.core.limits import check_limits
from resine.files.atomic import os_reason
from resine.files.containers import Layout, inspect
from resine.files.encoding import VORBIS_ORDER
from resine.files.mpeg import Content

AudioSource = Audio | str | os.PathLike[str]
OnProgress = Callable[[float], None]  # the share of one file that is done, from 0 to 1

_BLOCK_SAMPLES = 2**16


@dataclass(frozen=True)
class AudioFile:
    """A file whose header has been read and checked; made by `open_audio`. It holds no handle."""

    path: Path
    sample_rate: int
    channel_count: int
    sample_count: int | None  # where it is known before decoding
    duration_s: float | None  # where the count is not known, an estimate or None
    warnings: tuple[str, ...]
    _decode: Callable[[], Generator[np.ndarray, None, None]] = field(repr=False)

    @property
    def chunk_s(self) -> int:
        return chunk_seconds(self.sample_rate, self.channel_count)

    def blocks(self, progress: OnProgress | None = None) -> Iterator[Audio]:
        """Decode from the start. Damage raises an error when it is reached."""
        held: list[np.ndarray] = []
        done = sent = 0
        with _naming(self.path), closing(self._decode()) as pieces:
            for piece in pieces:
                held.append(piece)
                done += len(piece)
                if done - sent >= _BLOCK_SAMPLES:
                    yield self._block(held, done)
                    held, sent = [], done
                    # Reading runs a chunk ahead of the work, so that much is not yet counted.
                    worked_s = done / self.sample_rate - self.chunk_s
                    if progress and self.duration_s and worked_s > 0:
                        progress(min(worked_s / self.duration_s, 1))
        if self.sample_count is not None and done < self.sample_count:
            raise AudioError(
                f"{self.path}: the file is truncated or damaged; it holds "
                f"{done / self.sample_rate:.2f} s of {self.sample_count / self.sample_rate:.2f} s"
            )
        if done == 0:
            raise AudioError(f"{self.path}: the file holds no samples")
        if done > sent:
            yield self._block(held, done)

    def _block(self, pieces: list[np.ndarray], done: int) -> Audio:
        check_limits(self.path, self.sample_rate, self.channel_count, done / self.sample_rate)
        return Audio(np.ascontiguousarray(np.concatenate(pieces).T), self.sample_rate)


def load_audio(path: str | os.PathLike[str]) -> Audio:
    """Read a whole file at its own rate, with all its channels.

    Args:
        path: A sound or video file. Its content decides the format.

    Example:
        >>> resine.load_audio("take.wav").samples.shape
        (1, 16000)
    """
    return joined(blocks_of(Path(path)))


def blocks_of(source: AudioSource) -> Iterable[Audio]:
    """They can be read many times. For a public function: the warnings point at its caller."""
    if isinstance(source, Audio):
        return [source]
    if not isinstance(source, str | os.PathLike):
        raise AudioError(
            f"expected a path or an Audio, not {type(source).__name__}; "
            "wrap samples in resine.Audio(samples, sample_rate)"
        )
    file = open_audio(source)
    for warning in file.warnings:
        warnings.warn(f"{source}: {warning}", stacklevel=3)
    return _Blocks(file)


@dataclass(frozen=True)
class _Blocks:
    file: AudioFile

    def __iter__(self) -> Iterator[Audio]:
        return self.file.blocks()


def open_audio(path: str | os.PathLike[str]) -> AudioFile:
    """Read the header. A file that is not audio, is truncated or passes a limit is refused."""
    path = Path(path)
    with _naming(path):
        with mapped(path) as content:
            layout = inspect(content)
        if path.suffix.lower() == ".g722":  # Raw G.722 has no header to know it by.
            layout = Layout(needs_ffmpeg=True, ffmpeg_format="g722")
        if name := layout.unread_format:
            raise AudioError(f"{path}: Resine does not read {name} files; save it as WAV or FLAC")
        if layout.truncated:
            raise AudioError(f"{path}: the file is truncated; it ends before its sound does")
        file = None if layout.needs_ffmpeg else _open_with_libsndfile(path, layout)
        file = file or _open_with_ffmpeg(path, layout)
    check_limits(path, file.sample_rate, file.channel_count, file.duration_s or 0)
    if file.sample_count == 0:
        raise AudioError(f"{path}: the file holds no samples")
    return file


@contextmanager
def mapped(path: Path) -> Iterator[Content]:
    """A file's bytes, of which only those that are looked at are read."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode) and not stat.S_ISDIR(status.st_mode):
        raise AudioError(f"{path}: this is a pipe or a device, not a file")
    with path.open("rb") as file:
        if status.st_size == 0:
            raise AudioError(f"{path}: the file is empty")
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            yield content


@contextmanager
def _sound_file(path: Path, start: int) -> Iterator[soundfile.SoundFile]:
    """Never by name, so that neither the name's encoding nor its extension plays a part."""
    with (
        FileFrom(path, start) as file,
        soundfile.SoundFile(file if start else file.fileno(), closefd=False) as sound,
    ):
        yield sound


class FileFrom(io.FileIO):
    """A file as if it began at `start`."""

    def __init__(self, path: Path, start: int) -> None:
        super().__init__(os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0)))
        self._start = start
        self.seek(0)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return super().seek(offset + self._start * (whence == os.SEEK_SET), whence) - self._start

    def tell(self) -> int:
        return super().tell() - self._start


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AudioError(f"{path}: {os_reason(error)}") from error
    except soundfile.LibsndfileError as error:
        raise AudioError(f"{path}: the file is truncated or damaged") from error


def _open_with_libsndfile(path: Path, layout: Layout) -> AudioFile | None:
    try:
        with _sound_file(path, layout.start) as file:
            rate, channels, count = file.samplerate, file.channels, file.frames
            order = VORBIS_ORDER.get(channels) if layout.in_vorbis_order else None
    except soundfile.LibsndfileError:
        return None
    if count >= 2**62:  # libsndfile's way to say that it found no length
        return None

    def decode() -> Generator[np.ndarray, None, None]:
        with _sound_file(path, layout.start) as file:
            while len(piece := file.read(_BLOCK_SAMPLES, "float32", always_2d=True)):
                yield piece[:, np.argsort(order)] if order else piece

    return AudioFile(path, rate, channels, count, count / rate, layout.warnings, decode)


def _open_with_ffmpeg(path: Path, layout: Layout) -> AudioFile:
    from resine.files import ffmpeg

    header = ffmpeg.read_header(path, layout)
    decode = partial(ffmpeg.decode, path, layout, header)
    rate, channels, duration_s = header[:3]
    return AudioFile(path, rate, channels, None, duration_s, layout.warnings, decode)
