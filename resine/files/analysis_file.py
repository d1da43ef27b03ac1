"""The `.resine` file: a ZIP of NumPy arrays, a folder per chunk. docs/formats.md specifies it."""

import json
import math
import os
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from resine.core.analysis import Analysis, Harmonics, Mode, Noise, Sinusoids, Voice
from resine.core.audio import Audio
from resine.core.bands import noise_band_hz
from resine.core.chunks import concatenate, recut
from resine.core.errors import AudioError
from resine.core.grid import FRAME_RATE_HZ, TimeGrid, first_sample
from resine.core.limits import MAX_SAMPLE_RATE_HZ, check_limits, check_room
from resine.files.analysis_archive import Archive, check_chunk, reading
from resine.files.atomic import naming_write_errors, replacing
from resine.files.metadata.riff import packed, read_chunks, unpacked, write_chunks
from resine.files.metadata.tag_names import usual_name
from resine.files.metadata.values import SPEAKERS, Cover, Metadata
from resine.files.npz import add_array

FORMAT_VERSION = 2
SUFFIX = ".resine"

_HEADER = "header.json"
_CHUNK_FRAMES = 30 * FRAME_RATE_HZ
_RIFF_CHUNKS, _COVER = "metadata.riff", "cover"
_VOICE_KINDS: dict[str, type[Voice]] = {"harmonics": Harmonics, "sinusoids": Sinusoids}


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
    with naming_write_errors(path, AudioError):
        write_analysis([analysis], Path(path))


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
        listed, members = [], {}
        for index, chunk in enumerate(recut(chunks, _CHUNK_FRAMES)):
            arrays = dict(_arrays(chunk))
            check_chunk(path, [values.shape for values in arrays.values()])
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
            header |= {
                "tags": {name: "; ".join(texts) for name, texts in metadata.tags.items()},
                "tag_lists": {name: x for name, x in metadata.tags.items() if len(x) > 1},
                "speakers": metadata.speakers,
            }
            if metadata.cover:
                header["cover_type"], members[_COVER] = metadata.cover
            sample_count = grid.start_sample + grid.sample_count
            members[_RIFF_CHUNKS] = packed(write_chunks(metadata, grid.sample_rate, sample_count))
        members[_HEADER] = json.dumps(header, indent=1, default=int).encode()
        for name, content in members.items():
            file.writestr(zipfile.ZipInfo(name), content, method)  # with a fixed date


def _arrays(chunk: Analysis) -> Iterator[tuple[str, np.ndarray]]:
    yield from (("f0_hz", chunk.f0_hz), ("confidence", chunk.confidence))
    residual = chunk.residual.samples if chunk.residual else None
    extras = {"attacks": chunk.attacks, "subharmonics": chunk.subharmonics, "residual": residual}
    yield from ((name, values) for name, values in extras.items() if values is not None)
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
    has_residual: bool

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
        with reading(self.path) as file:
            for index in range(len(self.grids)):
                yield self._chunk(file, index)

    def _chunk(self, file: Archive, index: int) -> Analysis:
        grid = self.grids[index]
        frames, cells = (grid.frame_count,), (self.channel_count, grid.frame_count)

        def read(name: str, *shape: int | None) -> np.ndarray:
            return file.read_array(f"{index}/{name}", *shape)

        def optional(name: str, *shape: int | None) -> np.ndarray | None:
            """The first chunk decides whether all have it."""
            return read(name, *shape) if f"0/{name}.npy" in file.NameToInfo else None

        def voice(folder: str, kind: type[Voice]) -> Voice:
            name = "distribution" if kind is Harmonics else "amplitudes"
            values = read(f"{folder}/{name}", *cells, None)
            phases_rad = optional(f"{folder}/phases_rad", *values.shape)
            if kind is Harmonics:
                f0_hz, total = read(f"{folder}/f0_hz", *frames), read(f"{folder}/amplitude", *cells)
                return Harmonics(f0_hz, total, values, phases_rad)
            return Sinusoids(
                read(f"{folder}/frequencies_hz", *values.shape[1:]), values, phases_rad
            )

        magnitudes = read("noise/magnitudes", *cells, len(noise_band_hz(grid.sample_rate)))
        residual = optional("residual", self.channel_count, grid.sample_count)
        return Analysis(
            grid,
            read("f0_hz", *frames),
            read("confidence", *frames),
            tuple(voice(f"voice{number}", kind) for number, kind in enumerate(self.voice_kinds)),
            Noise(magnitudes, optional("noise/correlation", *magnitudes.shape)),
            self.room,
            None if residual is None else Audio(residual, grid.sample_rate),
            optional("attacks", *frames, 2),
            optional("subharmonics", *frames, None),
        )


def is_analysis(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def open_analysis(path: str | os.PathLike[str]) -> AnalysisFile:
    """Read and check the header."""
    path = Path(path)
    with reading(path) as file:
        header = json.loads(file.read_small(_HEADER))
        if (version := header["format_version"]) not in range(1, FORMAT_VERSION + 1):
            raise AudioError(
                f"{path}: the analysis has format version {version!r}, but this Resine reads "
                f"versions 1 to {FORMAT_VERSION}; upgrade Resine"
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
            room_s = math.prod(file.shape_of("room.npy")) / room_rate
            check_room(path, room_s, max(rate, room_rate), channel_count)
            room = Audio(file.read_array("room", None), room_rate)
        kinds = tuple(_VOICE_KINDS[kind] for kind in header["voices"])
        if max(grid.sample_count for grid in grids) > (_CHUNK_FRAMES + 2) * rate / FRAME_RATE_HZ:
            raise ValueError(f"a chunk is longer than {_CHUNK_FRAMES // FRAME_RATE_HZ} s")
        file.check_chunks(path)
        metadata = _metadata(file, header, rate, channel_count)
        has_residual = "0/residual.npy" in file.NameToInfo
    return AnalysisFile(path, channel_count, kinds, grids, room, metadata, has_residual)


def _metadata(file: Archive, header: dict[str, Any], rate: int, channels: int) -> Metadata:
    if _RIFF_CHUNKS not in file.NameToInfo:
        return Metadata()
    lists = dict(header.get("tag_lists", {}))
    tags = {
        usual_name(str(name)): tuple(map(str, lists.get(name) or [text]))
        for name, text in dict(header["tags"]).items()
    }
    cover_type = header.get("cover_type")
    cover = Cover(str(cover_type), file.read_small(_COVER)) if cover_type else None
    speakers = tuple(header["speakers"])
    if speakers and not len(set(speakers) & set(SPEAKERS)) == len(speakers) == channels:
        raise ValueError("its speakers do not match its channels")
    found = read_chunks(unpacked(file.read_small(_RIFF_CHUNKS)), rate)
    return replace(found, tags=tags, speakers=speakers, cover=cover)


def _whole(document: dict[str, Any], key: str, least: int) -> int:
    if type(value := document[key]) is not int or value < least:
        raise ValueError(f"{key} is {value!r}")
    return value
