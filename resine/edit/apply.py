"""Applying a recipe, to an analysis or to a stream of chunks."""

from collections.abc import Iterable, Iterator
from functools import partial

from resine.core.analysis import Analysis
from resine.core.chunks import concatenate
from resine.core.grid import FRAME_RATE_HZ
from resine.dsp.sinusoids.tracks import relinked
from resine.edit import time_map
from resine.edit.levels import change_levels
from resine.edit.melody import CENTRE_REACH_FRAMES
from resine.edit.pitch import VOICE_REACH_FRAMES, change_pitch
from resine.edit.recipe import Recipe, stages_of
from resine.edit.seams import across_seams
from resine.edit.timing import change_length
from resine.files.pitch_import import load_pitch

CHUNK_S = 15

_NOTES_MARGIN_FRAMES = CENTRE_REACH_FRAMES + 200


def edit_analysis(analysis: Analysis, recipe: Recipe) -> Analysis:
    """Make a recipe's edits. Its timbre needs a network, so `apply_recipe` adds that."""
    return concatenate(list(edit_chunks([analysis], recipe)))


def edit_chunks(
    chunks: Iterable[Analysis], recipe: Recipe, *, chunk_s: float = CHUNK_S
) -> Iterator[Analysis]:
    """`edit_analysis` over consecutive chunks, in bounded memory and without seams."""
    stages = stages_of(recipe)
    chunk_frames = chunk_s * FRAME_RATE_HZ / (1 + len(recipe.harmony) / 2)
    if stages & {"melody", "voices", "time"}:
        chunks = relinked(chunks)
    if stages & {"melody", "voices"}:
        curve = load_pitch(recipe.pitch_from, voiced_needed=True) if recipe.pitch_from else None
        by_note = recipe.tune or recipe.vibrato != 1
        chunks = across_seams(
            chunks,
            partial(change_pitch, recipe=recipe, curve=curve),
            margin_frames=_NOTES_MARGIN_FRAMES if by_note else VOICE_REACH_FRAMES,
            chunk_frames=round(chunk_frames),
        )
    if "time" in stages:
        chunks = across_seams(
            chunks,
            partial(change_length, factor=recipe.stretch),
            margin_frames=time_map.REACH_FRAMES,
            chunk_frames=round(chunk_frames / max(recipe.stretch / 2, 1)),
            factor=recipe.stretch,
        )
    if "level" in stages:
        chunks = (change_levels(chunk, recipe) for chunk in chunks)
    return iter(chunks)
