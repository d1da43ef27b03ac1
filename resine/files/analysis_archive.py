"""Taking the members out of an analysis file's ZIP archive, within limits."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from resine.core.errors import AudioError
from resine.files.atomic import os_reason

# A small ZIP file can unpack to any size, so every size is checked before it is read.
_MOST_HEADER_BYTES = 2**26
_MOST_CHUNK_BYTES = 2**30
_MOST_PARTIALS = 2**14
_MOST_SUBHARMONICS = 64
# Past this size a chunk may not be packed more tightly than Resine packs silence, about 230 to 1.
_LARGE_CHUNK_BYTES, _TIGHTEST_PACKING = 2**26, 300
_RANGES = {  # The kernels trust their input, so a file's values are checked against these.
    "f0_hz": (0.1, 1e7),
    "frequencies_hz": (-1e7, 1e8),
    "confidence": (0, 1.001),
    "correlation": (-1.001, 1.001),
    "phases_rad": (-1e6, 1e6),
    "room": (-1e6, 1e6),
    "residual": (-1e15, 1e15),
    "attacks": (-0.5, 200),
    "subharmonics": (0, 1.001),
}
_AMPLITUDE_RANGE = (0, 1e15)


def check_chunk(
    path: Path, shapes: list[tuple[int, ...]], most_bytes: int = _MOST_CHUNK_BYTES
) -> None:
    if (count := max((s[2] for s in shapes if len(s) > 2), default=0)) > _MOST_PARTIALS:
        raise AudioError(
            f"{path}: {count:,} partials in a voice are over the limit of {_MOST_PARTIALS:,}"
        )
    if (size := 4 * sum(map(math.prod, shapes))) > (most := min(most_bytes, _MOST_CHUNK_BYTES)):
        raise AudioError(f"{path}: {size:,} bytes in a chunk are over the limit of {most:,}")


class Archive(zipfile.ZipFile):
    def getinfo(self, name: str) -> zipfile.ZipInfo:
        return self.NameToInfo[name]  # Its KeyError holds just the name, which `reading` reports.

    def check_chunks(self, path: Path) -> None:
        names = sorted(x for x in self.namelist() if x[:1].isdigit() and x.endswith(".npy"))
        for _, members in groupby(names, lambda name: name.partition("/")[0]):
            stored = {name: self.getinfo(name).compress_size for name in members}
            most_bytes = max(_TIGHTEST_PACKING * sum(stored.values()), _LARGE_CHUNK_BYTES)
            check_chunk(path, [self.shape_of(name) for name in stored], most_bytes)

    def read_small(self, name: str) -> bytes:
        if self.getinfo(name).file_size > _MOST_HEADER_BYTES:
            raise ValueError(f"{name} is too large")
        return self.read(name)

    def shape_of(self, name: str) -> tuple[int, ...]:
        with self.open(name) as member:
            is_first_version = npy.read_magic(member) == (1, 0)
            read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
            shape, _, dtype = read(member)
        if dtype.kind != "f" or dtype.itemsize > 8 or min(shape, default=0) < 1:
            raise ValueError(f"{name.removesuffix('.npy')} is {dtype} with shape {shape}")
        return shape

    def read_array(self, name: str, *shape: int | None) -> np.ndarray:
        """None in `shape` stands for any length."""
        found = self.shape_of(f"{name}.npy")
        fits = (wanted in (None, length) for wanted, length in zip(shape, found, strict=True))
        if len(found) != len(shape) or not all(fits):
            raise ValueError(f"{name} has the wrong shape, {found}")
        with self.open(f"{name}.npy") as member:
            values = npy.read_array(member, allow_pickle=False)
        low, high = _RANGES.get(name.rpartition("/")[2], _AMPLITUDE_RANGE)
        if not low <= values.min() <= values.max() <= high:
            raise ValueError(f"{name} has values that are not from {low:g} to {high:g}")
        if name.endswith("/attacks") and (values[:, 0].max() > 0.5 or values[:, 1].min() < 0):
            raise ValueError(f"{name} has an attack outside its frame, or one that falls")
        if name.endswith("/subharmonics") and values.shape[1] > _MOST_SUBHARMONICS:
            raise ValueError(f"{name} has over {_MOST_SUBHARMONICS} partials")
        return np.ascontiguousarray(values, np.float32)


@contextmanager
def reading(path: Path) -> Iterator[Archive]:
    try:
        with Archive(path) as file:
            yield file
    except OSError as error:
        raise AudioError(f"{path}: {os_reason(error)}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise AudioError(f"{path}: not an analysis file, or a truncated or damaged one") from error
    except KeyError as error:
        raise AudioError(f"{path}: not a valid analysis file; {error} is missing") from error
    except (ValueError, TypeError, OverflowError, MemoryError) as error:
        raise AudioError(f"{path}: not a valid analysis file; {error}") from error
