"""How far each frame's pitch has to move, in semitones, to be tuned or to change its vibrato."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from resine.dsp.describe.notes import note_weights, vibrato_depth
from resine.edit.scales import nearest_in_scale

CENTRE_REACH_FRAMES = 600  # A note longer than this has a centre that follows its slow drift.

_HOLD_FRAMES = 60  # A note's correction also covers its breathy start and its tail.
_GLIDE_FRAMES = 2.0
_TREND_FRAMES = 20.0  # passes under 5% of a vibrato at 4 Hz
_VIBRATO_RAMP_FRAMES = 8


def tuning_shift(semitones: np.ndarray, notes: list[slice], scale: str) -> np.ndarray:
    """One shift for each note, from its centre to the scale."""
    shift = np.zeros(len(semitones))
    for index, note in enumerate(notes):
        weights = note_weights(note.stop - note.start)
        total, weight = uniform_filter1d(
            [weights * semitones[note], weights], 2 * CENTRE_REACH_FRAMES + 1, mode="constant"
        )
        centres = total / weight
        first, stop = max(note.start - _HOLD_FRAMES, 0), note.stop + _HOLD_FRAMES
        if index > 0:
            first = max(first, (notes[index - 1].stop + note.start) // 2)
        frames = np.arange(first, min(stop, len(shift)))
        corrections = nearest_in_scale(centres, scale) - centres
        shift[frames] = corrections[np.clip(frames - note.start, 0, len(centres) - 1)]
    return gaussian_filter1d(shift, _GLIDE_FRAMES, mode="nearest")


def vibrato_of(semitones: np.ndarray, notes: list[slice]) -> np.ndarray:
    """The quick movement around each note's trend, without the slides between notes."""
    vibrato = np.zeros(len(semitones))
    for note in notes:
        curve = semitones[note]
        weights = note_weights(len(curve))
        total, weight = gaussian_filter1d(
            [weights * curve, weights], _TREND_FRAMES, mode="constant"
        )
        limit = 2 * vibrato_depth(curve) + 0.2
        ramps = note_weights(len(curve), _VIBRATO_RAMP_FRAMES)
        vibrato[note] = np.clip(curve - total / weight, -limit, limit) * ramps
    return vibrato
