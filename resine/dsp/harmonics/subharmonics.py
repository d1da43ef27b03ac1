"""The partials halfway between a rough voice's harmonics.

Each is kept as a share of the two harmonics around it, so it follows every edit of those.
"""

import numpy as np

from resine.core.analysis import Harmonics, pad_partials
from resine.core.grid import TimeGrid
from resine.dsp.harmonics.measure import harmonic_counts, measure_harmonics
from resine.dsp.phasors import to_phasors
from resine.dsp.render.oscillators import render_harmonics
from resine.dsp.sliding import mean_around

_COUNT = 16
_LOWEST_F0_HZ = 70.0
_LOCKING_FRAMES = 25
_LOCKED = (0.7, 0.9)  # from noise to partials whose phases keep step with the harmonics
_AUDIBLE = 10 ** (-35 / 10)  # of the harmonics' power
_PERIODS_APART = 3  # Noise is unrelated so far on; a subharmonic has turned over.
_TURNED_OVER = -0.4


def find_subharmonics(
    residuals: np.ndarray, voice: Harmonics, voiced: np.ndarray, grid: TimeGrid
) -> tuple[np.ndarray, np.ndarray | None]:
    """`Analysis.subharmonics`, and their [channels, samples] sound if there are any."""
    assert voice.phases_rad is not None
    low = np.s_[..., :_COUNT]
    amplitudes = pad_partials(voice.amplitude[..., None] * voice.distribution[low], _COUNT)
    likely = voiced & _alternates(residuals, voice.f0_hz, np.square(amplitudes).sum((0, 2)), grid)
    if not likely.any():
        return np.zeros((grid.frame_count, 1), np.float32), None
    half_hz, frames = voice.f0_hz / 2, np.arange(grid.frame_count)
    counts = np.minimum(harmonic_counts(half_hz, grid.sample_rate), 2 * _COUNT) * likely
    measured = np.stack([measure_harmonics(row, half_hz, counts, grid) for row in residuals])
    measured = pad_partials(measured, 2 * _COUNT)
    measured[..., 1::2] = 0
    between = measured[..., ::2]

    # Twice a subharmonic's phase is the sum of its neighbours', whatever f0 does.
    phases_rad = pad_partials(voice.phases_rad[low], _COUNT).copy()
    phases_rad[..., 1:] += phases_rad[..., :-1].copy()
    steps = (np.square(between) * to_phasors(np.ones_like(amplitudes), -phases_rad)).sum(axis=0)
    locked = mean_around(steps.view(np.float32), frames, _LOCKING_FRAMES).view(np.complex64)
    powers = np.square(np.abs(between)).sum(axis=0)
    locking = np.abs(locked) / (mean_around(powers, frames, _LOCKING_FRAMES) + 1e-30)
    gains = np.interp(locking, _LOCKED, (0, 1))
    # A rough voice has a series of them; one alone is more likely another note.
    gains *= np.interp(np.sort(locking[:, :6])[:, -3:-2], _LOCKED, (0, 1))
    around = np.sqrt(np.square(_between(amplitudes)).sum(axis=0))
    gains = np.minimum(gains, around / (np.sqrt(powers) + 1e-30)).astype(np.float32)
    between *= gains
    sound = np.stack([render_harmonics(half_hz, row, grid) for row in measured])
    return gains * np.sqrt(powers) / (around + np.float32(1e-30)), sound


def subharmonics_of(voice: Harmonics, shares: np.ndarray) -> Harmonics:
    """A voice an octave down, without phases, that has only odd harmonics."""
    count = shares.shape[-1]
    low = pad_partials(voice.amplitude[..., None] * voice.distribution[..., :count], count)
    amplitudes = np.zeros((*low.shape[:2], 2 * count), np.float32)
    amplitudes[..., ::2] = shares * _between(low)
    return Harmonics.from_amplitudes(voice.f0_hz / 2, amplitudes)


def _between(amplitudes: np.ndarray) -> np.ndarray:
    """The mean of each harmonic and the one below it."""
    return (amplitudes + np.concatenate([amplitudes[..., :1], amplitudes[..., :-1]], axis=-1)) / 2


def _alternates(
    residuals: np.ndarray, f0_hz: np.ndarray, harmonic_power: np.ndarray, grid: TimeGrid
) -> np.ndarray:
    """A quick look, at a few samples of each frame, that spares most sounds the measuring."""
    lags = np.rint(_PERIODS_APART / 2 * grid.sample_rate / f0_hz).astype(np.int64)[:, None]
    places = grid.nearest_samples()[:, None] + np.arange(-8, 8) * int(grid.hop_samples // 16 + 1)
    early, late = (residuals.take(places + way * lags, axis=1, mode="clip") for way in (-1, 1))
    sums = [(early * late).mean(axis=2).sum(axis=0), (late * late).mean(axis=2).sum(axis=0)]
    table = np.column_stack([*sums, harmonic_power / 2])
    crossed, power, tonal = mean_around(table, np.arange(len(table)), _LOCKING_FRAMES).T
    return (crossed < _TURNED_OVER * power) & (power > _AUDIBLE * tonal) & (f0_hz > _LOWEST_F0_HZ)
