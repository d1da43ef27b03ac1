"""The flags that make up a recipe. Their help and ranges come from the settings."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from resine.app.cli.options import output_path
from resine.core.errors import OptionError
from resine.edit.recipe import SETTINGS, Recipe
from resine.edit.setting import Setting

_EDITS = "Edits"
_METAVARS = {
    "integer": "N",
    "intervals": "LIST",
    "scale": "NAME",
    "path": "FILE",
    "timbre": "NAME_OR_PATH",
}

Preset = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Start from a saved recipe; flags override it.", rich_help_panel=_EDITS
    ),
]
SavePreset = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", parser=output_path, help="Save this run's recipe.", rich_help_panel=_EDITS
    ),
]


def with_edit_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command's `**edits` a flag for each setting, placed before its `preset`."""
    *own, _ = inspect.signature(command).parameters.values()
    at = [parameter.name for parameter in own].index("preset")
    own[at:at] = map(_parameter, SETTINGS.values())
    command.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
    return command


def _parameter(setting: Setting) -> inspect.Parameter:
    """Values are read as text, by the parser that reads presets. None leaves the preset's."""
    switch = setting.kind == "switch"
    metavar = setting.metavar or setting.unit.upper() or "|".join(setting.choices)
    option = typer.Option(
        f"{setting.flag}/--no-{setting.key}" if switch else setting.flag,
        metavar=_METAVARS.get(setting.kind, metavar) or None,
        help=setting.description,
        rich_help_panel="Timbre" if setting.stage == "timbre" else _EDITS,
    )
    kind: Any = Annotated[bool | None, option] if switch else Annotated[str | None, option]
    return inspect.Parameter(
        setting.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind
    )


def read_recipe(preset: Path | None, **typed: str | bool | None) -> Recipe:
    """The preset's recipe, with the flags that were given on top."""
    from resine.edit.presets import load_preset
    from resine.edit.typed import parse_setting

    given = {
        name: parse_setting(SETTINGS[name], str(text))
        for name, text in typed.items()
        if text is not None
    }
    recipe = replace(load_preset(preset) if preset else Recipe(), **given)
    for name in filter(given.__contains__, recipe.changes()):
        if (needed := SETTINGS[name].needs) and {*given, *recipe.changes()}.isdisjoint(needed):
            flag = SETTINGS[name].arguments(given[name])[0]
            others = " or ".join(SETTINGS[each].flag for each in needed)
            raise OptionError(f"{flag} has no effect without {others}")
    return recipe


def saving(recipe: Recipe, path: Path | None, overwrite: bool) -> dict[Path, Callable[[], None]]:
    """What `--save-preset` has to write. Only a preset is replaced, and only on request."""
    from resine.edit.presets import load_preset, preset_text, save_preset

    if path and path.is_file():
        try:
            saved = load_preset(path)
        except OptionError as error:
            raise OptionError(
                f"{path}: this exists and is no preset; choose another name"
            ) from error
        if preset_text(saved, path) == preset_text(recipe, path):
            return {}
        if not overwrite:
            raise OptionError(f"{path}: this preset exists; --overwrite replaces it")
    return {path: partial(save_preset, recipe, path)} if path else {}
