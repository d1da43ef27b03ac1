"""A recipe of edits. Each is declared here alone; its flag, preset key and control follow."""

from collections.abc import Collection
from dataclasses import dataclass, field, fields, replace
from inspect import cleandoc
from typing import Any, Literal

from resine.core.analysis import Mode
from resine.core.errors import OptionError
from resine.core.limits import MAX_DURATION_S
from resine.core.scales import CHROMATIC
from resine.edit.setting import MOST_HARMONY_VOICES, STEPS, Setting, Stage

COMMON, TUNING, TONE, INSTRUMENT = "", "Tuning and harmony", "Tone and noise", "Instrument options"
SHAPING = "Morph and freeze"


def _edit(default: Any, *declaration: str, **details: Any) -> Any:
    return field(default=default, metadata={"declaration": declaration, "details": details})


_INTERVAL = {"unit": "semitones", "low": -24, "high": 24, "step": 1}
_GAIN = {"unit": "dB", "low": -120, "high": 24, "step": 0.5}
_IN_KEY, _HARMONIES = ("tune", "harmony_steps"), ("harmony", "harmony_steps")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The edits to make. Each field is a flag of `resine convert`; the defaults change nothing.

    Example:
        >>> resine.Recipe(transpose=-2, harmony=(4, 7)).flags()
        ['--transpose', '-2', '--harmony', '4,7']
    """

    # fmt: off
    pitch_from: str | None = _edit(
        None, "melody", TUNING, "Melody from a pitch CSV, PitchTier or MIDI file",
        "Follow the melody in a pitch CSV, a Praat PitchTier or a MIDI file.",
        kind="path", sinusoidal=False)
    tune: float = _edit(
        0.0, "melody", TUNING, "Tuning strength",
        "Pull each note's centre to the scale, keeping its vibrato.",
        metavar="STRENGTH", high=1)
    scale: str = _edit(
        CHROMATIC, "none", TUNING, "Scale",
        "The notes to tune and harmonize in, such as 'A minor'; auto finds the key.",
        kind="scale", needs=_IN_KEY)
    vibrato: float = _edit(
        1.0, "melody", TUNING, "Vibrato",
        "Multiply the depth of the vibrato; 0 removes it.",
        metavar="FACTOR", high=4, sinusoidal=False)
    transpose: float = _edit(
        0.0, "melody", COMMON, "Transpose",
        "Higher or lower, in the same voice.", **_INTERVAL)
    formant: float = _edit(
        0.0, "voices", COMMON, "Formant",
        "A smaller or larger voice, at the same pitch.",
        unit="semitones", low=-12, high=12, step=0.1)
    harmony: tuple[float, ...] = _edit(
        (), "voices", TUNING, "Harmony",
        "Add a voice at each interval in semitones, such as 4,7.", kind="intervals", **_INTERVAL)
    stretch: float = _edit(
        1.0, "time", COMMON, "Stretch",
        "2 is twice as long, at the same pitch.", metavar="FACTOR", low=0.25, high=8)
    harmonic_gain: float = _edit(
        0.0, "level", TONE, "Tone level",
        "Raise or lower the tonal part.", **_GAIN)
    noise_gain: float = _edit(
        0.0, "level", TONE, "Noise level",
        "Raise or lower the noise: breath, bow and hiss.", **_GAIN)
    brightness: float = _edit(
        0.0, "level", TONE, "Brightness",
        "Raise or lower what lies above 1.5 kHz.", **{**_GAIN, "low": -24})
    timbre: str | None = _edit(
        None, "timbre", COMMON, "Instrument",
        "Play the melody on a shipped or trained instrument, or on a sound file of one note.",
        kind="timbre")
    octave: int | None = _edit(
        None, "timbre", INSTRUMENT, "Octave",
        "The octave shift; by default, into the instrument's range.",
        kind="integer", low=-4, high=4, needs=("timbre",))
    timbre_mix: float = _edit(
        1.0, "timbre", INSTRUMENT, "Blend",
        "0 is the recording, 1 the instrument.", metavar="SHARE", high=1, needs=("timbre",))
    reverb: bool = _edit(
        True, "timbre", INSTRUMENT, "The instrument's own room",
        "Include the room that the timbre was recorded in.", kind="switch", needs=("timbre",))
    keep_formants: bool = _edit(
        False, "none", TUNING, "Keep the formants of chords",
        "Hold the formants under a change of pitch in sinusoidal mode, as harmonic mode does.",
        kind="switch")
    keep_vibrato: bool = _edit(
        False, "melody", TUNING, "Keep the vibrato's rate when stretching",
        "Keep the rate of the vibrato under a stretch.",
        kind="switch", sinusoidal=False, needs=("stretch",))
    residual: Literal["synth", "keep"] = _edit(
        "synth", "none", TONE, "Breath, room and bleed",
        "synth rebuilds what the partials leave as noise; keep carries the recording's own along.",
        kind="choice", choices=("synth", "keep"))
    notes: str | None = _edit(
        None, "notes", TUNING, "Changes from a table of notes",
        "Change single notes, as a table from resine notes says.", kind="path")
    retune: float | None = _edit(
        None, "melody", TUNING, "Retune speed",
        "Pull the pitch in over this time, vibrato and all; 0 is the hard effect.",
        unit="ms", high=400, step=5, sinusoidal=False, needs=("tune",))
    reference: float = _edit(
        440.0, "none", TUNING, "Reference pitch",
        "The pitch of A4 to tune to.", unit="Hz", low=390, high=490, step=0.5, needs=_IN_KEY)
    harmony_steps: tuple[int, ...] = _edit(
        (), "voices", TUNING, "Harmony in the key",
        "Add a voice at each number of scale steps: 2,4 is a third and a fifth.",
        kind="intervals", unit=STEPS, low=-14, high=14, sinusoidal=False)
    harmony_gain: tuple[float, ...] = _edit(
        (), "voices", TUNING, "Harmony levels",
        "The level of each added voice in turn; by default -3.",
        kind="intervals", choices=("0", "-3", "-6", "-9", "-12"), needs=_HARMONIES, **_GAIN)
    harmony_pan: tuple[float, ...] = _edit(
        (), "voices", TUNING, "Harmony places",
        "The place of each added voice in turn, left to right; mono becomes stereo.",
        kind="intervals", low=-1, high=1, choices=("-1", "-0.5", "0", "0.5", "1"), needs=_HARMONIES)
    humanize: float = _edit(
        0.0, "voices", TUNING, "Harmony looseness",
        "Let the added voices stray, by up to 30 ms and 15 cents.",
        metavar="AMOUNT", high=1, needs=_HARMONIES)
    morph: str | None = _edit(
        None, "morph", SHAPING, "Morph toward another sound",
        "Move toward this recording's tone, noise, loudness and pitch, as one sound.",
        kind="path", sinusoidal=False)
    morph_amount: float | tuple[tuple[float, float], ...] = _edit(
        0.5, "morph", SHAPING, "Morph amount",
        "How far: one number, or seconds:amount points such as 0:0,2.5:1.",
        kind="curve", metavar="AMOUNT", high=1, sinusoidal=False, needs=("morph",))
    morph_pitch: bool = _edit(
        True, "morph", SHAPING, "Morph the pitch too",
        "Move the pitch as well; without it, the input's melody stays.",
        kind="switch", sinusoidal=False, needs=("morph",))
    freeze: float | None = _edit(
        None, "freeze", SHAPING, "Freeze at",
        "Hold the moment at this time, and then go on.",
        unit="s", metavar="SECONDS", high=MAX_DURATION_S)
    freeze_length: float = _edit(
        4.0, "freeze", SHAPING, "Freeze for",
        "How long the frozen moment is held.",
        unit="s", metavar="SECONDS", low=0.25, high=600, step=0.25, needs=("freeze",))
    # fmt: on

    def __post_init__(self) -> None:
        for name, setting in SETTINGS.items():
            object.__setattr__(self, name, setting.checked(getattr(self, name)))
        if (count := len(self.harmony) + len(self.harmony_steps)) > MOST_HARMONY_VOICES:
            raise OptionError(f"a harmony has at most {MOST_HARMONY_VOICES} voices, not {count}")

    def changes(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        values = {name: getattr(self, name) for name in SETTINGS}
        return {name: value for name, value in values.items() if value != SETTINGS[name].default}

    def flags(self) -> list[str]:
        """The arguments that make `resine convert` do the same."""
        return [word for s in effective(self) for word in s.arguments(getattr(self, s.name))]

    def only(self, names: Collection[str]) -> "Recipe":
        """The same recipe with every other setting at its default."""
        return Recipe(**{name: getattr(self, name) for name in names})

    def check_sinusoidal(self) -> None:
        """Refuse the edits that need a single pitch."""
        if names := needing_pitch(self):
            raise OptionError(
                f"{' and '.join(names)} cannot work in sinusoidal mode, which follows no single "
                "pitch; analyse in harmonic mode"
            )


SETTINGS = {
    f.name: Setting(f.name, f.default, *f.metadata["declaration"], **f.metadata["details"])
    for f in fields(Recipe)
}

_FIELDS = "".join(f"    {name}: {each.description}\n" for name, each in SETTINGS.items())
Recipe.__doc__ = cleandoc(Recipe.__doc__ or "").replace("Example:", f"Args:\n{_FIELDS}\nExample:")


def effective(recipe: Recipe) -> list[Setting]:
    """The settings that change the sound."""
    changes = recipe.changes()
    return [SETTINGS[x] for x in changes if changes.keys() & (SETTINGS[x].needs or {x})]


def is_morphed(recipe: Recipe) -> bool:
    return recipe.morph is not None and recipe.morph_amount != 0


def result_s(recipe: Recipe, duration_s: float) -> float:
    """How long a sound comes out."""
    return duration_s * recipe.stretch + (recipe.freeze is not None) * recipe.freeze_length


def needing_pitch(recipe: Recipe) -> list[str]:
    """The keys of the settings that cannot work in sinusoidal mode."""
    return [SETTINGS[name].key for name in recipe.changes() if not SETTINGS[name].sinusoidal]


def stages_of(recipe: Recipe) -> set[Stage]:
    return {setting.stage for setting in effective(recipe)}


def edits_notes(recipe: Recipe, mode: Mode) -> bool:
    """Whether some edit takes single notes out of the sound, as tuning chords does."""
    return after_note_edits(recipe, mode) != recipe


def after_note_edits(recipe: Recipe, mode: Mode) -> Recipe:
    return replace(recipe, notes=None, tune=0.0 if mode == "sinusoidal" else recipe.tune)
