"""The controls. Their ranges and defaults are those that the recipe declares."""

from typing import Any

import gradio as gr
from gradio.components import Component

from resine.app.web.menus import NO_TIMBRE, Menus
from resine.app.web.settings import AUTOMATIC, FORMATS
from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ
from resine.edit.recipe import MOST_HARMONY_VOICES, SETTINGS, Recipe
from resine.edit.scales import SCALE_NAMES

_INTERVALS = {
    3: "minor third",
    4: "major third",
    5: "fourth",
    7: "fifth",
    8: "minor sixth",
    9: "major sixth",
    12: "octave",
}


class Controls:
    """Lays the controls out where it is made. Their names are those of `read_settings`."""

    def __init__(self, menus: Menus) -> None:
        self.by_name: dict[str, Component] = {}
        self._common(menus)
        with gr.Accordion("Tuning and harmony", open=False):
            self._tuning()
        with gr.Accordion("Tone and noise", open=False):
            self._slider("brightness", "Brightness")
            self._slider("harmonic_gain", "Tone level")
            self._slider("noise_gain", "Noise level", "Breath, bow and hiss.")
        with gr.Accordion("Instrument options", open=False):
            self._instrument()
        with gr.Accordion("Analysis and file format", open=False):
            self._analysis(menus)

    def defaults(self) -> dict[Component, Any]:
        """For a reset, which leaves the mode: that describes the sound, not a change to it."""
        return {each: each.value for name, each in self.by_name.items() if name != "mode"}

    def showing(self, recipe: Recipe) -> dict[Component, Any]:
        return {self.by_name[name]: _shown(name, getattr(recipe, name)) for name in SETTINGS}

    @property
    def needing_pitch(self) -> list[Component]:
        return [self.by_name[name] for name, setting in SETTINGS.items() if not setting.sinusoidal]

    def _common(self, menus: Menus) -> None:
        modes = [("One note at a time", "harmonic"), ("Chords", "sinusoidal")]
        self.by_name["mode"] = gr.Radio(modes, value="harmonic", label="The sound is")
        self._slider("transpose", "Transpose", "Higher or lower, in the same voice.")
        self._slider("formant", "Formant", "A smaller or larger voice, at the same pitch.")
        self._slider("stretch", "Stretch", "2 is twice as long, at the same pitch.")
        instruments = [("As recorded", NO_TIMBRE), *((name, name) for name in menus.timbres)]
        self._menu("timbre", "Instrument", instruments, "Play the melody on something else.")

    def _tuning(self) -> None:
        self._slider("tune", "Tuning strength", "1 pulls each note fully onto the scale.")
        self._menu("scale", "Scale", SCALE_NAMES, "The notes to tune to.", filterable=True)
        self._slider("vibrato", "Vibrato", "0 removes it, and 2 doubles it.")
        intervals = [
            (f"{name} {way}", str(sign * size))
            for sign, way in ((1, "up"), (-1, "down"))
            for size, name in _INTERVALS.items()
        ]
        self._menu(
            "harmony",
            "Harmony",
            intervals,
            "Each adds a voice. Pick intervals, or type semitones.",
            multiselect=True,
            allow_custom_value=True,
            filterable=True,
            max_choices=MOST_HARMONY_VOICES,
        )
        self.by_name["pitch_from"] = gr.File(
            label="Melody from a pitch CSV or PitchTier", elem_classes="drop", elem_id="melody"
        )

    def _instrument(self) -> None:
        octave = SETTINGS["octave"]
        shifts = [(f"{n:+}", str(n)) for n in range(int(octave.low), int(octave.high) + 1)]
        self._menu("octave", "Octave", [("Into the instrument's range", AUTOMATIC), *shifts])
        self._slider("timbre_mix", "Blend", "0 is the recording, 1 the instrument.")
        reverb = SETTINGS["reverb"]
        self.by_name["reverb"] = gr.Checkbox(reverb.default, label="The instrument's own room")

    def _analysis(self, menus: Menus) -> None:
        models = list(menus.models)
        self.by_name["model"] = gr.Dropdown(
            models, value=models[0], label="Model", filterable=False
        )
        with gr.Row():
            self.by_name["fmin"] = gr.Number(MIN_F0_HZ, label="Lowest pitch (Hz)", min_width=90)
            self.by_name["fmax"] = gr.Number(MAX_F0_HZ, label="Highest pitch (Hz)", min_width=90)
        formats = [(name.upper(), name) for name in FORMATS]
        self.by_name["format"] = gr.Dropdown(
            formats, value=FORMATS[0], label="File format", filterable=False
        )
        self.by_name["mono"] = gr.Checkbox(False, label="Mix down to mono")

    def _slider(self, name: str, label: str, info: str | None = None) -> None:
        setting = SETTINGS[name]
        self.by_name[name] = gr.Slider(
            setting.low,
            setting.high,
            setting.default,
            # Dragging lands on notes; the box beside it takes fractions.
            step=1 if name == "transpose" else setting.step,
            label=f"{label} ({setting.unit})" if setting.unit else label,
            info=info or setting.help,
            elem_id=name,
        )

    def _menu(
        self, name: str, label: str, choices: Any, info: str | None = None, **more: Any
    ) -> None:
        value = _shown(name, SETTINGS[name].default)
        more = {"filterable": False, "elem_id": name, **more}
        self.by_name[name] = gr.Dropdown(choices, value=value, label=label, info=info, **more)


def _shown(name: str, value: Any) -> Any:
    """A recipe's value as its control holds it."""
    if name == "harmony":
        return [f"{interval:g}" for interval in value]
    if name == "octave":
        return AUTOMATIC if value is None else str(value)
    return value or NO_TIMBRE if name == "timbre" else value
