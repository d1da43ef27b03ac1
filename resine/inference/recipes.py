"""Applying a whole recipe: the edits, and those among them that need a network."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from resine.core.analysis import Analysis, Residual
from resine.core.audio import joined
from resine.core.chunks import concatenate
from resine.core.scales import transposed_scale
from resine.edit.apply import edit_chunks
from resine.edit.key import OnKey
from resine.edit.recipe import SETTINGS, Recipe, after_note_edits, edits_notes, is_morphed
from resine.files.spooling import repeatable
from resine.inference.analyze import analyze
from resine.inference.model import load_model
from resine.inference.note_edits import with_note_edits
from resine.inference.render import render
from resine.inference.timbre.instrument import Timbre
from resine.inference.timbre.loading import load_timbre
from resine.inference.timbre.transfer import find_register, transfer_chunks

_LATER_STAGES = ("voices", "level", "timbre")
_BEFORE_TIMBRE = {name for name, edit in SETTINGS.items() if edit.stage not in _LATER_STAGES}


def apply_recipe(analysis: Analysis, recipe: Recipe) -> Analysis:
    """Make all of a recipe's edits. The default recipe returns the analysis itself.

    Args:
        analysis: The sound to change; it is left as it is.
        recipe: The edits. Those of pitch are made in one pass, which blurs less than a chain of
            functions. For edits of notes, the sound is rendered, changed and analysed again.

    Example:
        >>> choir = resine.apply_recipe(analysis, resine.Recipe(tune=1, harmony=(3, 7)))
        >>> len(choir.voices)
        3
    """
    if edits_notes(recipe, analysis.mode):
        sound = render(analysis)
        blocks = with_note_edits(lambda: [sound], recipe, analysis.mode, load_model())
        residual: Residual = "synth" if analysis.residual is None else "keep"
        analysis = analyze(joined(blocks), mode=analysis.mode, residual=residual)
        recipe = after_note_edits(recipe, analysis.mode)
    return concatenate(list(recipe_chunks([analysis], recipe)))


def recipe_chunks(
    chunks: Iterable[Analysis],
    recipe: Recipe,
    *,
    timbre: Timbre | None = None,
    on_key: OnKey = lambda key: None,
) -> Iterator[Analysis]:
    """All but the edits of notes, over consecutive chunks; `timbre` saves loading it again."""
    if recipe.freeze is not None:
        from resine.edit.freeze import freeze_chunks

        chunks = freeze_chunks(chunks, recipe.freeze, recipe.freeze_length / recipe.stretch)
    if is_morphed(recipe):
        from resine.edit.morph import morph_chunks
        from resine.inference.morph_target import load_target

        target = load_target(Path(str(recipe.morph)))
        chunks = morph_chunks(chunks, target, recipe.morph_amount, with_pitch=recipe.morph_pitch)
        recipe = replace(recipe, residual="synth")  # The residual is one sound's alone.
    if recipe.timbre is None or recipe.timbre_mix == 0:
        yield from edit_chunks(chunks, recipe, on_key=on_key)
        return
    timbre = timbre or load_timbre(recipe.timbre)
    # The instrument brings its own noise.
    chunks, recipe = (replace(c, residual=None) for c in chunks), replace(recipe, residual="synth")
    with repeatable(edit_chunks(chunks, recipe.only(_BEFORE_TIMBRE), on_key=on_key)) as melody:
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
        rest = recipe.only(SETTINGS.keys() - _BEFORE_TIMBRE | {"reference"})
        scale = transposed_scale(recipe.scale, round(recipe.transpose))
        yield from edit_chunks(played, replace(rest, scale=scale), on_key=on_key)
