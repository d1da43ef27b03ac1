"""The exports by name. The writers load on first use, as some need heavy libraries."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from resine.core.analysis import Analysis
from resine.core.audio import Audio
from resine.core.errors import AudioError, OptionError
from resine.files.atomic import os_reason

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


def export(analysis: Analysis, path: str | os.PathLike[str], *, audio: Audio | None = None) -> None:
    """Write an analysis in another program's format.

    Args:
        analysis: The controls.
        path: Its extension names the format: .csv, .mid, .PitchTier, .sdif, .npz (for ddsp) or
            .png.
        audio: The recording or its rendering, which a PNG needs for its spectrogram.

    Example:
        >>> resine.export(analysis, "take.mid")
        >>> Path("take.mid").read_bytes()[:4]
        b'MThd'
    """
    extension = Path(path).suffix.lower().lstrip(".")
    name = _OTHER_NAMES.get(extension, extension)
    if name not in EXPORT_SUFFIXES:
        raise OptionError(f"{path}: the name must end in {', '.join(EXPORT_SUFFIXES.values())}")
    if name == "png" and audio is None:
        raise OptionError(f"{path}: the picture needs audio=, the recording or its rendering")
    try:
        write_exports([analysis], {name: Path(path)}, lambda: [audio] if audio else [])
    except OSError as error:
        raise AudioError(f"{path}: cannot be written; {os_reason(error)}") from error


def write_exports(
    chunks: Iterable[Analysis], paths: Mapping[str, Path], sound: Callable[[], Iterable[Audio]]
) -> None:
    """Write each named export. `chunks` is read several times: give a list or an `AnalysisFile`."""
    from resine.files.exports.streams import outline

    if not paths:
        return
    whole = outline(chunks)
    if "csv" in paths:
        from resine.files.pitch_csv import write_pitch_csv

        write_pitch_csv([whole.pitch_frames()], paths["csv"])
    if "pitchtier" in paths:
        from resine.files.pitch_tier import write_pitch_tier

        write_pitch_tier(whole.pitch_frames(), whole.duration_s, paths["pitchtier"])
    if "midi" in paths:
        from resine.files.exports.midi import write_midi

        write_midi(whole, paths["midi"])
    if "sdif" in paths:
        from resine.files.exports.sdif import write_sdif

        write_sdif(chunks, whole.loudest_partial, paths["sdif"])
    if "ddsp" in paths:
        from resine.files.exports.ddsp import write_ddsp

        write_ddsp(chunks, paths["ddsp"])
    if "png" in paths:
        from resine.files.exports.picture import write_picture

        write_picture(chunks, whole, sound(), paths["png"])
