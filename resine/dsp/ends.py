"""Continuing a recording past its ends by linear prediction, with Burg's method (1975).

A window that reaches past an end would see the sound break off, and measure a click.
"""

import numpy as np

from resine.core.chunks import Window
from resine.core.grid import FRAME_RATE_HZ, TimeGrid, first_sample
from resine.dsp.jit import kernel

EXTRA_FRAMES = 16  # half of the longest window, in whole steps of 20 ms

_HEARD_S = 0.08
_ORDER_S = 0.008
_HIGHEST_ORDER = 384
_DITHER = 1e-4
_UNSURE_PERIODS, _UNSURE_SHARE = 2.5, 0.03


def continued(window: Window) -> tuple[np.ndarray, TimeGrid]:
    """The window's samples and their grid, with `EXTRA_FRAMES` wherever the recording ends."""
    samples, grid, rate = window.samples, window.grid, window.grid.sample_rate
    count = first_sample(EXTRA_FRAMES, rate)
    start_frame = grid.start_frame - EXTRA_FRAMES * (window.start_frame == 0)
    before = _following(samples[:, ::-1], grid.start_sample - first_sample(start_frame, rate), rate)
    after = _following(samples, count * (window.stop_frame is None), rate)
    longer = np.hstack([before[:, ::-1], samples, after])
    return longer, TimeGrid(rate, longer.shape[1], start_frame)


def steadied(f0_hz: np.ndarray) -> np.ndarray:
    """The pitch is off a little in the outermost periods, so there it is taken from further in."""
    f0_hz = f0_hz.copy()
    for curve in (f0_hz, f0_hz[::-1]):
        margin = min(round(_UNSURE_PERIODS * FRAME_RATE_HZ / curve[0]), (len(curve) - 1) // 2)
        if abs(curve[0] / curve[margin] - 1) < _UNSURE_SHARE:
            curve[:margin] = curve[margin]
    return f0_hz


def _following(samples: np.ndarray, count: int, sample_rate: int) -> np.ndarray:
    heard = samples[:, -round(_HEARD_S * sample_rate) :].astype(np.float64)
    order = min(round(_ORDER_S * sample_rate), _HIGHEST_ORDER, heard.shape[1] // 4)
    following = np.zeros((len(samples), count), np.float32)
    for row, predicted in zip(heard, following, strict=True):
        # A recording that has died away is followed by silence.
        if count and order and row[-sample_rate // FRAME_RATE_HZ :].any():
            peak = np.abs(row).max()
            # A trace of noise makes the filter resolve the partials of a synthetic tone.
            dithered = row / peak + _DITHER * np.random.default_rng(0).standard_normal(len(row))
            made = _predict(dithered, np.hanning(len(row)), order, count)
            predicted[:] = np.clip(made, -2, 2) * peak
    return following


@kernel
def _predict(heard: np.ndarray, taper: np.ndarray, order: int, count: int) -> np.ndarray:
    """Without a taper on the errors, a pure tone would be continued out of tune."""
    forward, backward, weights = heard.copy(), heard.copy(), np.zeros(order + 1)
    weights[0] = 1
    for step in range(1, order + 1):
        ahead, behind = forward[step:], backward[: len(heard) - step]
        shares = taper[step // 2 :]
        crossed, energy = 0.0, 1e-30
        for i in range(len(ahead)):
            crossed += shares[i] * ahead[i] * behind[i]
            energy += shares[i] * (ahead[i] * ahead[i] + behind[i] * behind[i])
        reflection = -2 * crossed / energy
        for i in range(len(ahead)):
            early, late = behind[i], ahead[i]
            ahead[i], behind[i] = late + reflection * early, early + reflection * late
        for i in range(step // 2 + 1):
            low, high = weights[i], weights[step - i]
            weights[i], weights[step - i] = low + reflection * high, high + reflection * low
    result, taps = np.zeros(order + count), np.zeros(order)
    for i in range(order):
        result[i], taps[i] = heard[len(heard) - order + i], -weights[order - i]
    for n in range(count):
        past, total = result[n : n + order], 0.0
        for i in range(order):
            total += taps[i] * past[i]
        result[n + order] = total
    return result[order:]
