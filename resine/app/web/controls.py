"""The controls. Their ranges and defaults are those that the recipe declares."""

from contextlib import nullcontext
from typing import Any

import gradio as gr
from gradio.components import Component

from resine.app.web.menus import NO_TIMBRE, Menus
from resine.app.web.settings import (
    AUTOMATIC,
    FORMATS,
    NO_SCALE,
    TEXT_BOXES,
    Settings,
    applicable,
    read_settings,
)
from resine.app.web.uploads import Upload
from resine.core.scales import SCALE_NAMES
from resine.edit.recipe import ANALYSIS, COMMON, INSTRUMENT, SETTINGS, SHAPING, TONE, TUNING, Recipe
from resine.edit.setting import MOST_HARMONY_VOICES, Setting

_ON_THE_PAGE = {name: each for name, each in SETTINGS.items() if name != "notes"}  # the editor's
_CHOICES = {
    "mode": [("Automatic", AUTOMATIC), ("One line", "harmonic"), ("Chords", "sinusoidal")],
    "part": [("Auto", AUTOMATIC), ("Lead", "lead"), ("Backing", "backing"), ("All", "all")],
    "residual": [("Keep for edits", AUTOMATIC), ("Keep", "keep"), ("Rebuild", "synth")],
}
_FILE_BOXES = {"pitch_from": "melody", "morph": "morph", "lead_from": "lead-from"}
_SEMITONES = {
    3: "minor third",
    4: "major third",
    5: "fourth",
    7: "fifth",
    8: "minor sixth",
    9: "major sixth",
    12: "octave",
}
_STEPS = {2: "third", 3: "fourth", 4: "fifth", 5: "sixth", 7: "octave"}
_INTERVALS = {"harmony": _SEMITONES, "harmony_steps": _STEPS}


class Controls:
    """Lays the controls out where it is made. Their names are those of `read_settings`."""

    def __init__(self, menus: Menus) -> None:
        self.by_name: dict[str, Component] = {}
        for group in (COMMON, TUNING, TONE, INSTRUMENT, SHAPING, ANALYSIS):
            settings = [setting for setting in _ON_THE_PAGE.values() if setting.group == group]
            with gr.Accordion(group, open=False) if group else nullcontext():
                for setting in sorted(settings, key=_place):
                    self.by_name[setting.name] = _control(setting, menus)
                if group == INSTRUMENT:
                    self.by_name["one_note"] = one_note_box("one-note")
                if group == ANALYSIS:
                    self._model_and_format(menus)

    def defaults(self) -> dict[Component, Any]:
        """For a reset, which leaves the mode: that describes the sound, not a change to it."""
        return {each: each.value for name, each in self.by_name.items() if name != "mode"}

    def showing(self, recipe: Recipe) -> dict[Component, Any]:
        return {self.by_name[n]: _shown(x, getattr(recipe, n)) for n, x in _ON_THE_PAGE.items()}

    def settings(
        self, state: dict[Any, Any], menus: Menus, table: Upload | None = None
    ) -> Settings:
        values = {name: state[control] for name, control in self.by_name.items()}
        values["timbre"] = values.pop("one_note") or values["timbre"]
        return read_settings(applicable(values), menus, table)

    @property
    def needing_pitch(self) -> list[Component]:
        return [self.by_name[name] for name, setting in SETTINGS.items() if not setting.sinusoidal]

    def _model_and_format(self, menus: Menus) -> None:
        models = list(menus.models)
        self.by_name["model"] = gr.Dropdown(
            models, value=models[0], label="Model", filterable=False
        )
        formats = [(name.upper(), name) for name in FORMATS]
        self.by_name["format"] = gr.Dropdown(
            formats, value=FORMATS[0], label="File format", filterable=False
        )


def one_note_box(name: str) -> gr.File:
    label = "Or an instrument from a recording of one note"
    return gr.File(label=label, elem_classes="drop", elem_id=name)


def _place(setting: Setting) -> int:
    """Within a group: beside what it needs, the harmony together, and switches and files last."""
    leads = ("tune", "vibrato", "harmony")
    lead = (setting.needs or (setting.name,))[0].partition("_")[0]
    if setting.group != TUNING:
        return -(setting.name == "mode")
    return leads.index(lead) if lead in leads else len(leads) + (setting.kind == "path")


def _control(setting: Setting, menus: Menus) -> Component:
    value, label = _shown(setting, setting.default), setting.label
    if setting.kind == "path":
        return gr.File(label=label, elem_classes="drop", elem_id=_FILE_BOXES[setting.name])
    if setting.kind == "switch":
        return gr.Checkbox(value, label=label)
    shown: dict[str, Any] = {"value": value, "info": setting.help, "elem_id": setting.name}
    if setting.kind in ("number", "curve"):
        label += f" ({setting.unit})" if setting.unit else ""
        if setting.name in TEXT_BOXES:  # A slider cannot be left empty, or hold a curve.
            hint = "off" if setting.default is None else setting.text(setting.default)
            return gr.Textbox(label=label, placeholder=hint, max_lines=1, **shown)
        return gr.Slider(setting.low, setting.high, step=setting.step, label=label, **shown)
    if setting.kind == "choice":
        return gr.Radio(_CHOICES[setting.name], value=value, label=label, elem_id=setting.name)
    if setting.kind == "intervals":
        ways, named = ((1, "up"), (-1, "down")), _INTERVALS.get(setting.name, {})
        intervals = [(f"{named[n]} {way}", str(sign * n)) for sign, way in ways for n in named]
        intervals += [(choice, choice) for choice in setting.choices]
        shown |= {"multiselect": True, "allow_custom_value": True}
        return gr.Dropdown(intervals, label=label, max_choices=MOST_HARMONY_VOICES, **shown)
    shifts = [(f"{n:+}", str(n)) for n in range(int(setting.low), int(setting.high) + 1)]
    choices: dict[str, Any] = {
        "scale": [("Nearest note", NO_SCALE), *((name, name) for name in SCALE_NAMES)],
        "timbre": [("As recorded", NO_TIMBRE), *((name, name) for name in menus.timbres)],
        "integer": [("Into the instrument's range", AUTOMATIC), *shifts],
    }
    filterable = setting.kind == "scale"
    return gr.Dropdown(choices[setting.kind], label=label, filterable=filterable, **shown)


def _shown(setting: Setting, value: Any) -> Any:
    """A recipe's value as its control holds it."""
    if setting.kind == "intervals":
        return [f"{interval:g}" for interval in value]
    if setting.name in TEXT_BOXES and value is not None:
        return setting.text(value)
    unset = {"integer": AUTOMATIC, "choice": AUTOMATIC, "scale": NO_SCALE, "timbre": NO_TIMBRE}
    if setting.kind in unset:
        return unset[setting.kind] if value is None else str(value)
    return value
