"""The key to tune and harmonize in: as the recipe states it, or as it is heard."""

from collections.abc import Callable, Iterable, Sequence

from resine.core.analysis import Analysis, Pitch
from resine.core.notes import Note
from resine.core.scales import AUTO, CHROMATIC
from resine.core.semitones import hz_to_semitones
from resine.dsp.notes.line import line_notes
from resine.dsp.notes.tonality import Tonality, find_tonality
from resine.edit.melody import Key
from resine.edit.pitch import wanted_semitones
from resine.edit.recipe import Recipe
from resine.files.exports.streams import outline

OnKey = Callable[[Tonality], None]  # hears of a key that was found


def needs_key(recipe: Recipe) -> bool:
    """Whether the whole recording has to be heard first."""
    return bool(recipe.harmony_steps or (recipe.tune and recipe.scale == AUTO))


def stated_key(recipe: Recipe) -> Key:
    reference = float(hz_to_semitones(recipe.reference)) - 69
    return Key(CHROMATIC if recipe.scale == AUTO else recipe.scale, reference, reference)


def heard_key(notes: Sequence[Note], recipe: Recipe, on_key: OnKey) -> Key:
    """The tuning is that within a quarter tone of the reference."""
    stated = stated_key(recipe)
    found = find_tonality(notes, stated.reference)
    if stated.scale != CHROMATIC:
        return stated._replace(heard=found.tuning_semitones)
    if notes:
        on_key(found)
    return Key(found.scale, found.tuning_semitones, stated.reference)


def melody_notes(chunks: Iterable[Analysis], curve: Pitch | None) -> list[Note]:
    pitch, power, *_ = outline(chunks)
    return line_notes(wanted_semitones(pitch, curve), pitch.voiced, power)
