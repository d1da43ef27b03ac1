"""The harmonic encoder's view of each measured harmonic, packed to skip the empty cells."""

from typing import NamedTuple

import numpy as np

from resine.core.grid import FRAME_RATE_HZ
from resine.dsp.jit import kernel
from resine.dsp.oscillators import to_phasors

FEATURE_COUNT = 20
_LAG_PERIODS = (1, 3)  # A period counts as at least one frame.
_MEMORY_FRAMES = 8
CONTEXT_FRAMES = 100  # Frames further off than this change a feature by less than 1e-5.


class PartialProposals(NamedTuple):
    """One row per measured harmonic, in order of frame and then of harmonic number."""

    features: np.ndarray  # [rows, FEATURE_COUNT]
    bases: np.ndarray  # complex [channels, rows, 3]: the value, and its bend in time at two lags
    frames: np.ndarray  # [rows]
    harmonics: np.ndarray  # [rows]; 0 is the fundamental


def propose_partials(
    measured: np.ndarray, f0_hz: np.ndarray, counts: np.ndarray, cycles: np.ndarray
) -> PartialProposals:
    """Describe [channels, frames, harmonics] measurements; `cycles` is the carrier at each frame.

    The features pool the channels, so one correction serves all and the stereo image stays.
    """
    turns = cycles[:, None] % 1 * np.arange(1, measured.shape[-1] + 1)
    carrier = to_phasors(np.ones(turns.shape, np.float32), 2 * np.pi * (turns - np.floor(turns)))
    steady = measured * carrier.conj()  # A steady harmonic now keeps its value from frame to frame.
    levels = np.sqrt(np.square(np.abs(measured)).sum(axis=0))
    frames, harmonics = np.nonzero(np.arange(measured.shape[-1]) < counts[:, None])
    features = np.empty((len(frames), FEATURE_COUNT), np.float32)
    bases = np.empty((len(measured), len(frames), 3), np.complex64)
    _describe(steady, carrier, levels, f0_hz.astype(np.float32), counts, features, bases)
    return PartialProposals(features, bases, frames, harmonics)


@kernel
def _describe(
    steady: np.ndarray,
    carrier: np.ndarray,
    levels: np.ndarray,
    f0_hz: np.ndarray,
    counts: np.ndarray,
    features: np.ndarray,
    bases: np.ndarray,
) -> None:
    last = len(counts) - 1
    row = 0
    lasting_change = np.zeros(levels.shape[1])
    lasting_unsteadiness = np.zeros(levels.shape[1])
    for frame in range(len(counts)):
        count, f0 = counts[frame], f0_hz[frame]
        period_frames = max(FRAME_RATE_HZ / f0, 1.0)
        lasting_change[count:] = lasting_unsteadiness[count:] = 0
        loudest = 1e-20
        for k in range(count):
            loudest = max(loudest, levels[frame, k])
        frame_change = frame_energy = local_change = noise_floor = 0.0
        for k in range(count):
            level = levels[frame, k]
            out = features[row + k]
            for channel in range(len(steady)):
                bases[channel, row + k, 0] = steady[channel, frame, k] * carrier[frame, k]
            for index, periods in enumerate(_LAG_PERIODS):
                lag = int(periods * period_frames + 0.5)
                before, after = max(frame - lag, 0), min(frame + lag, last)
                along = change = 0.0
                for channel in range(len(steady)):
                    now = steady[channel, frame, k]
                    sides = steady[channel, before, k] + steady[channel, after, k]
                    bend = now - np.float32(0.5) * sides
                    bases[channel, row + k, 1 + index] = bend * carrier[frame, k]
                    along += bend.real * now.real + bend.imag * now.imag
                    change += bend.real**2 + bend.imag**2
                out[4 * index] = 2 * along / (level**2 + change + 1e-30)
                out[4 * index + 1] = _contrast(np.sqrt(change), 0.3 * level)
                out[4 * index + 2] = 2 * _contrast(levels[before, k], level)
                out[4 * index + 3] = 2 * _contrast(levels[after, k], level)
            frame_change += change
            frame_energy += level**2
            local_change += (out[5] - local_change) / min(k + 1, 4)
            out[8] = local_change  # How unsteady the last few harmonics are.
            lasting_unsteadiness[k] += (out[5] - lasting_unsteadiness[k]) / _MEMORY_FRAMES
            lasting_change[k] += (np.sqrt(change) - lasting_change[k]) / _MEMORY_FRAMES
            noise_floor += (lasting_change[k] - noise_floor) / min(k + 1, 3)
            out[18] = 2 * lasting_unsteadiness[k]
            out[19] = 2 * _contrast(level, 2 * noise_floor)
            out[9] = _contrast(levels[frame, max(k - 1, 0)], level)
            out[10] = _contrast(levels[frame, min(k + 1, count - 1)], level)
            out[11] = 2 * np.sqrt(np.sqrt(level / loudest)) - 1
            out[12] = _contrast((k + 1) * f0, 2000.0)
            out[13] = 2 * _contrast(f0, 200.0)
            out[14] = 2 / (k + 1)
            out[15] = _contrast(k + 1.0, 20.0)
        earlier, later = f0_hz[max(frame - 2, 0)], f0_hz[min(frame + 2, last)]
        for k in range(count):
            features[row + k, 16] = _contrast(np.sqrt(frame_change), 0.1 * np.sqrt(frame_energy))
            features[row + k, 17] = _contrast(abs(later - earlier), 0.01 * f0)
        row += count


@kernel
def _contrast(value: float, reference: float) -> float:
    """Like a log ratio near equality, but bounded by -1 and 1 and much cheaper."""
    return (value - reference) / (value + reference + 1e-20)
