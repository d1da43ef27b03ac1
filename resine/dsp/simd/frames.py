"""Moving eight frames into and out of the lanes."""

import numpy as np

from resine.dsp.jit import inlined, subroutine
from resine.dsp.simd.lanes import LANES, load_columns, store


@subroutine
def cut_frames(
    samples: np.ndarray,
    centres: np.ndarray,
    window: np.ndarray,
    rows: np.ndarray,
    frames: np.ndarray,
) -> None:
    """Fill [size, LANES] `frames` from their start, with silence outside the samples.

    `rows` is room to work in: [LANES, padded(len(window))], made of zeros.
    """
    for lane, centre in enumerate(centres):
        start = centre - len(window) // 2
        low, high = max(-start, 0), min(len(window), len(samples) - start)
        if high - low < len(window):
            for i in range(0, rows.shape[1], LANES):
                store(rows, (lane, i), 0)
        if high > low:
            source, weights = samples[start + low : start + high], window[low:high]
            target = rows[lane, low:high]
            for i in range(high - low):
                target[i] = source[i] * weights[i]
    transpose(rows, frames, LANES, rows.shape[1])
    for row in range(rows.shape[1], len(frames)):
        store(frames, row, 0)


@subroutine
def transpose(source: np.ndarray, target: np.ndarray, rows: int, columns: int) -> None:
    """`target[:columns, :rows] = source[:rows, :columns].T`, rounded up to 8 rows and 4 columns."""
    for row in range(0, rows, LANES):
        for column in range(0, columns, 4):
            a, b, c, d = load_columns(source, (row, column))
            store(target, (column, row), a)
            store(target, (column + 1, row), b)
            store(target, (column + 2, row), c)
            store(target, (column + 3, row), d)


@inlined
def lane_buffer(rows: int) -> np.ndarray:
    """[rows, LANES] zeros that start on a cache line, so that no vector straddles two."""
    flat = np.zeros(rows * LANES + 16, np.float32)
    skip = -np.intp(flat.ctypes.data) % 64 // 4
    return flat[skip : skip + rows * LANES].reshape((rows, LANES))
