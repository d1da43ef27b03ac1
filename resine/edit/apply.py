"""Applying a recipe, to an analysis or to a stream of chunks."""

from collections.abc import Iterable, Iterator
from functools import partial

from resine.core.analysis import Analysis, Pitch
from resine.core.chunks import concatenate
from resine.core.errors import OptionError
from resine.core.grid import FRAME_RATE_HZ
from resine.dsp.sinusoids.tracks import relinked
from resine.edit import time_map
from resine.edit.harmony import in_stereo
from resine.edit.key import OnKey, heard_key, melody_notes, needs_key, stated_key
from resine.edit.levels import change_gains, change_levels
from resine.edit.melody import CENTRE_REACH_FRAMES, Key
from resine.edit.pitch import VOICE_REACH_FRAMES, change_pitch, needs_notes
from resine.edit.recipe import Recipe, stages_of
from resine.edit.seams import across_seams
from resine.edit.timing import change_length
from resine.edit.vibrato import VibratoKeeper
from resine.files.pitch_import import load_pitch
from resine.files.spooling import repeatable

CHUNK_S = 15

_NOTES_MARGIN_FRAMES = CENTRE_REACH_FRAMES + 200


def edit_analysis(analysis: Analysis, recipe: Recipe, curve: Pitch | None = None) -> Analysis:
    """Make a recipe's edits. Its timbre needs a network, so `apply_recipe` adds that."""
    return concatenate(list(edit_chunks([analysis], recipe, curve=curve)))


def edit_chunks(
    chunks: Iterable[Analysis],
    recipe: Recipe,
    *,
    curve: Pitch | None = None,
    chunk_s: float = CHUNK_S,
    on_key: OnKey = lambda key: None,
) -> Iterator[Analysis]:
    """`edit_analysis` over consecutive chunks, in bounded memory and without seams."""
    if recipe.pitch_from:
        curve = load_pitch(recipe.pitch_from, voiced_needed=True)
    if not needs_key(recipe):
        return _edited(chunks, recipe, curve, stated_key(recipe), chunk_s)

    def in_own_key() -> Iterator[Analysis]:
        with repeatable(iter(chunks)) as source:
            key = heard_key(melody_notes(source, curve), recipe, on_key)
            yield from _edited(source, recipe, curve, key, chunk_s)

    return in_own_key()


def _edited(
    chunks: Iterable[Analysis], recipe: Recipe, curve: Pitch | None, key: Key, chunk_s: float
) -> Iterator[Analysis]:
    stages = stages_of(recipe) | ({"melody"} if curve else set())
    if recipe.residual == "keep":
        chunks = map(_check_residual, chunks)
    if "level" in stages:
        # First, since a later pass may hand some partials to the residual.
        chunks = (change_gains(chunk, recipe) for chunk in chunks)
    added = len(recipe.harmony) + len(recipe.harmony_steps)
    chunk_frames = chunk_s * FRAME_RATE_HZ / (1 + added / 2)
    if added and any(recipe.harmony_pan):
        chunks = map(in_stereo, chunks)
    if stages & {"melody", "voices", "time"}:
        chunks = relinked(chunks)
    if stages & {"melody", "voices"}:
        chunks = across_seams(
            chunks,
            partial(change_pitch, recipe=recipe, curve=curve, key=key, keeper=VibratoKeeper()),
            margin_frames=_NOTES_MARGIN_FRAMES if needs_notes(recipe) else VOICE_REACH_FRAMES,
            chunk_frames=round(chunk_frames),
        )
    if "time" in stages:
        chunks = across_seams(
            chunks,
            partial(change_length, factor=recipe.stretch, hurried=recipe.keep_vibrato),
            margin_frames=time_map.REACH_FRAMES,
            chunk_frames=round(chunk_frames / max(recipe.stretch / 2, 1)),
            factor=recipe.stretch,
        )
    if "level" in stages:
        chunks = change_levels(chunks, recipe)
    return iter(chunks)


def _check_residual(chunk: Analysis) -> Analysis:
    if chunk.residual is None:
        raise OptionError(
            'this analysis has no residual to keep; make one with resine.analyze(residual="keep")'
        )
    return chunk
