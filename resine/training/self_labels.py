"""What a sound says of its own pitch: the two-way mismatch of every bin, and how good the best is.

It is measured on the voice alone, while the network may hear it in a room or in noise. The network
can so learn more than the loss could tell from what the network hears.
"""

from typing import NamedTuple

import numpy as np

from resine.core.decoding import BIN_COUNT, bin_cents, cents_to_hz
from resine.core.grid import FRAMES_PER_PITCH_FRAME, TimeGrid
from resine.dsp.pitch.mismatch import mismatch_table
from resine.dsp.pitch.salience import PITCH_HOP, PITCH_SAMPLE_RATE, PITCH_SLOTS, at_pitch_rate
from resine.dsp.pitch.tracking import chance
from resine.dsp.sinusoids.proposals import LOG_SCALE, PROMINENCE_FEATURE, propose_sinusoids
from resine.training.data.example import Example

_WINDOW = 1  # the middle one
_LEAST_PROMINENCE = LOG_SCALE * np.log(2)
_VOICED_MISMATCH = 0.45  # Noise seldom fits any pitch better than this.
_MISMATCH_DOUBT = 0.04
_VOICED_SHARE = 0.5
_SHARE_DOUBT = 0.06
_VOICED_LEVEL_DB = -33.0
_LEVEL_DOUBT_DB = 2.0


class SelfLabels(NamedTuple):
    """One row every 10 ms. All are zero for an example that is not self-taught."""

    mismatch: np.ndarray  # [frames, bins]
    voiced: np.ndarray  # from 0 to 1
    voicing_weights: np.ndarray
    pitch_weights: np.ndarray


def self_labels(example: Example, grid: TimeGrid, frames: np.ndarray) -> SelfLabels:
    """`frames` are the 5 ms frames under the pitch network's rows."""
    if not example.self_taught:
        return SelfLabels(np.zeros((len(frames), BIN_COUNT)), *np.zeros((3, len(frames))))
    narrow = at_pitch_rate(example.alone[None].astype(np.float32), grid.sample_rate)
    rows = TimeGrid(PITCH_SAMPLE_RATE, len(frames) * PITCH_HOP)
    peaks = propose_sinusoids(narrow, rows, PITCH_SLOTS, step=FRAMES_PER_PITCH_FRAME)
    features, hz, amplitudes = (part[: len(frames)] for part in peaks[:3])
    amplitudes = amplitudes[..., _WINDOW] * (features[..., PROMINENCE_FEATURE] > _LEAST_PROMINENCE)
    hz = hz[..., _WINDOW]
    mismatch = mismatch_table(hz, amplitudes, BIN_COUNT)
    voiced = chance((_VOICED_MISMATCH - mismatch.min(axis=1)) / _MISMATCH_DOUBT)
    voiced *= chance((example.level_db()[frames] - _VOICED_LEVEL_DB) / _LEVEL_DOUBT_DB)
    voiced *= chance((_explained(hz, amplitudes, mismatch) - _VOICED_SHARE) / _SHARE_DOUBT)
    other_tones = np.broadcast_to(example.other_tones, grid.frame_count)[frames]
    return SelfLabels(mismatch, voiced, np.where(other_tones, voiced, 1), voiced)


def _explained(hz: np.ndarray, amplitudes: np.ndarray, mismatch: np.ndarray) -> np.ndarray:
    """The share of the power on the best pitch's harmonics.

    A high pitch's teeth are so wide that a hiss fits under them, but it does not lie this close.
    """
    f0_hz = cents_to_hz(bin_cents()[mismatch.argmin(axis=1)])[:, None]
    near = np.abs(hz - f0_hz * np.round(hz / f0_hz)) < 25 + 0.012 * hz
    powers = np.square(amplitudes, dtype=np.float64)
    return np.sum(powers * near, axis=1) / (powers.sum(axis=1) + 1e-30)
