"""Applying a whole recipe: the edits, and the timbre among them."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from resine.core.analysis import Analysis
from resine.core.chunks import concatenate
from resine.edit.apply import edit_chunks
from resine.edit.recipe import SETTINGS, Recipe
from resine.files.analysis_file import open_analysis, write_analysis
from resine.inference.timbre import Timbre, load_timbre
from resine.inference.transfer import find_register, transfer_chunks

_LATER_STAGES = ("voices", "level", "timbre")
_BEFORE_TIMBRE = {name for name, edit in SETTINGS.items() if edit.stage not in _LATER_STAGES}
_CHUNKS_IN_MEMORY = 3


def apply_recipe(analysis: Analysis, recipe: Recipe) -> Analysis:
    """Make all of a recipe's edits. The default recipe returns the analysis itself.

    Args:
        analysis: The sound to change; it is left as it is.
        recipe: The edits. Those of pitch are made in one pass, which blurs less than a chain of
            functions.

    Example:
        >>> choir = resine.apply_recipe(analysis, resine.Recipe(tune=1, harmony=(3, 7)))
        >>> len(choir.voices)
        3
    """
    return concatenate(list(recipe_chunks([analysis], recipe)))


def recipe_chunks(
    chunks: Iterable[Analysis], recipe: Recipe, *, timbre: Timbre | None = None
) -> Iterator[Analysis]:
    """`apply_recipe` over consecutive chunks; `timbre` saves loading the recipe's own again."""
    if recipe.timbre is None or recipe.timbre_mix == 0:
        yield from edit_chunks(chunks, recipe)
        return
    timbre = timbre or load_timbre(recipe.timbre)
    # The instrument brings its own noise.
    chunks, recipe = (replace(c, residual=None) for c in chunks), replace(recipe, residual="synth")
    with _repeatable(edit_chunks(chunks, recipe.only(_BEFORE_TIMBRE))) as melody:
        if register := find_register(melody):
            # Or else matching the instrument's octave could undo the transposition.
            register = replace(register, f0_hz=register.f0_hz / 2 ** (recipe.transpose / 12))
        played = transfer_chunks(
            melody,
            timbre,
            register,
            octave=recipe.octave,
            mix=recipe.timbre_mix,
            reverb=recipe.reverb,
        )
        yield from edit_chunks(played, recipe.only(SETTINGS.keys() - _BEFORE_TIMBRE))


@contextmanager
def _repeatable(chunks: Iterator[Analysis]) -> Iterator[Iterable[Analysis]]:
    """Chunks that can be read twice; a long recording's wait on disk."""
    held = list(islice(chunks, _CHUNKS_IN_MEMORY + 1))
    if len(held) <= _CHUNKS_IN_MEMORY:
        yield held
        return
    with tempfile.TemporaryDirectory(prefix="resine-") as folder:
        path = Path(folder, "melody.resine")
        write_analysis(chain((held.pop(0) for _ in range(len(held))), chunks), path)
        yield open_analysis(path)
