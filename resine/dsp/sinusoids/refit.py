"""Fitting the surest sinusoids to the sound together.

Alone, each peak holds some of its neighbours, by an amount that changes from frame to frame. That
flicker sounds as grit between the partials of a chord.
"""

from functools import cache

import numpy as np

from resine.core.chunks import spans
from resine.core.grid import TimeGrid
from resine.dsp.interpolation import ramp
from resine.dsp.jit import inlined, kernel
from resine.dsp.simd.lanes import LANES, load, store
from resine.dsp.sinusoids.proposals import (
    FEATURES_PER_WINDOW,
    LOG_SCALE,
    WINDOWS_S,
    Proposals,
    peak_framing,
)
from resine.dsp.spectra import short_time_spectra

_BINS = 16  # that a sinusoid reaches
_FRACTIONS = 512  # of a bin
_SWEEPS = 3
_BLOCK_FRAMES = 128
# Each pair runs from a peak that is left as the network made it to one that is fitted.
_PROMINENCE_DB = (12.0, 20.0)
_SHARE_KEPT = (0.0, 0.05)
_UNSTEADINESS = (0.6, 0.3)
_FOUND, _CURVATURE, _PROMINENCE, _EARLIER, _LATER = 0, 2, 4, 5, 6  # a window's features


def settled(
    proposals: Proposals, hz: np.ndarray, amplitudes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The frequencies, the long window's where a partial is steady, and the trust for `refit`."""
    features, peaks = proposals.features, proposals.peak_amplitudes
    prominence = np.maximum(
        features[..., _PROMINENCE], features[..., FEATURES_PER_WINDOW + _PROMINENCE]
    )
    highest = np.maximum(np.maximum(peaks[..., 0], peaks[..., 1]), peaks[..., 2])
    sure = ramp(prominence * float(20 / np.log(10) / LOG_SCALE), _PROMINENCE_DB)
    sure *= ramp(amplitudes / (highest + np.float32(1e-30)), _SHARE_KEPT)
    change = np.maximum(np.abs(features[..., _EARLIER]), np.abs(features[..., _LATER]))
    steady = sure * features[..., _FOUND] * ramp(change, _UNSTEADINESS)
    steady *= ramp(np.abs(features[..., _CURVATURE]), _UNSTEADINESS)
    return hz + steady * (proposals.peak_hz[..., 0] - hz), np.stack([steady, sure, sure])


def refit(
    samples: np.ndarray,
    grid: TimeGrid,
    hz: np.ndarray,
    phasors: np.ndarray,
    trust: np.ndarray,
    step: int = 1,
) -> None:
    """Move [channels, frames, slots] `phasors` towards the least-squares fit under each window.

    `trust` is [windows, frames, slots], from 0 to 1. The longest window goes first, so partials
    that a shorter one cannot tell apart keep what the longer one found. The rows are `step` frames
    apart.
    """
    nearest = grid.nearest_samples()[::step]
    late_s = (grid.centres()[::step] - nearest) / grid.sample_rate
    for window_s, steps in zip(WINDOWS_S, trust, strict=True):
        window, size = peak_framing(window_s, grid.sample_rate)
        shapes, bin_hz = _peak_shapes(len(window) + 1, size), grid.sample_rate / size
        for block, _ in spans(len(hz), _BLOCK_FRAMES, 0):
            for row, fitted in zip(samples, phasors[:, block], strict=True):
                if steps[block].any():
                    spectra = short_time_spectra(row, nearest[block], window, size)
                    _fit(spectra, hz[block], bin_hz, late_s[block], steps[block], shapes, fitted)


@cache
def _peak_shapes(length: int, size: int) -> np.ndarray:
    """[fractions, bins]: a Hann window's transform, around a peak that lies between two bins."""
    bins = np.arange(_BINS) - (_BINS // 2 - 1) - (np.arange(_FRACTIONS)[:, None] + 0.5) / _FRACTIONS
    lobes = bins * length / size
    return (np.sinc(lobes) + (np.sinc(lobes - 1) + np.sinc(lobes + 1)) / 2).astype(np.float32)


@kernel
def _fit(
    spectra: np.ndarray,
    hz: np.ndarray,
    bin_hz: float,
    late_s: np.ndarray,
    steps: np.ndarray,
    shapes: np.ndarray,
    phasors: np.ndarray,
) -> None:
    bins, slots, lead = spectra.shape[1], hz.shape[1], _BINS // 2 - 1
    real, imaginary = np.zeros(bins + _BINS, np.float32), np.zeros(bins + _BINS, np.float32)
    starts, fractions = np.zeros(slots, np.int64), np.zeros(slots, np.int64)
    turns, fitted = np.ones(slots, np.complex64), np.zeros(slots, np.int64)
    energy = np.float32(np.sum(shapes[0] ** 2))
    for frame in range(len(hz)):
        for k in range(bins):
            real[lead + k], imaginary[lead + k] = spectra[frame, k].real, spectra[frame, k].imag
        for k in range(1, lead + 1):
            real[lead - k], imaginary[lead - k] = real[lead + k], -imaginary[lead + k]
        count = 0
        for slot in range(slots):
            if phasors[frame, slot] == 0:
                continue
            position = min(hz[frame, slot] / bin_hz, bins - 1)
            starts[slot], fractions[slot] = int(position), int(position % 1 * _FRACTIONS)
            late_rad = 2 * np.pi * hz[frame, slot] * late_s[frame]
            turns[slot] = complex(np.cos(late_rad), np.sin(late_rad)) if late_rad else 1
            played = phasors[frame, slot] * np.conj(turns[slot])
            _take_out(real, imaginary, starts[slot], shapes[fractions[slot]], played)
            fitted[count] = slot
            count += steps[frame, slot] > 0
        for _ in range(_SWEEPS):
            for slot in fitted[:count]:
                start, shape = np.uint64(starts[slot]), shapes[fractions[slot]]
                along = across = np.float32(0)
                for i in range(np.uint64(_BINS)):
                    along += real[start + i] * shape[i]
                    across += imaginary[start + i] * shape[i]
                change = np.complex64(complex(along, across) * (steps[frame, slot] / energy))
                _take_out(real, imaginary, starts[slot], shape, change)
                phasors[frame, slot] += change * turns[slot]


@inlined
def _take_out(
    real: np.ndarray, imaginary: np.ndarray, start: int, shape: np.ndarray, phasor: np.complex64
) -> None:
    """The arrays begin below 0 Hz, where a low sinusoid has a mirror image."""
    for i in range(0, _BINS, LANES):
        store(real, start + i, load(real, start + i) - load(shape, i) * phasor.real)
        store(imaginary, start + i, load(imaginary, start + i) - load(shape, i) * phasor.imag)
    for i in range(_BINS - 1 - start):
        mirrored = _BINS - 2 - start - i
        real[mirrored] -= shape[i] * phasor.real
        imaginary[mirrored] += shape[i] * phasor.imag
