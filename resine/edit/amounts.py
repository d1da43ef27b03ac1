"""An amount that is one number, or follows a curve over time."""

import numpy as np

Amount = float | tuple[tuple[float, float], ...]  # or points: seconds, and the amount then

WAVEFORM_AMOUNT = 0.2  # Below this, a morph still holds some of the input's phases and residual.


def least_amount(amount: Amount) -> float:
    return min(value for _, value in amount) if isinstance(amount, tuple) else amount


def amount_at(amount: Amount, times_s: np.ndarray) -> np.ndarray:
    """A curve runs straight from point to point, and holds its first and last values."""
    points = np.array(amount if isinstance(amount, tuple) else [(0, amount)])
    return np.interp(times_s, *points.T)
