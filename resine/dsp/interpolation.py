"""Reading controls between their frames."""

import numpy as np


def rows_at(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Interpolate [..., frames, columns] linearly at fractional frames, holding both ends."""
    last = values.shape[-2] - 1
    below = np.clip(positions.astype(np.int64), 0, last - 1)
    share = np.clip(positions - below, 0, 1).astype(values.real.dtype)[:, None]
    return values[..., below, :] * (1 - share) + values[..., below + 1, :] * share


def curve_at(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """`rows_at` for one value per frame."""
    return np.interp(positions, np.arange(len(values)), values).astype(np.float32)
