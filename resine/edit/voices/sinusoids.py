"""Free sinusoids under the edits."""

import numpy as np

from resine.core.analysis import Analysis, Noise, Sinusoids
from resine.core.grid import TimeGrid
from resine.dsp.interpolation import rows_at
from resine.dsp.sinusoids.tracks import RADIANS_PER_FRAME_PER_HZ, track_partials
from resine.edit.noise import partials_as_noise, ramp
from resine.edit.voices.phases import wrapped

_LIFETIME_FRAMES = (6, 20)  # from a partial that is all noise to one that is all tone

tracked = track_partials


def moved(voice: Sinusoids, grid: TimeGrid, ratio: np.ndarray, _: float) -> Sinusoids:
    return replayed(voice, grid, grid, np.arange(float(grid.frame_count)), float(ratio[0]))


def replayed(
    voice: Sinusoids, _: TimeGrid, grid: TimeGrid, positions: np.ndarray, ratio: float = 1.0
) -> Sinusoids:
    """Read tracked partials at rising fractional frames, and multiply frequencies by `ratio`.

    Each partial starts at its old phase, which keeps attacks together, and all channels turn
    alike, which keeps the stereo image.
    """
    hz = rows_at(voice.frequencies_hz, positions) * np.float32(ratio)
    amplitudes = rows_at(voice.amplitudes, positions) * (hz < grid.sample_rate / 2)
    if voice.phases_rad is None:
        return Sinusoids(hz, amplitudes)
    advances_rad = _advances_rad(voice, voice.phases_rad)
    turned_rad = np.cumsum(advances_rad, axis=0) - advances_rad
    below = np.minimum(positions.astype(np.int64), len(advances_rad) - 1)
    beyond_rad = (positions - below)[:, None] * advances_rad[below]
    old_steps_rad = np.diff(turned_rad[below] + beyond_rad, axis=0)
    ahead_rad = np.zeros(hz.shape)
    np.cumsum(old_steps_rad * (ratio / np.diff(positions) - 1)[:, None], axis=0, out=ahead_rad[1:])

    silent = voice.amplitudes.max(axis=0) == 0
    partial_numbers = np.cumsum(silent[:-1] & ~silent[1:], axis=0)[below]
    begins = np.diff(partial_numbers, axis=0, prepend=-1) != 0
    began = np.maximum.accumulate(begins * np.arange(len(positions))[:, None], axis=0)
    ahead_rad -= np.take_along_axis(ahead_rad, began, axis=0)
    phases_rad = voice.phases_rad[:, below] + wrapped(beyond_rad + ahead_rad).astype(np.float32)
    return Sinusoids(hz, amplitudes, wrapped(phases_rad))


def noise_in(voice: Sinusoids, analysis: Analysis, amount: np.ndarray) -> tuple[np.ndarray, Noise]:
    """[frames, 1] `amount` of each partial's share of noise, and that share as noise."""
    silent = voice.amplitudes.max(axis=0) == 0
    frames = np.arange(len(silent))[:, None]
    before = np.maximum.accumulate(np.where(silent, frames, -1), axis=0)
    after = np.minimum.accumulate(np.where(silent, frames, len(silent))[::-1], axis=0)[::-1]
    share = amount * (1 - ramp(after - before - 1, _LIFETIME_FRAMES))
    return share, partials_as_noise(voice, share, analysis.grid.sample_rate)


def seam_turns_rad(
    voice: Sinusoids, starting: np.ndarray, reached: np.ndarray, reached_hz: np.ndarray
) -> np.ndarray:
    """Each partial of the first frame runs on from the nearest, for as long as it sounds."""
    distances_hz = np.abs(voice.frequencies_hz[0][:, None] - reached_hz)
    same = np.where(reached.any(axis=0), distances_hz, np.inf).argmin(axis=1)
    unbroken = np.logical_and.accumulate(voice.amplitudes.any(axis=0), axis=0)
    return np.angle((reached[:, same] * starting.conj()).sum(axis=0)) * unbroken


def _advances_rad(voice: Sinusoids, phases_rad: np.ndarray) -> np.ndarray:
    """[frames - 1, slots] whole turn to the next frame, in the channel that is loudest there."""
    hz = voice.frequencies_hz.astype(np.float64)
    expected_rad = RADIANS_PER_FRAME_PER_HZ * (hz[1:] + hz[:-1]) / 2
    loudest = (voice.amplitudes[:, 1:] + voice.amplitudes[:, :-1]).argmax(axis=0)
    measured_rad = np.take_along_axis(np.diff(phases_rad, axis=1), loudest[None], axis=0)[0]
    return expected_rad + wrapped(measured_rad - expected_rad)
