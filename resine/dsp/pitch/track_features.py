"""What the refiner sees along a decoded track: other readings of its f0, and signs of voicing."""

from typing import NamedTuple

import numpy as np

from resine.dsp.pitch.periodicity import best_periods
from resine.dsp.pitch.phase_drift import BLOCK_RATE_HZ, HARMONICS, WINDOWS_S, Drift, measure_drift
from resine.dsp.pitch.salience import PITCH_HOP, PITCH_SAMPLE_RATE
from resine.dsp.pitch.tracking import Track, chance
from resine.dsp.sliding import running_maximum, running_mean

_NEIGHBOURS = (-2, -1, 1, 2)
READING_COUNT = 1 + len(_NEIGHBOURS) + 2 + 2 * len(WINDOWS_S)
FEATURE_COUNT = 64
CENTS_FEATURE_COUNT = 23  # The first features are distances from the track.
REFINER_DILATIONS = (1, 2, 4, 8, 1)  # of its convolutions over three frames

_BLOCKS_PER_FRAME = BLOCK_RATE_HZ * PITCH_HOP // PITCH_SAMPLE_RATE
_LOWEST_HZ = 25.0
_LEAP_CENTS = 250
_FARTHEST_READING_CENTS = 300
_LEVEL_REACH_FRAMES = (10, 60, 170)
_KNOCK_REACH_FRAMES = 4
_MANNER_REACH_FRAMES = 70
_SEPARATE_HARMONICS = 4
_POOLS = np.array([np.arange(HARMONICS) < 2, np.arange(1, HARMONICS + 1) ** 1.5], np.float32).T


class TrackFeatures(NamedTuple):
    features: np.ndarray  # [frames, FEATURE_COUNT], none of which depends on the audio's level
    readings_cents: np.ndarray  # [frames, READING_COUNT] above the track; the first is the track


def describe_track(narrow: np.ndarray, track: Track) -> TrackFeatures:
    """Measure 16 kHz [channels, samples] along a 10 ms track."""
    f0_hz = np.fmax(track.f0_hz, _LOWEST_HZ, dtype=np.float32)  # Even NaN keeps indices in bounds.
    narrow = narrow * np.float32(1 / np.abs(narrow).max(initial=1e-20))
    repeats = best_periods(narrow, f0_hz, PITCH_HOP, PITCH_SAMPLE_RATE)
    drift = measure_drift(narrow, _per_block(f0_hz), _BLOCKS_PER_FRAME, PITCH_SAMPLE_RATE)
    neighbours_hz = f0_hz.take(np.add.outer(_NEIGHBOURS, np.arange(len(f0_hz))), mode="clip")
    readings = _cents_above(
        np.vstack([f0_hz, neighbours_hz, repeats[..., 0].T, _pooled_hz(drift)]), f0_hz
    )
    own_drift_hz = drift.above_track_hz[:, :2, :_SEPARATE_HARMONICS].reshape(len(f0_hz), -1).T
    details = _cents_above(np.vstack([drift.track_hz.T, f0_hz + own_drift_hz]), f0_hz)
    power, treble_power = _frame_powers(narrow, len(f0_hz))
    voicing = chance(track.voicing_logits)
    features = np.vstack(
        [
            _squash(readings[1:]),
            _squash(details),
            repeats[..., 1].T * 2 - 1,
            _log_ratio(1.05 - np.minimum(repeats[..., 1].T, 1), 0.2),
            _harmonic_levels(drift.powers, power),
            _surroundings(power, treble_power),
            _manner(readings[2], power, voicing),
            _excursions(f0_hz, power, voicing),
            0.25 * np.clip(track.voicing_logits, -12, 12),
            2 * voicing - 1,
            np.tanh(0.25 * track.lead),
            0.5 * np.log2(f0_hz / 220),
        ],
        dtype=np.float32,
    )
    return TrackFeatures(*map(np.ascontiguousarray, (features.T, readings.T)))


def _per_block(f0_hz: np.ndarray) -> np.ndarray:
    """Glides are interpolated; a leap happens at once, halfway between its frames."""
    following = np.append(f0_hz[1:], f0_hz[-1])
    shares = (np.arange(_BLOCKS_PER_FRAME, dtype=np.float32) + 0.5) / _BLOCKS_PER_FRAME
    leaps = np.abs(_cents_above(following, f0_hz)) > _LEAP_CENTS
    shares = np.where(leaps[:, None], np.round(shares), shares)
    return (f0_hz[:, None] + shares * (following - f0_hz)[:, None]).ravel()


def _pooled_hz(drift: Drift) -> np.ndarray:
    """For each window, f0 by the lowest two harmonics and by all of them."""
    powers = drift.powers.reshape(-1, HARMONICS)
    moments = powers * drift.above_track_hz.reshape(-1, HARMONICS)
    pooled = drift.track_hz.reshape(-1, 1) + moments @ _POOLS / (powers @ _POOLS + 1e-30)
    return pooled.reshape(len(drift.powers), -1).T


def _frame_powers(narrow: np.ndarray, frames: int) -> np.ndarray:
    """The power in 15 ms around each frame, of the signal and of its slope."""
    half = PITCH_HOP // 2
    padded = np.zeros((len(narrow), (2 * frames + 2) * half + 1), np.float32)
    count = min(narrow.shape[1], 2 * frames * half)
    padded[:, PITCH_HOP + 1 :][:, :count] = narrow[:, :count]
    rows = []
    for signal in (padded[:, 1:], np.diff(padded)):
        blocks = signal.reshape(len(narrow), -1, half)
        energies = np.einsum("cbs,cbs->b", blocks, blocks)
        rows.append(np.convolve(energies, np.array([0.5, 1, 1, 0.5], np.float32), "valid")[::2])
    return np.stack(rows) / (3 * half) + 1e-14


def _harmonic_levels(powers: np.ndarray, power: np.ndarray) -> np.ndarray:
    totals = (powers @ np.ones(HARMONICS, np.float32)).T + 1e-14
    short = np.ascontiguousarray(powers[:, 0, :_SEPARATE_HARMONICS].T)
    middle = np.ascontiguousarray(powers[:, 1].T)
    return np.vstack(
        [
            _log_ratio(totals, power) * 2,
            _log_ratio(short, totals[0]),
            _log_ratio(middle, totals[1]),
            *(_log_ratio(totals[0], running_maximum(totals[0], reach)) for reach in (2, 8)),
            _log_ratio(totals[0], _loudest_lasting(totals[0], 40)),
            _log_ratio(totals[0], np.append(totals[0, 0], totals[0, :-1])) * 2,
        ]
    )


def _surroundings(power: np.ndarray, treble_power: np.ndarray) -> np.ndarray:
    """The frame against the loudest and the quietest moments around it."""
    loudest = [_loudest_lasting(power, reach) for reach in _LEVEL_REACH_FRAMES]
    quietest = 1 / running_maximum(1 / running_mean(power, 3), _LEVEL_REACH_FRAMES[-1] - 3)
    return np.vstack(
        [
            *(_log_ratio(power, level) for level in loudest),
            _log_ratio(loudest[0], loudest[-1]),
            _log_ratio(quietest, power),
            _log_ratio(treble_power, power),
            _log_ratio(treble_power, _loudest_lasting(treble_power, _LEVEL_REACH_FRAMES[-1])),
        ]
    )


def _loudest_lasting(power: np.ndarray, reach: int) -> np.ndarray:
    """A knock is too short to count, so it does not make the note around it seem faint."""
    lasting = 1 / running_maximum(1 / power, _KNOCK_REACH_FRAMES)
    return running_maximum(lasting, reach)


def _manner(step_cents: np.ndarray, power: np.ndarray, voicing: np.ndarray) -> np.ndarray:
    """How restless pitch, level and voicing are nearby, which tells speech from music."""
    swings = np.abs(np.gradient(np.log(running_mean(power, 1))))
    changes = [np.minimum(np.abs(step_cents), 40) / 10, np.minimum(swings, 0.6) * 8]
    changes.append(np.abs(np.gradient(voicing)) * 20)
    share = running_mean(voicing, _MANNER_REACH_FRAMES)
    means = [running_mean(voicing * change, _MANNER_REACH_FRAMES) for change in changes]
    return np.vstack([np.stack(means) / (share + 0.02) - 1, 2 * share - 1])


def _excursions(f0_hz: np.ndarray, power: np.ndarray, voicing: np.ndarray) -> np.ndarray:
    """How far the frame strays in pitch and level from the voiced frames around it."""
    octaves, weights = np.log2(f0_hz), voicing**2 + 1e-4
    usual = [running_mean(weights * octaves, n) / running_mean(weights, n) for n in (8, 100)]
    loudest_voiced = _loudest_lasting(power * weights, 100)
    return np.vstack([np.tanh([[6], [2]] * (octaves - usual)), _log_ratio(power, loudest_voiced)])


def _cents_above(hz: np.ndarray, f0_hz: np.ndarray) -> np.ndarray:
    cents = 1200 * np.log2(np.maximum(hz / f0_hz, 0.5))
    return np.clip(cents, -_FARTHEST_READING_CENTS, _FARTHEST_READING_CENTS)


def _squash(cents: np.ndarray) -> np.ndarray:
    return 3 * cents / (np.abs(cents) + 80)


def _log_ratio(power: np.ndarray, reference: np.ndarray | float) -> np.ndarray:
    """-1 for every 17 dB, from -60 to +30 dB."""
    return 0.25 * np.log(np.minimum(power / reference, 1e3) + 1e-6)
