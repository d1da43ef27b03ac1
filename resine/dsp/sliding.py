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


@kernel
def running_maximum(values: np.ndarray, reach: int) -> np.ndarray:
    """Of values that are not negative, over `reach` to either side."""
    width = 2 * reach + 1
    highest = np.zeros(len(values) + 2 * reach, values.dtype)
    for i in range(len(values)):
        highest[reach + i] = values[i]
    covered = 1
    while covered < width:  # Each pass doubles the span that an entry stands for.
        step = min(covered, width - covered)
        later = highest[step:].copy()
        for i in range(len(later)):
            highest[i] = max(highest[i], later[i])
        covered += step
    return highest[: len(values)]


def running_mean(values: np.ndarray, reach: int) -> np.ndarray:
    """Over `reach` to either side, or as far as there are values."""
    return _means(values.astype(np.float32, copy=False), reach)


@kernel
def _means(values: np.ndarray, reach: int) -> np.ndarray:
    # Differences of one running total would lose a quiet frame that follows a loud one.
    means = np.empty(len(values), np.float32)
    for centre in range(len(values)):
        near, total = values[max(centre - reach, 0) : centre + reach + 1], np.float32(0)
        for i in range(len(near)):
            total += near[i]
        means[centre] = total / len(near)
    return means
