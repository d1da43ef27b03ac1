"""Musical scales by name, in equal temperament with A4 at 440 Hz."""

import re

import numpy as np

from resine.core.errors import OptionError
from resine.core.semitones import NOTE_NAMES

CHROMATIC, AUTO = "chromatic", "auto"
MODES = {
    "major": (0, 2, 4, 5, 7, 9, 11),
    "minor": (0, 2, 3, 5, 7, 8, 10),
    "harmonic minor": (0, 2, 3, 5, 7, 8, 11),
    "melodic minor": (0, 2, 3, 5, 7, 9, 11),
    "major pentatonic": (0, 2, 4, 7, 9),
    "minor pentatonic": (0, 3, 5, 7, 10),
    "blues": (0, 3, 5, 6, 7, 10),
    "dorian": (0, 2, 3, 5, 7, 9, 10),
    "phrygian": (0, 1, 3, 5, 7, 8, 10),
    "lydian": (0, 2, 4, 6, 7, 9, 11),
    "mixolydian": (0, 2, 4, 5, 7, 9, 10),
    "locrian": (0, 1, 3, 5, 6, 8, 10),
    "whole tone": (0, 2, 4, 6, 8, 10),
}
SCALE_NAMES = (CHROMATIC, AUTO, *(f"{root} {mode}" for mode in MODES for root in NOTE_NAMES))

_OTHER_MODE_NAMES = {
    "": "major",
    "maj": "major",
    "ionian": "major",
    "m": "minor",
    "min": "minor",
    "aeolian": "minor",
    "natural minor": "minor",
    "pentatonic": "major pentatonic",
}
_ACCIDENTALS = {"#": 1, "♯": 1, "sharp": 1, "b": -1, "♭": -1, "flat": -1, "": 0}


def scale_name(text: str) -> str:
    """The entry of `SCALE_NAMES` that a spelling such as "a-minor", "F#m" or "Db major" means."""
    words = re.sub(r"[\s_-]+", " ", re.sub(r"(?<=[A-Gb#])M$", " major", text)).strip().lower()
    if words in (CHROMATIC, AUTO):
        return words
    if words[:1].upper() in NOTE_NAMES:
        rest = words[1:].strip()
        for accidental, step in _ACCIDENTALS.items():
            mode = rest.removeprefix(accidental).strip()
            mode = _OTHER_MODE_NAMES.get(mode, mode)
            if rest.startswith(accidental) and mode in MODES:
                return f"{NOTE_NAMES[(NOTE_NAMES.index(words[0].upper()) + step) % 12]} {mode}"
    raise OptionError(
        f"scale must be chromatic, auto, or a note and a mode such as 'A minor', not {text!r}; "
        f"the modes are {', '.join(MODES)}"
    )


def nearest_in_scale(semitones: np.ndarray, scale: str, steps: int = 0) -> np.ndarray:
    """The scale's nearest note to each pitch, or that `steps` degrees above, as MIDI numbers."""
    if (name := scale_name(scale)) == CHROMATIC:
        return np.round(semitones) + steps
    root, mode = name.split(" ", 1)
    degrees = np.array([*MODES[mode], 12])
    within_octave = (semitones - NOTE_NAMES.index(root)) % 12
    nearest = np.searchsorted((degrees[1:] + degrees[:-1]) / 2, within_octave)
    octaves, degree = np.divmod(nearest + steps, len(MODES[mode]))
    return semitones - within_octave + 12 * octaves + degrees[degree]


def transposed_scale(scale: str, semitones: int) -> str:
    root, _, mode = scale.partition(" ")
    return f"{NOTE_NAMES[(NOTE_NAMES.index(root) + semitones) % 12]} {mode}" if mode else scale


def pitch_classes(scale: str) -> list[int]:
    """Its notes, where C is 0."""
    return np.unique(nearest_in_scale(np.arange(12), scale) % 12).astype(int).tolist()
