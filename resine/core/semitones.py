"""Pitches numbered as in MIDI: 69 is A4, at 440 Hz."""

import numpy as np

NOTE_NAMES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")


def hz_to_semitones(hz: np.ndarray | float) -> np.ndarray:
    return 69 + 12 * np.log2(np.asarray(hz, np.float64) / 440)


def note_name(number: int) -> str:
    return f"{NOTE_NAMES[number % 12]}{number // 12 - 1}"
