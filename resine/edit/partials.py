"""Playing free sinusoids at another pitch or pace."""

import numpy as np

from resine.core.analysis import Sinusoids
from resine.dsp.interpolation import rows_at
from resine.dsp.sinusoids.tracks import RADIANS_PER_FRAME_PER_HZ
from resine.edit.phases import wrapped


def replay_partials(
    tracked: Sinusoids, sample_rate: int, positions: np.ndarray, ratio: float = 1.0
) -> Sinusoids:
    """Read tracked partials at rising fractional frames, and multiply frequencies by `ratio`.

    Each partial starts at its old phase, which keeps attacks together, and all channels turn
    alike, which keeps the stereo image.
    """
    hz = rows_at(tracked.frequencies_hz, positions) * np.float32(ratio)
    amplitudes = rows_at(tracked.amplitudes, positions) * (hz < sample_rate / 2)
    if tracked.phases_rad is None:
        return Sinusoids(hz, amplitudes)
    advances_rad = _advances_rad(tracked, tracked.phases_rad)
    turned_rad = np.cumsum(advances_rad, axis=0) - advances_rad
    below = np.minimum(positions.astype(np.int64), len(advances_rad) - 1)
    beyond_rad = (positions - below)[:, None] * advances_rad[below]
    old_steps_rad = np.diff(turned_rad[below] + beyond_rad, axis=0)
    ahead_rad = np.zeros(hz.shape)
    np.cumsum(old_steps_rad * (ratio / np.diff(positions) - 1)[:, None], axis=0, out=ahead_rad[1:])

    silent = tracked.amplitudes.max(axis=0) == 0
    partial_numbers = np.cumsum(silent[:-1] & ~silent[1:], axis=0)[below]
    begins = np.diff(partial_numbers, axis=0, prepend=-1) != 0
    began = np.maximum.accumulate(begins * np.arange(len(positions))[:, None], axis=0)
    ahead_rad -= np.take_along_axis(ahead_rad, began, axis=0)
    phases_rad = tracked.phases_rad[:, below] + wrapped(beyond_rad + ahead_rad).astype(np.float32)
    return Sinusoids(hz, amplitudes, wrapped(phases_rad))


def partial_lengths(tracked: Sinusoids) -> np.ndarray:
    """[frames, slots]: for how many frames the partial in each cell lasts."""
    silent = tracked.amplitudes.max(axis=0) == 0
    frames = np.arange(len(silent))[:, None]
    before = np.maximum.accumulate(np.where(silent, frames, -1), axis=0)
    after = np.minimum.accumulate(np.where(silent, frames, len(silent))[::-1], axis=0)[::-1]
    return after - before - 1


def _advances_rad(tracked: Sinusoids, phases_rad: np.ndarray) -> np.ndarray:
    """[frames - 1, slots] whole turn to the next frame, in the channel that is loudest there."""
    hz = tracked.frequencies_hz.astype(np.float64)
    expected_rad = RADIANS_PER_FRAME_PER_HZ * (hz[1:] + hz[:-1]) / 2
    loudest = (tracked.amplitudes[:, 1:] + tracked.amplitudes[:, :-1]).argmax(axis=0)
    measured_rad = np.take_along_axis(np.diff(phases_rad, axis=1), loudest[None], axis=0)[0]
    return expected_rad + wrapped(measured_rad - expected_rad)
