"""NumPy files, written a piece at a time."""

import zipfile
from typing import IO

import numpy as np


def open_member(file: zipfile.ZipFile, name: str) -> IO[bytes]:
    """Opened by name, a member has a fixed date, so equal content gives equal files."""
    return file.open(name, "w", force_zip64=True)


def add_array(file: zipfile.ZipFile, name: str, values: np.ndarray) -> None:
    with open_member(file, f"{name}.npy") as member:
        np.lib.format.write_array(member, values, allow_pickle=False)


def write_header(file: IO[bytes], shape: tuple[int, ...]) -> None:
    """NumPy leaves room in a header, so it can be written again once the first axis has grown."""
    header = {"descr": "<f4", "fortran_order": False, "shape": tuple(map(int, shape))}
    np.lib.format.write_array_header_1_0(file, header)
