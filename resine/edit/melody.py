"""How far each frame's pitch has to move, in semitones, for tuning, harmony or vibrato."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from resine.core.grid import FRAME_RATE_HZ, TimeGrid
from resine.core.notes import Note, note_frames
from resine.dsp.notes.line import note_centre, note_weights, vibrato_depth
from resine.edit.key import Key

CENTRE_REACH_FRAMES = 600  # A note longer than this has a centre that follows its slow drift.

_HOLD_FRAMES = 60  # A note's correction also covers its breathy start and its tail.
_GLIDE_FRAMES = 2.0
_TREND_FRAMES = 20.0  # passes under 5% of a vibrato at 4 Hz
_VIBRATO_RAMP_FRAMES = 8
_PULL_LEAD_FRAMES, _FURTHEST_PULL_SEMITONES = 4, 4.0
_BRIEF_S, _SLIDE_SEMITONES = 0.2, 0.3
_SHARED_SEMITONES = 0.2  # A harmony voice is out of tune with the lead by this much at most.


def notes_within(notes: Sequence[Note], grid: TimeGrid) -> list[Note]:
    """The notes as far as they lie on a chunk's frames, with times from its start."""
    first_s, length_s = grid.start_frame / FRAME_RATE_HZ, grid.frame_count / FRAME_RATE_HZ
    spans = ((x, max(x.start_s - first_s, 0), min(x.end_s - first_s, length_s)) for x in notes)
    return [
        replace(note, start_s=start_s, end_s=end_s)
        for note, start_s, end_s in spans
        if end_s - start_s > 1.5 / FRAME_RATE_HZ
    ]


def note_centres(semitones: np.ndarray, notes: Sequence[Note]) -> tuple[np.ndarray, np.ndarray]:
    """The pitch of the note in or near each frame, NaN far from any; and if it is a brief slide."""
    centres, last_stop = np.full(len(semitones), np.nan), -2 * _HOLD_FRAMES
    is_slide = np.zeros(len(semitones), bool)
    for note in notes:
        own = note_frames(note)
        weights = note_weights(own.stop - own.start)
        total, weight = uniform_filter1d(
            [weights * semitones[own], weights], 2 * CENTRE_REACH_FRAMES + 1, mode="constant"
        )
        # A note's pitch leaves out its scoop, which the mean of its curve does not.
        drifting = total / weight + note.pitch - note_centre(np.asarray(note.curve))
        first = max(own.start - _HOLD_FRAMES, (last_stop + own.start) // 2, 0)
        frames = np.arange(first, min(own.stop + _HOLD_FRAMES, len(centres)))
        centres[frames], last_stop = drifting.take(frames - own.start, mode="clip"), own.stop
        is_slide[frames] = note.duration_s < _BRIEF_S and np.std(semitones[own]) > _SLIDE_SEMITONES
    return centres, is_slide


def tuning_shift(centres: np.ndarray, key: Key) -> np.ndarray:
    """One shift for each note, from its centre to the scale."""
    shift = np.nan_to_num(key.tuned(centres) - centres)
    return gaussian_filter1d(shift, _GLIDE_FRAMES, mode="nearest")


def pulling_shift(
    semitones: np.ndarray, centres: np.ndarray, voiced: np.ndarray, key: Key, time_ms: float
) -> np.ndarray:
    """From each frame's own pitch to its note's place in the scale, with that time constant."""
    errors = np.nan_to_num(key.tuned(centres) - semitones)
    errors = np.clip(errors, -_FURTHEST_PULL_SEMITONES, _FURTHEST_PULL_SEMITONES)
    errors *= uniform_filter1d(voiced.astype(float), 2 * _PULL_LEAD_FRAMES + 1) > 0.01
    kept = np.exp(-1000 / FRAME_RATE_HZ / time_ms) if time_ms else 0.0
    pulls = accumulate(errors, lambda pull, error: kept * pull + (1 - kept) * error, initial=0.0)
    return np.fromiter(pulls, float)[1:]


def step_intervals(centres: np.ndarray, key: Key, steps: int, tuned: float) -> np.ndarray:
    """From the lead, which is `tuned` by that strength, to the note `steps` up the scale."""
    frames = np.flatnonzero(~np.isnan(centres))
    if not len(frames):
        return np.full(len(centres), 12 * steps / 7)
    centres = centres[frames.take(np.searchsorted(frames, np.arange(len(centres))), mode="clip")]
    lead = centres + tuned * (key.tuned(centres) - centres)
    moved = (1 - tuned) * (key.heard - key.reference)
    off = lead - moved - key.tuned(centres)
    shared = np.clip(off - np.rint(off), -_SHARED_SEMITONES, _SHARED_SEMITONES)
    intervals = key.tuned(centres, steps) + moved + shared - lead
    return gaussian_filter1d(intervals, _GLIDE_FRAMES, mode="nearest")


def vibrato_of(semitones: np.ndarray, notes: Sequence[Note]) -> np.ndarray:
    """The quick movement around each note's trend, without the slides between notes."""
    vibrato = np.zeros(len(semitones))
    for frames in map(note_frames, notes):
        curve = semitones[frames]
        weights = note_weights(len(curve))
        total, weight = gaussian_filter1d(
            [weights * curve, weights], _TREND_FRAMES, mode="constant"
        )
        limit = 2 * vibrato_depth(curve) + 0.2
        ramps = note_weights(len(curve), _VIBRATO_RAMP_FRAMES)
        vibrato[frames] = np.clip(curve - total / weight, -limit, limit) * ramps
    return vibrato
