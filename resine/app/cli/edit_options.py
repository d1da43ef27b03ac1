"""The flags that make up a recipe. Their help and ranges come from the settings."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from resine.core.errors import OptionError
from resine.edit.recipe import SETTINGS, Recipe

_EDITS, _TIMBRE = "Edits", "Timbre"


def _option(name: str, metavar: str, panel: str = _EDITS) -> Any:
    setting = SETTINGS[name]
    help_text = f"{setting.help} From {setting.range_text}." if setting.high else setting.help
    return typer.Option(setting.flag, metavar=metavar, help=help_text, rich_help_panel=panel)


# All are read as text, by the parser that reads presets. None leaves the preset's value.
Transpose = Annotated[str | None, _option("transpose", "SEMITONES")]
Formant = Annotated[str | None, _option("formant", "SEMITONES")]
Stretch = Annotated[str | None, _option("stretch", "FACTOR")]
Tune = Annotated[str | None, _option("tune", "STRENGTH")]
Scale = Annotated[str | None, _option("scale", "NAME")]
Vibrato = Annotated[str | None, _option("vibrato", "FACTOR")]
Harmony = Annotated[str | None, _option("harmony", "LIST")]
PitchFrom = Annotated[str | None, _option("pitch_from", "FILE")]
HarmonicGain = Annotated[str | None, _option("harmonic_gain", "DB")]
NoiseGain = Annotated[str | None, _option("noise_gain", "DB")]
Brightness = Annotated[str | None, _option("brightness", "DB")]
Timbre = Annotated[str | None, _option("timbre", "NAME_OR_DIR", _TIMBRE)]
Octave = Annotated[str | None, _option("octave", "N", _TIMBRE)]
TimbreMix = Annotated[str | None, _option("timbre_mix", "SHARE", _TIMBRE)]
Reverb = Annotated[
    bool | None,
    typer.Option("--reverb/--no-reverb", help=SETTINGS["reverb"].help, rich_help_panel=_TIMBRE),
]
Preset = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Start from a saved recipe; flags override it.", rich_help_panel=_EDITS
    ),
]
SavePreset = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Save this run's recipe.", rich_help_panel=_EDITS),
]


def read_recipe(preset: Path | None, **typed: str | bool | None) -> Recipe:
    """The preset's recipe, with the flags that were given on top."""
    from resine.edit.presets import load_preset, parse_setting

    given = {
        name: parse_setting(SETTINGS[name], str(text))
        for name, text in typed.items()
        if text is not None
    }
    recipe = replace(load_preset(preset) if preset else Recipe(), **given)
    for name in filter(given.__contains__, recipe.changes()):
        if (needed := SETTINGS[name].needs) and needed not in {*given, *recipe.changes()}:
            flag = SETTINGS[name].arguments(given[name])[0]
            raise OptionError(f"{flag} has no effect without {SETTINGS[needed].flag}")
    return recipe


def write_recipe(recipe: Recipe, path: Path, *, overwrite: bool) -> None:
    """Only a preset is ever replaced, and one that differs only if that was asked for."""
    from resine.edit.presets import load_preset, preset_text, save_preset

    if path.exists():
        try:
            saved = load_preset(path)
        except OptionError as error:
            raise OptionError(
                f"{path}: this exists and is no preset; choose another name"
            ) from error
        if preset_text(saved, path) == preset_text(recipe, path):
            return
        if not overwrite:
            raise OptionError(f"{path}: this preset exists; --overwrite replaces it")
    save_preset(recipe, path)
