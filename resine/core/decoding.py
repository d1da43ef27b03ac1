"""From pitch activations to f0 and confidence, as CREPE does it (Kim et al. 2018).

CREPE's bin i lies 1997.379 + 20 i cents above 10 Hz, for i in 0..359. Resine's activations
continue that grid both ways, from i = -18 to 431, to cover a piano's range.
"""

import math
from typing import Literal

import numpy as np

from resine.core.errors import OptionError

CENTS_PER_BIN = 20.0
CREPE_FIRST_CENTS = 1997.3794084376191
CREPE_BIN_COUNT = 360
BINS_BELOW_CREPE = 18
BIN_COUNT = 450
FIRST_CENTS = CREPE_FIRST_CENTS - BINS_BELOW_CREPE * CENTS_PER_BIN

MIN_F0_HZ = 27.5
MAX_F0_HZ = 4186.0
VOICED_CONFIDENCE = 0.5

Neighbourhood = Literal["crepe", "ddsp"]


def check_range(fmin_hz: float, fmax_hz: float) -> None:
    if math.isnan(fmin_hz) or math.isnan(fmax_hz) or fmin_hz >= fmax_hz:
        raise OptionError(f"fmin ({fmin_hz:g} Hz) must be below fmax ({fmax_hz:g} Hz)")
    if fmin_hz >= MAX_F0_HZ or fmax_hz <= MIN_F0_HZ:
        raise OptionError(
            f"{fmin_hz:g} to {fmax_hz:g} Hz is outside the pitch range, "
            f"{MIN_F0_HZ:g} to {MAX_F0_HZ:g} Hz"
        )


def hz_to_cents(hz: np.ndarray | float) -> np.ndarray:
    """Cents above 10 Hz."""
    return 1200 * np.log2(np.asarray(hz) / 10)


def cents_to_hz(cents: np.ndarray | float) -> np.ndarray:
    return 10 * 2 ** (np.asarray(cents) / 1200)


def bin_cents(bin_count: int = BIN_COUNT) -> np.ndarray:
    """The centres of CREPE's 360 bins or of Resine's 450."""
    first_cents = {CREPE_BIN_COUNT: CREPE_FIRST_CENTS, BIN_COUNT: FIRST_CENTS}
    if bin_count not in first_cents:
        raise ValueError(f"activations need {CREPE_BIN_COUNT} or {BIN_COUNT} bins, not {bin_count}")
    return first_cents[bin_count] + CENTS_PER_BIN * np.arange(bin_count)


def decode_activations(
    activations: np.ndarray,
    *,
    centres: np.ndarray | None = None,
    neighbourhood: Neighbourhood = "crepe",
) -> tuple[np.ndarray, np.ndarray]:
    """Return f0 in Hz and confidence for activations of shape [..., bins].

    f0 is the activation-weighted mean of the cents around `centres` (by default the peak), and
    confidence is the peak activation. "crepe" averages 9 bins and stops at the grid's edges;
    "ddsp" averages 10, from -4 to +5, and repeats the edge bins.
    """
    cents = bin_cents(activations.shape[-1])
    if centres is None:
        centres = activations.argmax(axis=-1)
    wanted = centres[..., None] + np.arange(-4, 5 if neighbourhood == "crepe" else 6)
    bins = np.clip(wanted, 0, len(cents) - 1)
    weights = np.take_along_axis(activations, bins, axis=-1).astype(np.float64)
    if neighbourhood == "crepe":
        weights *= bins == wanted
    # Averaging offsets from the centre leaves the centre itself when every weight is zero.
    offsets = (weights * (bins - centres[..., None])).sum(-1) / np.maximum(weights.sum(-1), 1e-300)
    return cents_to_hz(cents[centres] + CENTS_PER_BIN * offsets), activations.max(axis=-1)


def crepe_path(peaks: np.ndarray) -> np.ndarray:
    """The likeliest bins behind each frame's highest, by CREPE's hidden Markov model.

    A move's chance falls in a straight line to nothing at 12 bins. A frame's highest bin is the
    true one with a chance of 0.1, and otherwise any.
    """
    bins, moves = np.arange(CREPE_BIN_COUNT), np.arange(11, -12, -1)  # The higher bin wins a tie.
    sources = np.clip(bins[:, None] + moves, 0, bins[-1])  # of each bin, from the frame before
    totals = np.maximum(12 - np.abs(bins[:, None] - bins), 0).sum(axis=1)
    log_moves = np.log((12 - np.abs(sources - bins[:, None])) / totals[sources])
    log_seen = np.log(0.1 * np.eye(len(bins)) + 0.9 / len(bins))
    scores = np.log(1 / len(bins)) + log_seen[peaks[0]]
    origins = np.zeros((len(peaks), len(bins)), np.int16)
    for frame, peak in enumerate(peaks[1:], 1):
        arriving = scores[sources] + log_moves
        origins[frame] = sources[bins, arriving.argmax(axis=1)]
        scores = arriving.max(axis=1) + log_seen[peak]
    path = np.full(len(peaks), scores.argmax())
    for frame in range(len(peaks) - 1, 0, -1):
        path[frame - 1] = origins[frame, path[frame]]
    return path
