"""From the pitch network's activations to an f0 curve."""

import numpy as np

from resine.core.decoding import (
    CENTS_PER_BIN,
    MAX_F0_HZ,
    MIN_F0_HZ,
    bin_cents,
    decode_activations,
    hz_to_cents,
)
from resine.core.grid import FRAMES_PER_PITCH_FRAME
from resine.dsp.viterbi import viterbi_path

# Harmonics fade in between these confidences, well below "voiced": the ends of notes and their
# reverb are still better served by harmonics than by noise.
HARMONIC_FADE_CONFIDENCE = (0.08, 0.2)

_OUT_OF_TUNE = 2 ** (50 / 1200)  # The lowest and highest notes are found when off by this much.


def decode_track(
    activations: np.ndarray, fmin_hz: float = MIN_F0_HZ, fmax_hz: float = MAX_F0_HZ
) -> tuple[np.ndarray, np.ndarray]:
    """f0 in Hz and confidence along the Viterbi path through [frames, bins] activations."""
    fmin_hz, fmax_hz = search_range(fmin_hz, fmax_hz)
    edges = [hz_to_cents(fmin_hz) - CENTS_PER_BIN, hz_to_cents(fmax_hz) + CENTS_PER_BIN]
    first, stop = np.searchsorted(bin_cents(), edges)
    allowed = np.zeros_like(activations)
    allowed[:, first:stop] = activations[:, first:stop]
    # With the favourite ruled out, a serious runner-up inherits most of its confidence.
    share = allowed.max(axis=1) / (activations.max(axis=1) + 1e-30)
    allowed *= np.maximum(share, 1e-12)[:, None] ** -0.8
    path = first + viterbi_path(allowed[:, first:stop])
    f0_hz, confidence = decode_activations(allowed, centres=path)
    return np.clip(f0_hz, fmin_hz, fmax_hz), np.minimum(confidence, 1)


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
        np.exp(np.interp(wanted, known, np.log(f0_hz))).astype(np.float32),
        np.interp(wanted, known, confidence).astype(np.float32),
    )


def harmonic_fade(confidence: np.ndarray) -> np.ndarray:
    """The gain, from 0 to 1, that confidence allows the harmonics."""
    return np.interp(confidence, HARMONIC_FADE_CONFIDENCE, (0, 1)).astype(np.float32)
