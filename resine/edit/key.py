"""The key to tune and harmonize in: as the recipe states it, or as it is heard."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from resine.core.notes import Note
from resine.core.scales import AUTO, CHROMATIC, nearest_in_scale, transposed_scale
from resine.core.semitones import hz_to_semitones
from resine.dsp.notes.tonality import Tonality, find_tonality
from resine.edit.recipe import Recipe

_CLEAR_SEMITONES = 0.3  # A note this near to a semitone is meant, even outside the key.


class Key(NamedTuple):
    """A scale, and in semitones above A4 = 440 Hz, where it lies and where it is to be."""

    scale: str = CHROMATIC
    heard: float = 0.0
    reference: float = 0.0
    # Within this of any semitone, a note may stay outside the scale.
    leeway: float | np.ndarray | None = None
    found: Tonality | None = None  # if the scale was not stated

    def tuned(self, semitones: np.ndarray, steps: int = 0) -> np.ndarray:
        """Where each pitch belongs, or the note that many `steps` up the scale from there."""
        wanted = nearest_in_scale(semitones - self.heard, self.scale, steps)
        if self.leeway is not None and not steps:
            played = semitones - self.reference
            nearest = np.rint(played)
            is_between = (np.abs(played - nearest) > self.leeway) & (np.abs(played - wanted) < 1)
            wanted = np.where(is_between, wanted, nearest)
        return wanted + self.reference

    def for_slides(self, is_slide: np.ndarray) -> "Key":
        """A note that never settles has no sure pitch, so it gets half the leeway."""
        return self if self.leeway is None else self._replace(leeway=self.leeway / (1 + is_slide))

    def after(self, tune: float, transpose: float) -> "Key":
        """The key of a melody that has been tuned by that strength, and transposed."""
        heard = self.heard + tune * (self.reference - self.heard) + transpose - round(transpose)
        return self._replace(scale=transposed_scale(self.scale, round(transpose)), heard=heard)


def needs_key(recipe: Recipe) -> bool:
    """Whether the recording's notes have to be found first."""
    return bool(recipe.harmony_steps or (recipe.tune and recipe.scale in (None, AUTO)))


def choose_key(recipe: Recipe, notes: Sequence[Note] | None) -> Key:
    """The recording's tuning is taken to lie within a quarter tone of the reference."""
    reference = float(hz_to_semitones(recipe.reference)) - 69
    is_stated = recipe.scale not in (None, AUTO, CHROMATIC)
    stated = Key(str(recipe.scale) if is_stated else CHROMATIC, reference, reference)
    if not notes:
        return stated
    found = find_tonality(notes, reference)
    if is_stated:
        return stated._replace(heard=found.tuning_semitones)
    leeway = {None: _CLEAR_SEMITONES, AUTO: None, CHROMATIC: math.inf}[recipe.scale]
    return Key(found.scale, found.tuning_semitones, reference, leeway, found)
