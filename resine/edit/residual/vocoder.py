"""A phase vocoder that moves each spectral peak whole (Laroche and Dolson 1999).

Near a partial, the residual is that partial's error, and cancels it only while the two keep their
phases. So a peak there turns as the edit has turned the partial.
"""

from typing import NamedTuple

import numpy as np

from resine.dsp.jit import inlined, kernel, subroutine

_LOBE_BINS = 2.4  # to either side of a partial
_LOBE_ENERGY = 1.75
_FRESH_RISE = 2.0
_FRESH_PULL = 8.0
_FLOOR_BINS = 16  # to either side
_RINGING = 0.3  # of a partial's power; a louder peak in its place is another sound
_NEPERS_PER_UNIT = np.log(2) / 2**23
_TONAL_NEPERS = (3.0, 4.5)  # of power above the floor, from noise to a tone


class Partials(NamedTuple):
    """[frames, partials] arrays."""

    bins: np.ndarray  # where they were
    turns: np.ndarray  # complex: the power, at the angle by which the edit has turned them


class Steps(NamedTuple):
    """[frames] arrays."""

    ratios: np.ndarray  # of the frequencies
    hops: np.ndarray  # since the frame before, as a share of the FFT size
    attacks: np.ndarray  # true while the window holds an attack
    since_attack: np.ndarray  # in the unit of `hops`
    diffusion: np.ndarray  # from 0 to 1: how far the phases of noise are scattered
    noise_gains: np.ndarray  # make up for what noise loses where frames do not quite add up


@kernel
def vocode(
    spectra: np.ndarray,
    earlier: np.ndarray,
    partials: Partials,
    steps: Steps,
    scatter: np.ndarray,
    carried: np.ndarray,
    result: np.ndarray,
) -> None:
    """Add the turned and shifted [channels, frames, bins] `spectra` to `result`.

    `earlier` holds the spectra one hop before each. `carried` is the last frame, turned but not
    shifted, and `scatter` has random [frames, bins] angles. All channels turn alike.
    """
    channels, frames, bins = spectra.shape
    power, edges = np.zeros(bins, np.float32), np.zeros(bins + 1, np.int64)
    running, tied = np.zeros(bins, np.complex64), np.zeros(bins, np.complex64)
    fresh, logs, peaks = np.zeros(bins, np.float32), np.zeros_like(edges), np.zeros_like(edges)
    own = np.zeros(bins, np.float32)  # the power without the partials'
    for frame in range(frames):
        for k in range(bins):
            own[k] = running[k] = tied[k] = fresh[k] = 0
        for channel in range(channels):
            for k in range(bins):
                now, before = spectra[channel, frame, k], earlier[channel, frame, k]
                own[k] += _power(now)
                fresh[k] += _power(now) - np.float32(_FRESH_RISE) * _power(before)
                running[k] += carried[channel, k] * np.conj(before)
        for k in range(bins):
            power[k] = own[k]
        _add_partials(partials.bins[frame], partials.turns[frame], power, tied)
        if steps.noise_gains[frame] > 1:
            _sum_logs(power, logs)
        for region in range(_find_regions(power, edges, peaks)):
            low, high = edges[region], edges[region + 1]
            peak, run_on, pull, rise = peaks[region], np.complex64(0), np.complex64(0), 0.0
            is_silent = True
            for k in range(low, high):
                run_on, pull, rise = run_on + running[k], pull + tied[k], rise + fresh[k]
                is_silent &= own[k] == 0
            if is_silent:
                for channel in range(channels):
                    for k in range(low, high):
                        carried[channel, k] = 0
                continue
            shift = (steps.ratios[frame] - 1) * _top(power, peak) if steps.ratios[frame] != 1 else 0
            turn = complex(run_on * _cis(shift * steps.hops[frame]) + pull)
            if steps.attacks[frame] and rise > 0:  # An attack starts afresh, so it stays whole.
                turn += _FRESH_PULL * rise * _cis(shift * steps.since_attack[frame])
            turn = turn / abs(turn) if abs(turn) > 1e-30 else 1 + 0j
            played = turn
            if steps.noise_gains[frame] > 1 and not steps.attacks[frame]:
                partial = min(abs(pull) / (power[peak] + 1e-30), 1.0)
                noisy = 1 - max(_tonality(power, logs, peak), partial)
                played *= 1 + noisy * (steps.noise_gains[frame] - 1)
                amount = noisy * steps.diffusion[frame]
                if amount > 0:
                    # Frames that no longer add up in phase lose half their power.
                    gain = (0.5 + 0.5 * np.sinc(amount) ** 2) ** -0.5
                    played *= gain * _cis(amount * scatter[frame, peak])
            for channel in range(channels):
                row = spectra[channel, frame]
                for k in range(low, high):
                    carried[channel, k] = row[k] * np.complex64(turn)
                _add_shifted(row, low, high, shift, np.complex64(played), result[channel, frame])


@kernel
def ringing_shares(
    power: np.ndarray, partials: Partials, decay: float, trail: np.ndarray
) -> np.ndarray:
    """How much of [frames, bins] `power` is tones that lie where partials are, or lately were.

    `trail` is the partials' power in each bin, which falls by `decay` in each frame.
    """
    frames, bins = power.shape
    shares, edges = np.zeros((frames, bins), np.float32), np.zeros(bins + 1, np.int64)
    lobes, logs, peaks = np.zeros(bins, np.float32), np.zeros_like(edges), np.zeros_like(edges)
    unused = np.zeros(bins, np.complex64)
    for frame in range(frames):
        for k in range(bins):
            lobes[k] = 0
        _add_partials(partials.bins[frame], partials.turns[frame], lobes, unused)
        for k in range(bins):
            trail[k] = max(trail[k] * decay, lobes[k])
        row = power[frame]
        _sum_logs(row, logs)
        for region in range(_find_regions(row, edges, peaks)):
            peak = peaks[region]
            near = max(trail[max(peak - 1, 0)], trail[peak], trail[min(peak + 1, bins - 1)])
            share = _tonality(row, logs, peak) * min(_RINGING * near / (row[peak] + 1e-30), 1.0)
            if share > 0:
                for k in range(edges[region], edges[region + 1]):
                    shares[frame, k] = share
    return shares


@kernel
def split_off(spectra: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Leave [frames, bins] `shares` in the spectra, and return the rest."""
    rest = np.empty_like(spectra)
    for channel in range(len(spectra)):
        for frame in range(len(shares)):
            row, share, left = spectra[channel, frame], shares[frame], rest[channel, frame]
            for k in range(len(row)):
                kept = np.complex64(complex(row[k].real * share[k], row[k].imag * share[k]))
                row[k], left[k] = kept, row[k] - kept
    return rest


@subroutine
def _add_partials(
    places: np.ndarray, turns: np.ndarray, power: np.ndarray, tied: np.ndarray
) -> None:
    for index in range(len(places)):
        place, turn = places[index], turns[index]
        if turn != 0 and 0 < place < len(power) - 1:
            tied[int(place + 0.5)] += np.float32(_LOBE_ENERGY) * turn
            size = np.sqrt(float(turn.real) ** 2 + float(turn.imag) ** 2)
            for k in range(max(int(place) - 1, 0), min(int(place) + 3, len(power))):
                lobe = 1 - ((k - place) / _LOBE_BINS) ** 2
                power[k] += size * (lobe * lobe * lobe) ** 2


@subroutine
def _find_regions(power: np.ndarray, edges: np.ndarray, peaks: np.ndarray) -> int:
    """Each peak's bins run from one valley to the next."""
    count, peak = 1, 0
    for k in range(1, len(power) - 1):
        falling = power[k] < power[k - 1]
        peak = peak if falling else k
        edges[count], peaks[count - 1] = k + (power[k - 1] > power[k + 1]), peak
        count += falling & (power[k] <= power[k + 1])
    edges[count], peaks[count - 1] = len(power), max(peak, edges[count - 1])
    return count


@subroutine
def _sum_logs(power: np.ndarray, logs: np.ndarray) -> None:
    """A positive float's bits are its logarithm, to within 0.06 nepers."""
    bits, total = power.view(np.int32), 0
    for k in range(len(power)):
        total += bits[k]
        logs[k + 1] = total


@inlined
def _tonality(power: np.ndarray, logs: np.ndarray, peak: int) -> float:
    low, high = max(peak - _FLOOR_BINS, 0), min(peak + _FLOOR_BINS + 1, len(power))
    above = logs[peak + 1] - logs[peak] - (logs[high] - logs[low]) / (high - low)
    above *= _NEPERS_PER_UNIT
    return min(max((above - _TONAL_NEPERS[0]) / (_TONAL_NEPERS[1] - _TONAL_NEPERS[0]), 0.0), 1.0)


@inlined
def _top(power: np.ndarray, peak: int) -> float:
    """The fractional bin, by a parabola through the logarithms."""
    if not 0 < peak < len(power) - 1:
        return float(peak)
    below = np.log((power[peak - 1] + 1e-30) / (power[peak] + 1e-30))
    above = np.log((power[peak + 1] + 1e-30) / (power[peak] + 1e-30))
    return peak + min(max(0.5 * (below - above) / min(below + above, -1e-9), -0.5), 0.5)


@inlined
def _add_shifted(
    row: np.ndarray, low: int, high: int, shift: float, turn: np.complex64, target: np.ndarray
) -> None:
    whole = int(np.floor(shift))
    x = np.float32(shift - whole)
    if x == 0:
        for k in range(max(low, -whole), min(high, len(row) - whole)):
            target[k + whole] += row[k] * turn
        return
    # Lagrange's cubic shares each bin out among the four around its new place.
    a, b = -x * (x - 1) * (x - 2) / 6, (x + 1) * (x - 1) * (x - 2) / 2
    c, d = -(x + 1) * x * (x - 2) / 2, (x + 1) * x * (x - 1) / 6
    for k in range(max(low, 1 - whole), min(high, len(row) - whole - 2)):
        value = row[k] * turn
        target[k + whole - 1] += value * np.float32(a)
        target[k + whole] += value * np.float32(b)
        target[k + whole + 1] += value * np.float32(c)
        target[k + whole + 2] += value * np.float32(d)


@inlined
def _power(value: complex) -> float:
    return value.real * value.real + value.imag * value.imag


@inlined
def _cis(cycles: float) -> complex:
    return complex(np.cos(2 * np.pi * cycles), np.sin(2 * np.pi * cycles)) if cycles else 1 + 0j
