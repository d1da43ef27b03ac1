"""Free sinusoids under the edits."""

import numpy as np

from resine.core.analysis import Analysis, Noise, Sinusoids
from resine.core.grid import TimeGrid
from resine.dsp.interpolation import ramp, rows_at
from resine.dsp.sinusoids.tracks import track_partials
from resine.edit.noise import partials_as_noise
from resine.edit.voices.lifetimes import lifetimes
from resine.edit.voices.phase_locking import advances_rad, locked_turns_rad
from resine.edit.voices.phases import wrapped

_LIFETIME_FRAMES = (6, 20)  # from a partial that is all noise to one that is all tone
_STEADY_FRAMES = (130, 140)  # within the margins of a chunk, so that both sides of a seam agree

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
    measured_rad, even_rad = advances_rad(voice)
    below = np.minimum(positions.astype(np.int64), len(even_rad) - 1)
    beyond_rad = (positions - below).astype(np.float32)[:, None] * measured_rad[below]
    halfway = np.minimum((positions[1:] + positions[:-1]).astype(np.int64) // 2, len(even_rad) - 1)
    steps_rad = even_rad[halfway] * (ratio - np.diff(positions)).astype(np.float32)[:, None]
    ahead_rad = locked_turns_rad(hz, amplitudes.max(axis=0), np.zeros_like(hz[0]), steps_rad)
    return Sinusoids(hz, amplitudes, wrapped(voice.phases_rad[:, below] + beyond_rad + ahead_rad))


def held(voice: Sinusoids, frame: int, ratios: np.ndarray) -> Sinusoids:
    """One frame over and over, at [frames] `ratios` of its frequencies, without phases."""
    rows = np.full(len(ratios), frame)
    return Sinusoids(voice.frequencies_hz[rows] * ratios[:, None], voice.amplitudes[:, rows])


def noise_in(voice: Sinusoids, analysis: Analysis, amount: np.ndarray) -> tuple[np.ndarray, Noise]:
    """[frames, 1] `amount` of each partial's share of noise, and that share as noise."""
    share = amount * (1 - ramp(lifetimes(voice), _LIFETIME_FRAMES))
    return share, partials_as_noise(voice, share, analysis.grid.sample_rate)


def noise_without_phases(voice: Sinusoids, analysis: Analysis) -> tuple[np.ndarray, Noise]:
    return noise_in(voice, analysis, np.ones(1, np.float32))


def unsteady_share(voice: Sinusoids, _: Analysis) -> np.ndarray:
    """[frames, slots]: 1 for a partial that is too brief to be followed well."""
    return 1 - ramp(lifetimes(voice), _STEADY_FRAMES)


def without_silent(voice: Sinusoids) -> Sinusoids:
    """Without the slots that never sound."""
    assert voice.phases_rad is not None
    used = np.asarray(voice.amplitudes.any(axis=(0, 1)))
    used[0] = True
    return Sinusoids(*(np.compress(used, x, axis=-1) for x in vars(voice).values()))


def seam_turns_rad(
    voice: Sinusoids, starting: np.ndarray, reached: np.ndarray, reached_hz: np.ndarray
) -> np.ndarray:
    """Each partial of the first frame runs on from the nearest, for as long as it sounds."""
    distances_hz = np.abs(voice.frequencies_hz[0][:, None] - reached_hz)
    same = np.where(reached.any(axis=0), distances_hz, np.inf).argmin(axis=1)
    first_rad = np.angle((reached[:, same] * starting.conj()).sum(axis=0))
    hz, levels = voice.frequencies_hz, voice.amplitudes.max(axis=0)
    return locked_turns_rad(hz, levels, first_rad, np.zeros_like(hz[1:]))
