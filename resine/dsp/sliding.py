"""Means and extremes over the frames around each frame. `scipy.ndimage` is slow to import."""

import numpy as np

from resine.dsp.jit import kernel


def mean_around(values: np.ndarray, frames: np.ndarray, length: int) -> np.ndarray:
    """Float32 means along axis 0, over `length` frames around each of `frames`, mirrored."""
    return _around(values, frames, length, least=False) / np.float32(length)


def minimum_around(values: np.ndarray, frames: np.ndarray, length: int) -> np.ndarray:
    return _around(values, frames, length, least=True)


def _around(values: np.ndarray, frames: np.ndarray, length: int, *, least: bool) -> np.ndarray:
    rows = np.ascontiguousarray(values, np.float32).reshape(len(values), -1)
    places = np.arange(-(length // 2), len(rows) + length // 2) % (2 * len(rows))
    mirrored = np.minimum(places, 2 * len(rows) - 1 - places).astype(np.uintp)
    result = np.empty((len(frames), rows.shape[1]), np.float32)
    _reduce(rows, mirrored, frames, length, least, result)
    return result.reshape(len(frames), *values.shape[1:])


@kernel
def _reduce(
    rows: np.ndarray,
    mirrored: np.ndarray,
    frames: np.ndarray,
    length: int,
    least: bool,
    result: np.ndarray,
) -> None:
    for index, frame in enumerate(frames):
        for column in range(rows.shape[1]):
            result[index, column] = rows[mirrored[frame], column]
        for place in range(frame + 1, frame + length):
            row = mirrored[place]
            for column in range(rows.shape[1]):
                held, value = result[index, column], rows[row, column]
                result[index, column] = min(held, value) if least else held + value


def running_maximum(values: np.ndarray, reach: int) -> np.ndarray:
    """Of values that are not negative, over `reach` to either side."""
    width, margin = 2 * reach + 1, np.zeros(reach, values.dtype)
    highest, covered = np.concatenate([margin, values, margin]), 1
    while covered < width:  # Each pass doubles the span that an entry stands for.
        step = min(covered, width - covered)
        highest, covered = np.maximum(highest[:-step], highest[step:]), covered + step
    return highest


def running_mean(values: np.ndarray, reach: int) -> np.ndarray:
    """Over `reach` to either side, or as far as there are values."""
    # Differences of one running total would lose a quiet frame that follows a loud one.
    totals = np.convolve(values.astype(np.float32), np.ones(2 * reach + 1, np.float32))
    within = np.minimum(np.arange(len(values), dtype=np.float32), reach)
    return totals[reach : reach + len(values)] / (within + within[::-1] + 1)
