"""Carrying out a plan, a chunk at a time. The command, Python and the app all come here."""

from collections.abc import Iterable

from resine import inference
from resine.core.analysis import Analysis, Pitch
from resine.core.chunks import concatenate
from resine.edit.recipe import Recipe
from resine.inference.model import load_model
from resine.inference.planner import Plan, make_plan
from resine.inference.source import AnalysedSource, Source


def apply_recipe(analysis: Analysis, recipe: Recipe) -> Analysis:
    """Make all of a recipe's edits, as `convert` does. Without any, return the analysis itself.

    Args:
        analysis: The sound to change; it is left as it is. Make it with `residual="keep"` for the
            sound that `convert` gives.
        recipe: The edits. Those of pitch are made in one pass, which blurs less than a chain of
            functions. For edits of notes, the sound is rendered, changed and analysed again.

    Example:
        >>> choir = resine.apply_recipe(analysis, resine.Recipe(tune=1, harmony=(3, 7)))
        >>> len(choir.voices)
        3
    """
    return edit_analysis(analysis, recipe)


def edit_analysis(
    analysis: Analysis,
    recipe: Recipe,
    *,
    timbre: "inference.Timbre | None" = None,
    curve: Pitch | None = None,
) -> Analysis:
    """`apply_recipe`, with a timbre or a curve that is not in a file."""
    if not recipe.is_edit and not recipe.residual:
        return analysis
    source = AnalysedSource.of([analysis], load_model())
    plan = make_plan(recipe, source, timbre=timbre, curve=curve)
    return concatenate(list(edited_chunks(plan, source)))


def with_changed_notes(plan: Plan, source: Source) -> Source:
    for step in plan.note_steps:
        source = source.with_sound(step(source))
    return source


def edited_chunks(plan: Plan, source: Source) -> Iterable[Analysis]:
    residual = "keep" if plan.keeps_samples else plan.residual
    chunks = with_changed_notes(plan, source).chunks(plan.mode, residual, plan.with_noise)
    for step in plan.steps:
        chunks = step(chunks)
    return chunks
