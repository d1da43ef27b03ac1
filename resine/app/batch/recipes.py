"""The files that a recipe names, as a task holds them."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

from resine.core.analysis import Analysis
from resine.core.errors import ModelError
from resine.edit.recipe import Recipe
from resine.files.pitch_import import load_pitch
from resine.pretrained.folder import SHIPPED
from resine.pretrained.timbres import open_timbre_folder

if TYPE_CHECKING:
    from resine.inference.timbre import Timbre


@dataclass(frozen=True)
class RecipeFiles:
    """By setting: where each file is from any working folder, and what it held at the start."""

    locations: dict[str, str]
    fingerprints: dict[str, str]

    @classmethod
    def find(cls, recipe: Recipe) -> Self:
        """Reads each file, so that a bad one stops the run before it starts."""
        locations, fingerprints = {}, {}
        if recipe.pitch_from is not None:
            curve = load_pitch(recipe.pitch_from, voiced_needed=True)
            content = curve.times_s.tobytes() + curve.f0_hz.tobytes() + curve.voiced.tobytes()
            locations["pitch_from"] = str(Path(recipe.pitch_from).absolute())
            fingerprints["pitch_from"] = hashlib.sha256(content).hexdigest()
        if recipe.timbre is not None:
            folder = open_timbre_folder(recipe.timbre)
            shipped = folder.path.parent == SHIPPED
            locations["timbre"] = folder.path.name if shipped else str(folder.path.absolute())
            fingerprints["timbre"] = folder.fingerprint
        return cls(locations, fingerprints)

    def located(self, recipe: Recipe) -> Recipe:
        return replace(recipe, **self.locations)  # type: ignore[arg-type]

    def apply(self, recipe: Recipe, chunks: Iterator[Analysis]) -> Iterator[Analysis]:
        from resine.inference.recipes import recipe_chunks

        timbre = None
        if "timbre" in self.locations:
            timbre = _load_timbre(self.locations["timbre"], self.fingerprints["timbre"])
        return recipe_chunks(chunks, self.located(recipe), timbre=timbre)


@lru_cache(maxsize=4)
def _load_timbre(location: str, fingerprint: str) -> "Timbre":
    from resine.inference.timbre import load_timbre

    timbre = load_timbre(location)
    if timbre.folder.fingerprint != fingerprint:
        raise ModelError(f"{timbre.folder.path}: this is not the timbre that the run started with")
    return timbre
