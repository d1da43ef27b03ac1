"""The `.resine` file: a ZIP of NumPy arrays, a folder per chunk. docs/formats.md specifies it."""

import json
import math
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from itertools import groupby
from pathlib import Path
from typing import IO, Any

import numpy as np

from resine.core.analysis import Analysis, Harmonics, Mode, Noise, Sinusoids, Voice
from resine.core.audio import Audio
from resine.core.bands import noise_band_hz
from resine.core.chunks import concatenate, recut
from resine.core.errors import AudioError
from resine.core.grid import FRAME_RATE_HZ, TimeGrid, first_sample
from resine.core.limits import MAX_SAMPLE_RATE_HZ, check_limits, check_room
from resine.files.atomic import os_reason, replacing
from resine.files.metadata.riff import packed, read_chunks, unpacked, write_chunks
from resine.files.metadata.values import SPEAKERS, Metadata
from resine.files.npz import add_array, open_member, read_header

FORMAT_VERSION = 1
SUFFIX = ".resine"

_HEADER = "header.json"
_CHUNK_FRAMES = 30 * FRAME_RATE_HZ
_RIFF_CHUNKS = "metadata.riff"
# A small ZIP file can unpack to any size, so every size is checked before it is read.
_MOST_HEADER_BYTES = 2**26
_MOST_CHUNK_BYTES = 2**30
_MOST_PARTIALS = 2**14
# Past this size a chunk may not be packed more tightly than Resine packs silence, about 230 to 1.
_LARGE_CHUNK_BYTES, _TIGHTEST_PACKING = 2**26, 300
_VOICE_KINDS: dict[str, type[Voice]] = {"harmonics": Harmonics, "sinusoids": Sinusoids}
_RANGES = {  # The kernels trust their input, so a file's values are checked against these.
    "f0_hz": (0.1, 1e7),
    "frequencies_hz": (-1e7, 1e8),
    "confidence": (0, 1.001),
    "correlation": (-1.001, 1.001),
    "phases_rad": (-1e6, 1e6),
    "room": (-1e6, 1e6),
}
_AMPLITUDE_RANGE = (0, 1e15)


def save_analysis(analysis: Analysis, path: str | os.PathLike[str]) -> None:
    """Write an analysis, edited or not, without loss.

    Args:
        analysis: The controls.
        path: The file, which is replaced if it exists. The commands expect it to end in
            .resine.

    Example:
        >>> resine.save_analysis(analysis, "take.resine")
        >>> resine.load_analysis("take.resine").grid == analysis.grid
        True
    """
    try:
        write_analysis([analysis], Path(path))
    except OSError as error:
        raise AudioError(f"{path}: cannot be written; {os_reason(error)}") from error


def load_analysis(path: str | os.PathLike[str]) -> Analysis:
    """Read a whole analysis file.

    Args:
        path: A file from `save_analysis` or `resine analyze`.

    Example:
        >>> resine.save_analysis(analysis, "take.resine")
        >>> resine.render(resine.load_analysis("take.resine")).duration_s
        1.0
    """
    return concatenate(list(open_analysis(path)))


def write_analysis(
    chunks: Iterable[Analysis], path: Path, metadata: Metadata | None = None
) -> None:
    """Write consecutive chunks as they come."""
    method = zipfile.ZIP_DEFLATED
    with replacing(path) as partial, zipfile.ZipFile(partial, "w", method, compresslevel=1) as file:
        listed = []
        for index, chunk in enumerate(recut(chunks, _CHUNK_FRAMES)):
            arrays = dict(_arrays(chunk))
            _check_chunk(path, [values.shape for values in arrays.values()])
            for name, values in arrays.items():
                add_array(file, f"{index}/{name}", np.asarray(values, "<f4"))
            grid = chunk.grid
            listed.append({"start_frame": grid.start_frame, "sample_count": grid.sample_count})
        add_array(file, "noise_band_hz", noise_band_hz(grid.sample_rate))
        if chunk.room is not None:
            finest_rate = max(grid.sample_rate, chunk.room.sample_rate)
            check_room(path, chunk.room.duration_s, finest_rate, chunk.channel_count)
            add_array(file, "room", chunk.room.samples[0])
        header = {
            "format": "resine",
            "format_version": FORMAT_VERSION,
            "sample_rate": grid.sample_rate,
            "channel_count": chunk.channel_count,
            "frame_rate_hz": FRAME_RATE_HZ,
            "voices": [type(voice).__name__.lower() for voice in chunk.voices],
            "room_sample_rate": chunk.room and chunk.room.sample_rate,
            "chunks": listed,
        }
        if metadata and metadata != Metadata():
            header |= {"tags": metadata.tags, "speakers": metadata.speakers}
            with open_member(file, _RIFF_CHUNKS) as member:
                member.write(
                    packed(
                        write_chunks(
                            metadata, grid.sample_rate, grid.start_sample + grid.sample_count
                        )
                    )
                )
        with open_member(file, _HEADER) as member:
            member.write(json.dumps(header, indent=1, default=int).encode())


def _arrays(chunk: Analysis) -> Iterator[tuple[str, np.ndarray]]:
    yield from (("f0_hz", chunk.f0_hz), ("confidence", chunk.confidence))
    parts = {f"voice{index}": voice for index, voice in enumerate(chunk.voices)}
    for folder, part in {**parts, "noise": chunk.noise}.items():
        for field in fields(part):
            if (values := getattr(part, field.name)) is not None:
                yield f"{folder}/{field.name}", values


@dataclass(frozen=True)
class AnalysisFile:
    """Made by `open_analysis`. Each pass over it reads the chunks, one at a time."""

    path: Path
    channel_count: int
    voice_kinds: tuple[type[Voice], ...]
    grids: tuple[TimeGrid, ...]
    room: Audio | None
    metadata: Metadata

    @property
    def sample_rate(self) -> int:
        return self.grids[0].sample_rate

    @property
    def mode(self) -> Mode:
        return next((kind.mode for kind in self.voice_kinds if kind.mode != "harmonic"), "harmonic")

    @property
    def duration_s(self) -> float:
        return sum(grid.sample_count for grid in self.grids) / self.sample_rate

    def __iter__(self) -> Iterator[Analysis]:
        with _reading(self.path) as file:
            for index in range(len(self.grids)):
                yield self._chunk(file, index)

    def _chunk(self, file: zipfile.ZipFile, index: int) -> Analysis:
        grid = self.grids[index]
        frames, cells = (grid.frame_count,), (self.channel_count, grid.frame_count)

        def read(name: str, *shape: int | None) -> np.ndarray:
            return _read_array(file, f"{index}/{name}", shape)

        def optional(name: str, like: np.ndarray) -> np.ndarray | None:
            """The first chunk decides whether all have it."""
            return read(name, *like.shape) if f"0/{name}.npy" in file.NameToInfo else None

        def voice(folder: str, kind: type[Voice]) -> Voice:
            name = "distribution" if kind is Harmonics else "amplitudes"
            values = read(f"{folder}/{name}", *cells, None)
            phases_rad = optional(f"{folder}/phases_rad", values)
            if kind is Harmonics:
                f0_hz, total = read(f"{folder}/f0_hz", *frames), read(f"{folder}/amplitude", *cells)
                return Harmonics(f0_hz, total, values, phases_rad)
            return Sinusoids(
                read(f"{folder}/frequencies_hz", *values.shape[1:]), values, phases_rad
            )

        magnitudes = read("noise/magnitudes", *cells, len(noise_band_hz(grid.sample_rate)))
        return Analysis(
            grid,
            read("f0_hz", *frames),
            read("confidence", *frames),
            tuple(voice(f"voice{number}", kind) for number, kind in enumerate(self.voice_kinds)),
            Noise(magnitudes, optional("noise/correlation", magnitudes)),
            self.room,
        )


def is_analysis(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def open_analysis(path: str | os.PathLike[str]) -> AnalysisFile:
    """Read and check the header."""
    path = Path(path)
    with _reading(path) as file:
        header = json.loads(_small_member(file, _HEADER))
        if (version := header["format_version"]) != FORMAT_VERSION:
            raise AudioError(
                f"{path}: the analysis has format version {version!r}, but this Resine reads "
                f"version {FORMAT_VERSION}; upgrade Resine"
            )
        rate, channel_count = _whole(header, "sample_rate", 1), _whole(header, "channel_count", 1)
        grids = tuple(
            TimeGrid(rate, _whole(chunk, "sample_count", 1), _whole(chunk, "start_frame", 0))
            for chunk in header["chunks"]
        )
        ends = [grid.start_sample + grid.sample_count for grid in grids]
        if not grids or ends[:-1] != [first_sample(g.start_frame, rate) for g in grids[1:]]:
            raise ValueError("its chunks do not follow one another")
        check_limits(path, rate, channel_count, ends[-1] / rate)
        room = None
        if header.get("room_sample_rate") is not None:
            room_rate = min(_whole(header, "room_sample_rate", 1000), MAX_SAMPLE_RATE_HZ)
            room_s = math.prod(_shape(file, "room.npy")) / room_rate
            check_room(path, room_s, max(rate, room_rate), channel_count)
            room = Audio(_read_array(file, "room", (None,)), room_rate)
        kinds = tuple(_VOICE_KINDS[kind] for kind in header["voices"])
        if max(grid.sample_count for grid in grids) > (_CHUNK_FRAMES + 2) * rate / FRAME_RATE_HZ:
            raise ValueError(f"a chunk is longer than {_CHUNK_FRAMES // FRAME_RATE_HZ} s")
        names = sorted(
            name for name in file.namelist() if name[:1].isdigit() and name.endswith(".npy")
        )
        for _, members in groupby(names, lambda name: name.partition("/")[0]):
            stored = {name: file.getinfo(name).compress_size for name in members}
            most_bytes = max(_TIGHTEST_PACKING * sum(stored.values()), _LARGE_CHUNK_BYTES)
            _check_chunk(path, [_shape(file, name) for name in stored], most_bytes)
        metadata = _metadata(file, header, rate, channel_count)
    return AnalysisFile(path, channel_count, kinds, grids, room, metadata)


def _check_chunk(
    path: Path, shapes: list[tuple[int, ...]], most_bytes: int = _MOST_CHUNK_BYTES
) -> None:
    sizes = {
        "partials in a voice": (
            max(shape[2] if len(shape) > 2 else 0 for shape in shapes),
            _MOST_PARTIALS,
        ),
        "bytes in a chunk": (4 * sum(map(math.prod, shapes)), min(most_bytes, _MOST_CHUNK_BYTES)),
    }
    for name, (count, most) in sizes.items():
        if count > most:
            raise AudioError(f"{path}: {count:,} {name} are over the limit of {most:,}")


def _metadata(file: zipfile.ZipFile, header: dict[str, Any], rate: int, channels: int) -> Metadata:
    if _RIFF_CHUNKS not in file.NameToInfo:
        return Metadata()
    tags = {str(name): str(text) for name, text in dict(header["tags"]).items()}
    speakers = tuple(header["speakers"])
    if speakers and not len(set(speakers) & set(SPEAKERS)) == len(speakers) == channels:
        raise ValueError("its speakers do not match its channels")
    found = read_chunks(unpacked(_small_member(file, _RIFF_CHUNKS)), rate)
    return replace(found, tags=tags, speakers=speakers)


def _whole(document: dict[str, Any], key: str, least: int) -> int:
    if type(value := document[key]) is not int or value < least:
        raise ValueError(f"{key} is {value!r}")
    return value


def _member(file: zipfile.ZipFile, name: str) -> IO[bytes]:
    if name not in file.NameToInfo:
        raise KeyError(name)
    return file.open(name)


def _small_member(file: zipfile.ZipFile, name: str) -> bytes:
    with _member(file, name) as member:
        if file.getinfo(name).file_size > _MOST_HEADER_BYTES:
            raise ValueError(f"{name} is too large")
        return member.read()


def _shape(file: zipfile.ZipFile, name: str) -> tuple[int, ...]:
    with _member(file, name) as member:
        shape, dtype = read_header(member)
    if dtype.kind != "f" or dtype.itemsize > 8 or min(shape, default=0) < 1:
        raise ValueError(f"{name.removesuffix('.npy')} is {dtype} with shape {shape}")
    return shape


def _read_array(file: zipfile.ZipFile, name: str, shape: tuple[int | None, ...]) -> np.ndarray:
    """None in `shape` stands for any length."""
    found = _shape(file, f"{name}.npy")
    if len(found) != len(shape) or any(
        a not in (None, b) for a, b in zip(shape, found, strict=True)
    ):
        raise ValueError(f"{name} has the wrong shape, {found}")
    with _member(file, f"{name}.npy") as member:
        values = np.lib.format.read_array(member, allow_pickle=False)
    low, high = _RANGES.get(name.rpartition("/")[2], _AMPLITUDE_RANGE)
    if not low <= values.min() <= values.max() <= high:
        raise ValueError(f"{name} has values that are not from {low:g} to {high:g}")
    return np.ascontiguousarray(values, np.float32)


@contextmanager
def _reading(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as file:
            yield file
    except OSError as error:
        raise AudioError(f"{path}: {os_reason(error)}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise AudioError(f"{path}: not an analysis file, or a truncated or damaged one") from error
    except KeyError as error:
        raise AudioError(f"{path}: not a valid analysis file; {error} is missing") from error
    except (ValueError, TypeError, OverflowError, MemoryError) as error:
        raise AudioError(f"{path}: not a valid analysis file; {error}") from error
