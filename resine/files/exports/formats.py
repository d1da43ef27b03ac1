"""The exports by name."""

from collections.abc import Iterable
from pathlib import Path

from resine.core.errors import OptionError

EXPORT_SUFFIXES = {
    "csv": ".f0.csv",
    "midi": ".mid",
    "pitchtier": ".PitchTier",
    "sdif": ".sdif",
    "ddsp": ".ddsp.npz",
    "png": ".png",
}

_OTHER_NAMES = {"mid": "midi", "npz": "ddsp", "pitch": "csv", "praat": "pitchtier"}


def export_names(words: Iterable[str]) -> tuple[str, ...]:
    """The exports that words such as "midi,png" or "all" ask for, each once."""
    asked = {name.strip().lower() for word in words for name in word.split(",")} - {""}
    asked = {_OTHER_NAMES.get(name, name) for name in asked}
    if unknown := sorted(asked - {*EXPORT_SUFFIXES, "all"}):
        choices = ", ".join(EXPORT_SUFFIXES)
        raise OptionError(f"there is no export {unknown[0]!r}; choose from {choices} or all")
    return tuple(name for name in EXPORT_SUFFIXES if asked & {name, "all"})


def export_name_of(path: Path) -> str:
    extension = path.suffix.lower().lstrip(".")
    if (name := _OTHER_NAMES.get(extension, extension)) not in EXPORT_SUFFIXES:
        raise OptionError(f"{path}: the name must end in {', '.join(EXPORT_SUFFIXES.values())}")
    return name
