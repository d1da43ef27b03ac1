"""Which of a recipe's edits go to the lead of a song, and which to its backing."""

from resine.core.parts import Part
from resine.edit.recipe import SETTINGS, Recipe, stages_of

# Both parts get these, whichever was chosen: the first three keep the parts in time, and a table
# names its own notes.
_FOR_BOTH = {"stretch", "freeze", "freeze_length", "notes"}
_FOR_ONE_PITCH = {"tune", "timbre", *(name for name, x in SETTINGS.items() if not x.sinusoidal)}
# Up to here, a change of key loses more by the separation than it gains by holding formants.
_SMALL_CHANGE_SEMITONES = 3


def one_pitch_edits(recipe: Recipe) -> list[str]:
    """The keys of the edits that go to a song's lead unless a part is named."""
    changes, stages = recipe.changes(), stages_of(recipe)
    return [
        setting.key
        for name, setting in SETTINGS.items()
        if name in _FOR_ONE_PITCH & changes.keys()
        and (not setting.needs or (name == "keep_vibrato" and "time" in stages))
        and (name != "timbre" or recipe.timbre_mix > 0)
    ]


def holds_singer(recipe: Recipe) -> bool:
    """Whether a song changes its key with the lead's formants held."""
    if "keep_formants" in recipe.given():
        return recipe.keep_formants and bool(recipe.transpose)
    return abs(recipe.transpose) > _SMALL_CHANGE_SEMITONES


def split_recipe(recipe: Recipe) -> dict[Part, Recipe]:
    """A recipe for each part, as if that were a recording of its own."""
    given = recipe.updated(part=None, lead_from=None, mode=None).given()
    if recipe.part:
        other_names = _FOR_BOTH
    else:
        # A harmony in semitones joins the lead once the lead is being edited anyway.
        for_lead = _FOR_ONE_PITCH | ({"harmony"} if one_pitch_edits(recipe) else set())
        other_names = given.keys() - for_lead - {"keep_formants"}
    chosen, other = Recipe(**given), Recipe(**{k: given[k] for k in given.keys() & other_names})
    if not stages_of(other) - {"analysis", "none"}:
        other = Recipe(residual="keep")
    if recipe.part == "backing":
        return {"lead": other.updated(mode="harmonic"), "backing": chosen.updated(mode=recipe.mode)}
    lead_mode = "harmonic" if recipe.mode == "auto" else recipe.mode
    return {"lead": chosen.updated(mode=lead_mode), "backing": other.updated(mode="sinusoidal")}


def stem_names(recipe: Recipe, *, stems: bool, harmony_stems: bool) -> tuple[str, ...]:
    """What each file beside the output adds to its name."""
    by_part = recipe.part in ("lead", "backing") or (recipe.lead_from and not recipe.part)
    pair = ("lead", "backing") if by_part else ("tonal", "noise")
    voices = (f"harmony{index + 1}" for index in range(recipe.harmony_count * harmony_stems))
    return (*(pair if stems else ()), *voices)
