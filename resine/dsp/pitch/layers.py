"""Layers that treat every cell of a row alike, on flat arrays of [cells, channels]."""

import numpy as np

from resine.dsp.jit import subroutine
from resine.dsp.simd.lanes import LANES, add_scaled, if_less, load, load_wide, splat, store

# Twelve running sums fill the vector registers of AVX2, with room for the operands.
TILE_CELLS = 6
TILE_CHANNELS = 2 * LANES


def widened(values: np.ndarray, *axes: int) -> np.ndarray:
    """Float32, with zeros that fill the given axes to whole tiles of channels."""
    widths = [(0, -size % TILE_CHANNELS * (axis in axes)) for axis, size in enumerate(values.shape)]
    return np.pad(values.astype(np.float32), widths)


@subroutine
def add_products(
    source: np.ndarray,
    stride: int,
    offsets: np.ndarray,
    weights: np.ndarray,
    target: np.ndarray,
    cells: int,
) -> None:
    """Add `source[cell * stride + offsets] @ weights` to each cell of `target`."""
    width = weights.shape[1]
    s1 = np.uintp(stride)  # Unsigned indices need no check for wrapping round.
    s2, s3 = s1 + s1, s1 + s1 + s1
    s4, s5 = s2 + s2, s2 + s3
    for cell in range(0, cells, TILE_CELLS):
        for channel in range(0, width, TILE_CHANNELS):
            at = cell * width + channel
            a, b = load_wide(target, at), load_wide(target, at + width)
            c, d = load_wide(target, at + 2 * width), load_wide(target, at + 3 * width)
            e, f = load_wide(target, at + 4 * width), load_wide(target, at + 5 * width)
            for k in range(len(offsets)):
                i, row = np.uintp(cell * stride + offsets[k]), load_wide(weights, (k, channel))
                a, b = add_scaled(a, row, source[i]), add_scaled(b, row, source[i + s1])
                c, d = add_scaled(c, row, source[i + s2]), add_scaled(d, row, source[i + s3])
                e, f = add_scaled(e, row, source[i + s4]), add_scaled(f, row, source[i + s5])
            for index, sums in enumerate((a, b, c, d, e, f)):
                store(target, at + index * width, sums)


@subroutine
def add_to_cells(source: np.ndarray, bias: np.ndarray, lowest: float, target: np.ndarray) -> None:
    """`target = max(source + bias, lowest)`, with the same bias for each cell."""
    floor = splat(lowest)
    for channel in range(0, len(bias), LANES):
        own = load(bias, channel)
        for i in range(channel, len(source), len(bias)):
            value = load(source, i) + own
            store(target, i, if_less(floor, value, value, floor))


@subroutine
def strongest_cell(source: np.ndarray, target: np.ndarray) -> None:
    """Each channel's maximum over the cells."""
    for channel in range(0, len(target), LANES):
        best = load(source, channel)
        for i in range(channel, len(source), len(target)):
            value = load(source, i)
            best = if_less(value, best, best, value)
        store(target, channel, best)
