"""The harmonic encoder's view of each measured harmonic, packed to skip the empty cells."""

from typing import NamedTuple

import numpy as np

from resine.core.grid import FRAME_RATE_HZ
from resine.dsp.jit import inlined, kernel
from resine.dsp.simd.lanes import (
    LANES,
    Lanes,
    load,
    load_columns,
    load_complex,
    padded,
    ramp,
    splat,
    sqrt,
    store,
)
from resine.dsp.simd.maths import cos_cycles

FEATURE_COUNT = 20
_LAG_PERIODS = (1, 3)  # A period counts as at least one frame.
_MEMORY_FRAMES = 8
CONTEXT_FRAMES = 100  # Frames further off than this change a feature by less than 1e-5.

# The rows of one frame's [quantities, harmonics] sheet that follow its features.
_LEVEL, _CHANGE, _LASTING_CHANGE, _LASTING_UNSTEADINESS, _NOISE_FLOOR, _BASES = range(20, 26)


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
    channel_count, frame_count, width = measured.shape
    counts = np.minimum(counts, width)
    whole_vectors = np.zeros((channel_count, frame_count, padded(width)), np.complex64)
    whole_vectors[..., :width] = measured
    frames = np.repeat(np.arange(frame_count), counts)
    rows = len(frames)
    harmonics = np.arange(rows) - (np.cumsum(counts) - counts)[frames]
    features = np.empty((rows + LANES, FEATURE_COUNT), np.float32)
    bases = np.empty((channel_count, rows + LANES, 3), np.complex64)
    _describe(
        whole_vectors, f0_hz.astype(np.float32), counts, cycles, features, bases.view(np.float32)
    )
    return PartialProposals(features[:rows], bases[:, :rows], frames, harmonics)


@kernel
def correct_partials(
    bases: np.ndarray,
    gains: np.ndarray,
    frames: np.ndarray,
    harmonics: np.ndarray,
    fade: np.ndarray,
    phasors: np.ndarray,
) -> None:
    """Put each row's bases, weighted by its gains, in one channel's [frames, harmonics] array."""
    for row, frame in enumerate(frames):
        real = imaginary = np.float32(0)
        for i in range(3):
            real += bases[row, i].real * gains[row, i]
            imaginary += bases[row, i].imag * gains[row, i]
        phasors[frame, harmonics[row]] = complex(real * fade[frame], imaginary * fade[frame])


@kernel
def _describe(
    measured: np.ndarray,
    f0_hz: np.ndarray,
    counts: np.ndarray,
    cycles: np.ndarray,
    features: np.ndarray,
    bases: np.ndarray,
) -> None:
    """Fill a sheet for each frame, eight harmonics at a time, and copy it into the rows."""
    channel_count, frame_count, width = measured.shape
    sheet = np.zeros((_BASES + 6 * channel_count + 2, width), np.float32)
    levels = np.zeros(width + 2, np.float32)  # with the first and the last repeated
    row = 0
    for frame in range(frame_count):
        count, f0 = counts[frame], f0_hz[frame]
        for index, periods in enumerate(_LAG_PERIODS):
            lag = int(periods * max(FRAME_RATE_HZ / f0, 1.0) + 0.5)
            _compare_in_time(measured, cycles, frame, lag, count, index, sheet)
        loudest, unsteadiness = _sweep_upward(sheet, count, levels)
        glide_hz = abs(f0_hz[min(frame + 2, frame_count - 1)] - f0_hz[max(frame - 2, 0)])
        for k in range(0, count, LANES):
            level, numbers = load(sheet, (_LEVEL, k)), ramp() + (k + 1)
            store(sheet, (9, k), _contrast(load(levels, k), level))
            store(sheet, (10, k), _contrast(load(levels, k + 2), level))
            store(sheet, (11, k), 2 * sqrt(sqrt(level / loudest)) - 1)
            store(sheet, (12, k), _contrast(numbers * f0, splat(2000)))
            store(sheet, (13, k), 2 * _contrast(splat(f0), splat(200)))
            store(sheet, (14, k), 2 / numbers)
            store(sheet, (15, k), _contrast(numbers, splat(20)))
            store(sheet, (16, k), unsteadiness)
            store(sheet, (17, k), _contrast(splat(glide_hz), splat(0.01 * f0)))
            store(sheet, (18, k), 2 * load(sheet, (_LASTING_UNSTEADINESS, k)))
            store(sheet, (19, k), 2 * _contrast(level, 2 * load(sheet, (_NOISE_FLOOR, k))))
        for k in range(count, padded(max(count, counts[max(frame - 1, 0)]))):
            sheet[_LASTING_CHANGE, k] = sheet[_LASTING_UNSTEADINESS, k] = 0
        for first in (0, LANES, FEATURE_COUNT - LANES):
            _copy_columns(sheet, first, count, features, row, first)
        for channel in range(channel_count):
            _copy_columns(sheet, _BASES + 6 * channel, count, bases[channel], row, 0)
        row += count


@inlined
def _compare_in_time(
    measured: np.ndarray,
    cycles: np.ndarray,
    frame: int,
    lag: int,
    count: int,
    index: int,
    sheet: np.ndarray,
) -> None:
    """The four features and the bend at one lag. The last lag's change stays on the sheet."""
    before, after = max(frame - lag, 0), min(frame + lag, len(cycles) - 1)
    since, until = (cycles[frame] - cycles[before]) % 1, (cycles[frame] - cycles[after]) % 1
    for k in range(0, count, LANES):
        # Turned by the carrier, a steady harmonic keeps its value from frame to frame.
        forward, back = (ramp() + (k + 1)) * since, (ramp() + (k + 1)) * until
        forward_r, forward_i = cos_cycles(forward), cos_cycles(forward - 0.25)
        back_r, back_i = cos_cycles(back), cos_cycles(back - 0.25)
        along = change = power = power_before = power_after = splat(0)
        for channel in range(len(measured)):
            real, imaginary = load_complex(measured, (channel, frame, k))
            br, bi = load_complex(measured, (channel, before, k))
            ar, ai = load_complex(measured, (channel, after, k))
            bend_r = real - 0.5 * (br * forward_r - bi * forward_i + ar * back_r - ai * back_i)
            bend_i = imaginary - 0.5 * (br * forward_i + bi * forward_r + ar * back_i + ai * back_r)
            first = _BASES + 6 * channel
            store(sheet, (first, k), real)
            store(sheet, (first + 1, k), imaginary)
            store(sheet, (first + 2 + 2 * index, k), bend_r)
            store(sheet, (first + 3 + 2 * index, k), bend_i)
            along += bend_r * real + bend_i * imaginary
            change += bend_r * bend_r + bend_i * bend_i
            power += real * real + imaginary * imaginary
            power_before += br * br + bi * bi
            power_after += ar * ar + ai * ai
        level = sqrt(power)
        store(sheet, (_LEVEL, k), level)
        store(sheet, (_CHANGE, k), sqrt(change))
        store(sheet, (4 * index, k), 2 * along / (power + change + 1e-30))
        store(sheet, (4 * index + 1, k), _contrast(sqrt(change), 0.3 * level))
        store(sheet, (4 * index + 2, k), 2 * _contrast(sqrt(power_before), level))
        store(sheet, (4 * index + 3, k), 2 * _contrast(sqrt(power_after), level))


@inlined
def _sweep_upward(sheet: np.ndarray, count: int, levels: np.ndarray) -> tuple[np.float32, Lanes]:
    """The running means over time and harmonics; returns the top level and the whole's change."""
    for k in range(0, count, LANES):
        for mean, source in ((_LASTING_CHANGE, _CHANGE), (_LASTING_UNSTEADINESS, 5)):
            held = load(sheet, (mean, k))
            store(sheet, (mean, k), held + (load(sheet, (source, k)) - held) * (1 / _MEMORY_FRAMES))
        store(levels, k + 1, load(sheet, (_LEVEL, k)))
    levels[0], levels[count + 1] = levels[1], levels[count]
    loudest = np.float32(1e-20)
    change = energy = local_change = noise_floor = np.float32(0)
    for k in range(count):
        level = sheet[_LEVEL, k]
        loudest = max(loudest, level)
        energy += level * level
        change += sheet[_CHANGE, k] * sheet[_CHANGE, k]
        share = np.float32(1 / 4 if k > 2 else 1 / (k + 1))
        local_change += (sheet[5, k] - local_change) * share
        sheet[8, k] = local_change  # How unsteady the last few harmonics are.
        share = np.float32(1 / 3 if k > 2 else share)
        noise_floor += (sheet[_LASTING_CHANGE, k] - noise_floor) * share
        sheet[_NOISE_FLOOR, k] = noise_floor
    return loudest, _contrast(sqrt(change), 0.1 * sqrt(energy))


@inlined
def _copy_columns(
    sheet: np.ndarray, first: int, count: int, target: np.ndarray, row: int, column: int
) -> None:
    """Eight quantities of each harmonic into its row; what spills over is written again later."""
    for k in range(0, count, 4):
        a, b, c, d = load_columns(sheet, (first, k))
        store(target, (row + k, column), a)
        store(target, (row + k + 1, column), b)
        store(target, (row + k + 2, column), c)
        store(target, (row + k + 3, column), d)


@inlined
def _contrast(value: Lanes, reference: Lanes) -> Lanes:
    """Like a log ratio near equality, but bounded by -1 and 1 and much cheaper."""
    return (value - reference) / (value + reference + 1e-20)
