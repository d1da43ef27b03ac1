"""The model and the files that a job names, pinned by content so that every worker has the same."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

from resine.core.analysis import Analysis
from resine.core.errors import ModelError
from resine.edit.recipe import Recipe
from resine.files.note_table import load_notes
from resine.files.pitch_import import load_pitch
from resine.files.reading import open_audio
from resine.pretrained.chords import DEFAULT_CHORD_MODEL, open_chord_folder
from resine.pretrained.folder import DEFAULT_MODEL, SHIPPED, checksum, open_model_folder
from resine.pretrained.timbres import is_one_note, open_timbre_folder

if TYPE_CHECKING:
    from resine.edit.key import OnKey
    from resine.inference.model import Model
    from resine.inference.timbre.instrument import Timbre

_DOUBTFUL_RATIO = 50


@dataclass(frozen=True)
class ModelChoice:
    """Small enough to pickle, and valid from any working folder."""

    location: str
    fingerprint: str
    paths: tuple[Path, ...] = field(default=(), compare=False)

    @classmethod
    def find(cls, name_or_path: str | os.PathLike[str] = DEFAULT_MODEL) -> Self:
        folder = open_model_folder(name_or_path)
        shipped = name_or_path == DEFAULT_MODEL
        location = DEFAULT_MODEL if shipped else str(folder.path.absolute())
        return cls(location, folder.fingerprint, folder.paths)

    def load(self) -> "Model":
        return _load(self)


@lru_cache(maxsize=4)
def _load(choice: ModelChoice) -> "Model":
    from resine.inference.model import load_chord_model, load_model

    load = load_chord_model if isinstance(choice, ChordModelChoice) else load_model
    model = load(choice.location)
    if model.folder.fingerprint != choice.fingerprint:
        raise ModelError(f"{model.folder.path}: this is not the model that the run started with")
    return model


@dataclass(frozen=True)
class ChordModelChoice(ModelChoice):
    @classmethod
    def find(cls, name_or_path: str | os.PathLike[str] = DEFAULT_CHORD_MODEL) -> Self:
        folder = open_chord_folder(name_or_path)
        shipped = name_or_path == DEFAULT_CHORD_MODEL
        location = DEFAULT_CHORD_MODEL if shipped else str(folder.path.absolute())
        return cls(location, folder.fingerprint, folder.paths)


@dataclass(frozen=True)
class TimbreChoice:
    """Like `ModelChoice`, for a timbre's folder or a sound file of one note."""

    location: str
    fingerprint: str
    paths: tuple[Path, ...] = field(default=(), compare=False)

    @classmethod
    def find(cls, name_or_path: str) -> Self:
        if is_one_note(name_or_path):
            path = Path(name_or_path).absolute()
            choice = cls(str(path), _sound_fingerprint(Path(name_or_path)), (path,))
            choice.load()  # A file without a note stops the run before it starts.
            return choice
        folder = open_timbre_folder(name_or_path)
        shipped = folder.path.parent == SHIPPED
        location = folder.path.name if shipped else str(folder.path.absolute())
        return cls(location, folder.fingerprint, folder.paths)

    def load(self) -> "Timbre":
        return _load_timbre(self)


@lru_cache(maxsize=8)
def _load_timbre(choice: TimbreChoice) -> "Timbre":
    from resine.inference.timbre.instrument import TrainedTimbre
    from resine.inference.timbre.loading import load_timbre

    timbre, place = load_timbre(choice.location), Path(choice.location)
    found = (
        timbre.folder.fingerprint
        if isinstance(timbre, TrainedTimbre)
        else _sound_fingerprint(place)
    )
    if found != choice.fingerprint:
        raise ModelError(f"{place}: this is not the timbre that the run started with")
    return timbre


def _sound_fingerprint(path: Path) -> str:
    open_audio(path)  # for its errors, which name the cause
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class RecipeFiles:
    """By setting: where each file is from any working folder, and what it held at the start."""

    locations: dict[str, str]
    fingerprints: dict[str, str]
    paths: tuple[Path, ...]
    curve_end_s: float

    @classmethod
    def find(cls, recipe: Recipe) -> Self:
        """Reads each file, so that a bad one stops the run before it starts."""
        locations, fingerprints, paths, curve_end_s = {}, {}, [], 0.0
        if recipe.pitch_from is not None:
            curve = load_pitch(recipe.pitch_from, voiced_needed=True)
            content = curve.times_s.tobytes() + curve.f0_hz.tobytes() + curve.voiced.tobytes()
            locations["pitch_from"] = str(Path(recipe.pitch_from).absolute())
            fingerprints["pitch_from"] = checksum(content)
            paths.append(Path(recipe.pitch_from))
            curve_end_s = float(curve.times_s[-1])
        if recipe.notes is not None:
            locations["notes"] = str(Path(recipe.notes).absolute())
            fingerprints["notes"] = checksum(repr(load_notes(recipe.notes)).encode())
            paths.append(Path(recipe.notes))
        if recipe.morph is not None:
            from resine.inference.morph_target import load_target

            load_target(path := Path(recipe.morph).absolute())
            locations["morph"], fingerprints["morph"] = str(path), _sound_fingerprint(path)
            paths.append(path)
        if recipe.timbre is not None:
            timbre = TimbreChoice.find(recipe.timbre)
            locations["timbre"], fingerprints["timbre"] = timbre.location, timbre.fingerprint
            paths += timbre.paths
        return cls(locations, fingerprints, tuple(paths), curve_end_s)

    def misfit(self, duration_s: float) -> list[str]:
        """A warning if the curve is so much longer or shorter that its unit is in doubt."""
        ratio = self.curve_end_s / duration_s
        if not ratio or 1 / _DOUBTFUL_RATIO < ratio < _DOUBTFUL_RATIO:
            return []
        return [
            f"the pitch curve ends at {self.curve_end_s:g} s and the sound at {duration_s:.3g} s; "
            "if its times were misread, name their column time_s or time_ms"
        ]

    def located(self, recipe: Recipe) -> Recipe:
        return replace(recipe, **self.locations)  # type: ignore[arg-type]

    def apply(
        self, recipe: Recipe, chunks: Iterable[Analysis], on_key: "OnKey" = lambda key: None
    ) -> Iterator[Analysis]:
        from resine.inference.recipes import recipe_chunks

        timbre = None
        if "timbre" in self.locations:
            timbre = TimbreChoice(self.locations["timbre"], self.fingerprints["timbre"]).load()
        return recipe_chunks(chunks, self.located(recipe), timbre=timbre, on_key=on_key)
