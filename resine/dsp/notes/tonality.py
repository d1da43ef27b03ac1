"""The tuning and the key of a set of notes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from resine.core.notes import Note
from resine.core.scales import CHROMATIC, MODES
from resine.core.semitones import NOTE_NAMES, semitones_to_hz

# How often each degree occurs in a passage: Temperley, Music and Probability (2007).
_MAJOR = (0.748, 0.060, 0.488, 0.082, 0.670, 0.460, 0.096, 0.715, 0.104, 0.366, 0.057, 0.400)
_MINOR = (0.712, 0.084, 0.474, 0.618, 0.049, 0.460, 0.105, 0.747, 0.404, 0.067, 0.133, 0.330)
_PROFILES = {"major": _MAJOR, "minor": _MINOR, "harmonic minor": _MINOR}
_OUTSIDE_COST, _HARMONIC_MINOR_COST, _ENDING_BONUS = 6.0, 0.03, 0.1
_LONGEST_COUNTED_S = 1.0
_LEAST_AGREEMENT = 0.3  # Notes that agree less on a tuning, as in speech, have none.


class Tonality(NamedTuple):
    scale: str  # chromatic where there are no notes
    tuning_semitones: float  # above A4 = 440 Hz

    def __str__(self) -> str:
        return f"{self.scale}, with A4 at {semitones_to_hz(69 + self.tuning_semitones):.0f} Hz"


def find_tonality(notes: Sequence[Note], near_semitones: float = 0.0) -> Tonality:
    """The key whose scale holds most of the notes; their weights choose among relative keys.

    The tuning is that within a quarter tone of `near_semitones`.
    """
    if not notes:
        return Tonality(CHROMATIC, near_semitones)
    pitches = np.array([note.pitch for note in notes])
    weights = np.minimum([note.duration_s for note in notes], _LONGEST_COUNTED_S)
    turn = np.average(np.exp(2j * np.pi * (pitches - near_semitones)), weights=weights)
    tuning = near_semitones + float(np.angle(turn) / (2 * np.pi) * (abs(turn) > _LEAST_AGREEMENT))
    tuning = round(tuning, 2)
    classes = np.rint(pitches - tuning).astype(int) % 12
    shares = np.bincount(classes, weights, 12) / weights.sum()
    end_s = max(note.end_s for note in notes)
    closing = [index for index, note in enumerate(notes) if note.end_s > end_s - 0.1]
    last_class = classes[min(closing, key=pitches.__getitem__)]

    def fit(root: int, mode: str) -> float:
        degrees, profile = (
            np.roll(shares, -root),
            np.array(_PROFILES[mode]) - np.mean(_PROFILES[mode]),
        )
        likeness = degrees @ profile / (np.linalg.norm(profile) * 12**0.5 * degrees.std() + 1e-9)
        outside = 1 - degrees[list(MODES[mode])].sum()
        costs = _OUTSIDE_COST * outside + _HARMONIC_MINOR_COST * (mode == "harmonic minor")
        return float(likeness - costs + _ENDING_BONUS * (root == last_class))

    root, mode = max(((r, mode) for mode in _PROFILES for r in range(12)), key=lambda k: fit(*k))
    return Tonality(f"{NOTE_NAMES[root]} {mode}", tuning)
