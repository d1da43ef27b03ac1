"""A recipe of edits. Each setting's range, unit, default and help are declared here alone."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, Literal

from resine.core.errors import OptionError
from resine.edit.scales import CHROMATIC, scale_name

MOST_HARMONY_VOICES = 6


@dataclass(frozen=True)
class Setting:
    """What a flag, a preset's key and a slider need to know about one field of `Recipe`."""

    name: str
    kind: Literal["number", "integer", "intervals", "scale", "path", "timbre", "switch"]
    default: Any
    help: str
    unit: str = ""
    low: float = 0.0  # The range and the step are for numbers and intervals.
    high: float = 0.0
    step: float = 0.0  # suits a slider; any value in the range is allowed
    sinusoidal: bool = True  # whether it also works in sinusoidal mode
    needs: str | None = None  # the setting without which it has no effect

    @property
    def key(self) -> str:
        return self.name.replace("_", "-")

    @property
    def flag(self) -> str:
        return f"--{self.key}"

    @property
    def range_text(self) -> str:
        return f"{self.low:g} to {self.high:g} {self.unit}".strip()

    def checked(self, value: Any) -> Any:
        """The value in its usual form, or an error that names the setting."""
        if self.kind == "number":
            return self._number(value)
        if self.kind == "scale":
            return scale_name(str(value))
        if self.kind == "switch":
            if not isinstance(value, bool):
                raise OptionError(f"{self.key} must be true or false, not {value!r}")
            return value
        if value is None:
            return self.default
        if self.kind in ("path", "timbre"):
            return os.fspath(value)
        if self.kind == "integer":
            if not self._number(value).is_integer():
                raise OptionError(f"{self.key} must be a whole number, not {value:g}")
            return int(value)
        several = [value] if isinstance(value, Real | str) else value
        intervals = tuple(self._number(interval) for interval in several)
        if len(intervals) > MOST_HARMONY_VOICES:
            raise OptionError(
                f"{self.key} takes at most {MOST_HARMONY_VOICES} intervals, not {len(intervals)}"
            )
        return intervals

    def text(self, value: Any) -> str:
        """The value as it is typed after the flag."""
        if self.kind == "intervals":
            return ",".join(map(_shortest, value))
        return _shortest(value) if self.kind == "number" else str(value)

    def arguments(self, value: Any) -> list[str]:
        """The command-line arguments that set the value."""
        if self.kind == "switch":
            return [self.flag if value else f"--no-{self.key}"]
        return [self.flag, self.text(value)]

    def _number(self, value: Any) -> float:
        if isinstance(value, bool) or not isinstance(value, Real):
            raise OptionError(f"{self.key} must be a number, not {value!r}")
        if not self.low <= float(value) <= self.high:
            raise OptionError(f"{self.key} must be from {self.range_text}, not {float(value):g}")
        return float(value)


def _shortest(number: float) -> str:
    return repr(number).removesuffix(".0")


def _setting(kind: str, default: Any, help: str, **details: Any) -> Any:
    return field(default=default, metadata={"kind": kind, "help": help, **details})


_INTERVAL = {"unit": "semitones", "low": -24, "high": 24, "step": 0.1}
_GAIN = {"unit": "dB", "low": -120, "high": 24, "step": 0.5}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The edits to make. The defaults change nothing."""

    pitch_from: str | None = _setting(
        "path", None, "Follow the curve in a pitch CSV or a Praat PitchTier.", sinusoidal=False
    )
    tune: float = _setting(
        "number",
        0.0,
        "Pull each note's centre to the scale, keeping its vibrato.",
        low=0,
        high=1,
        step=0.05,
        sinusoidal=False,
    )
    scale: str = _setting(
        "scale", CHROMATIC, "The notes to tune to, such as 'A minor'.", needs="tune"
    )
    vibrato: float = _setting(
        "number",
        1.0,
        "Multiply the depth of the vibrato; 0 removes it.",
        low=0,
        high=4,
        step=0.05,
        sinusoidal=False,
    )
    transpose: float = _setting("number", 0.0, "Move the pitch, keeping the formants.", **_INTERVAL)
    formant: float = _setting(
        "number",
        0.0,
        "Move the formants, keeping the pitch.",
        **{**_INTERVAL, "low": -12, "high": 12},
        sinusoidal=False,
    )
    harmony: tuple[float, ...] = _setting(
        "intervals", (), "Add a voice at each interval, such as 4,7.", **_INTERVAL
    )
    stretch: float = _setting(
        "number", 1.0, "Multiply the length, keeping the pitch.", low=0.25, high=8, step=0.05
    )
    harmonic_gain: float = _setting("number", 0.0, "Raise or lower the tonal part.", **_GAIN)
    noise_gain: float = _setting("number", 0.0, "Raise or lower the noise.", **_GAIN)
    brightness: float = _setting(
        "number", 0.0, "Raise or lower what lies above 1.5 kHz.", **{**_GAIN, "low": -24}
    )
    timbre: str | None = _setting(
        "timbre", None, "Play the melody on an instrument: a name or a trained timbre's folder."
    )
    octave: int | None = _setting(
        "integer",
        None,
        "The timbre's octave shift; by default, into the instrument's range.",
        low=-4,
        high=4,
        step=1,
        needs="timbre",
    )
    timbre_mix: float = _setting(
        "number",
        1.0,
        "Blend from the original to the timbre.",
        low=0,
        high=1,
        step=0.05,
        needs="timbre",
    )
    reverb: bool = _setting(
        "switch", True, "Include the room that the timbre was recorded in.", needs="timbre"
    )

    def __post_init__(self) -> None:
        for name, setting in SETTINGS.items():
            object.__setattr__(self, name, setting.checked(getattr(self, name)))

    def changes(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        values = {name: getattr(self, name) for name in SETTINGS}
        return {name: value for name, value in values.items() if value != SETTINGS[name].default}

    def flags(self) -> list[str]:
        """The arguments that make `resine convert` do the same; `shlex.join` quotes them."""
        changes = self.changes()
        used = [name for name in changes if (SETTINGS[name].needs or name) in changes]
        return [word for name in used for word in SETTINGS[name].arguments(changes[name])]

    def only(self, names: Collection[str]) -> "Recipe":
        """The same recipe with every other setting at its default."""
        return Recipe(**{name: getattr(self, name) for name in names})

    def check_sinusoidal(self) -> None:
        """Refuse the edits that need a single pitch."""
        if names := [SETTINGS[n].key for n in self.changes() if not SETTINGS[n].sinusoidal]:
            raise OptionError(
                f"{' and '.join(names)} cannot work in sinusoidal mode, which follows no single "
                "pitch; analyse in harmonic mode"
            )


SETTINGS = {f.name: Setting(f.name, default=f.default, **f.metadata) for f in fields(Recipe)}
