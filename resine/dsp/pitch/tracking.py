"""From the pitch network's logits to an f0 curve."""

from typing import NamedTuple

import numpy as np

from resine.core.decoding import (
    CENTS_PER_BIN,
    MAX_F0_HZ,
    MIN_F0_HZ,
    Neighbourhood,
    bin_cents,
    cents_to_hz,
    hz_to_cents,
)
from resine.core.grid import FRAMES_PER_PITCH_FRAME
from resine.dsp.jit import kernel, subroutine
from resine.dsp.pitch.viterbi import viterbi_path

# Harmonics fade in between these confidences, well below "voiced": the ends of notes and their
# reverb are still better served by harmonics than by noise.
HARMONIC_FADE_CONFIDENCE = (0.08, 0.2)
SILENCE_LOGIT = -100.0  # of voicing

_OUT_OF_TUNE = 2 ** (50 / 1200)  # The lowest and highest notes are found when off by this much.
_MEAN_REACH_BINS = 4
_OWN_REACH_BINS = 6
# A frame that is voiced beyond doubt counts more, so that the path follows a clean, fast leap.
_CERTAIN_LOGITS = (6.0, 9.0)
_CERTAIN_WEIGHT = 3.0


class Track(NamedTuple):
    """One value every 10 ms."""

    f0_hz: np.ndarray
    voicing_logits: np.ndarray
    lead: np.ndarray  # of the track's logit over the best at another pitch
    in_range: np.ndarray  # the share of the confidence that the search range leaves
    bins: np.ndarray  # the path itself


def decode_track(
    logits: np.ndarray,
    voicing_logits: np.ndarray,
    fmin_hz: float = MIN_F0_HZ,
    fmax_hz: float = MAX_F0_HZ,
    decoding: Neighbourhood = "crepe",
) -> Track:
    """The mean of the bins around the Viterbi path through [frames, bins] logits."""
    fmin_hz, fmax_hz = search_range(fmin_hz, fmax_hz)
    edges = [hz_to_cents(fmin_hz) - CENTS_PER_BIN, hz_to_cents(fmax_hz) + CENTS_PER_BIN]
    first, stop = np.searchsorted(bin_cents(), edges)
    allowed = logits[:, first:stop]
    best = allowed.max(axis=1)
    # With the favourite ruled out, a serious runner-up inherits most of its confidence.
    in_range = np.exp(0.2 * (best - logits.max(axis=1)))
    scores = allowed - best[:, None]
    certainty = np.interp(voicing_logits, _CERTAIN_LOGITS, (1, _CERTAIN_WEIGHT))
    path = viterbi_path(scores, in_range * chance(voicing_logits) * certainty)
    offsets, lead = _read_path(scores, path, _MEAN_REACH_BINS + (decoding == "ddsp"))
    f0_hz = cents_to_hz(bin_cents()[first + path] + CENTS_PER_BIN * offsets)
    return Track(np.clip(f0_hz, fmin_hz, fmax_hz), voicing_logits, lead, in_range, first + path)


@kernel
def _read_path(
    scores: np.ndarray, path: np.ndarray, reach_up: int
) -> tuple[np.ndarray, np.ndarray]:
    offsets, lead = np.empty(len(path)), np.empty(len(path), np.float32)
    for frame, centre in enumerate(path):
        row = scores[frame]
        near = row[max(centre - _MEAN_REACH_BINS, 0) : centre + reach_up + 1]
        own, moment, total = _highest(near), 0.0, 0.0
        for i in range(len(near)):
            weight = np.exp(near[i] - own)
            moment, total = moment + weight * (i - min(centre, _MEAN_REACH_BINS)), total + weight
        offsets[frame] = moment / total
        below, above = row[: max(centre - _OWN_REACH_BINS, 0)], row[centre + _OWN_REACH_BINS + 1 :]
        lead[frame] = own - max(_highest(below), _highest(above))
    return offsets, lead


@subroutine
def _highest(values: np.ndarray) -> float:
    best = np.float32(-1e4)
    for i in range(len(values)):
        best = max(best, values[i])
    return float(best)


def chance(logits: np.ndarray) -> np.ndarray:
    """The logistic function, in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def search_range(fmin_hz: float, fmax_hz: float) -> tuple[float, float]:
    """The bounds that f0 is held to."""
    return (
        fmin_hz if fmin_hz > MIN_F0_HZ else MIN_F0_HZ / _OUT_OF_TUNE,
        fmax_hz if fmax_hz < MAX_F0_HZ else MAX_F0_HZ * _OUT_OF_TUNE,
    )


def to_control_frames(
    f0_hz: np.ndarray, confidence: np.ndarray, frame_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Interpolate a 10 ms pitch curve onto the 5 ms frames."""
    wanted, known = np.arange(frame_count) / FRAMES_PER_PITCH_FRAME, np.arange(len(f0_hz))
    return (
        np.exp(np.interp(wanted, known, np.log(f0_hz, dtype=np.float64))).astype(np.float32),
        np.interp(wanted, known, confidence).astype(np.float32),
    )


def harmonic_fade(confidence: np.ndarray) -> np.ndarray:
    """The gain, from 0 to 1, that confidence allows the harmonics."""
    return np.interp(confidence, HARMONIC_FADE_CONFIDENCE, (0, 1)).astype(np.float32)
