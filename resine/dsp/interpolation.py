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


def ramp(values: np.ndarray, ends: tuple[float, float]) -> np.ndarray:
    """0 at the first end and beyond it, 1 at the second."""
    return np.clip((values - ends[0]) / (ends[1] - ends[0]), 0, 1, dtype=np.float32)
