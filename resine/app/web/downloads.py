"""The files that a visitor can take away. Each is made when it is asked for."""

import zipfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from resine.app.web.settings import Settings
from resine.app.web.sound import Sound
from resine.files.analysis_file import SUFFIX, write_analysis
from resine.files.exports.formats import EXPORT_SUFFIXES
from resine.files.exports.notes import save_notes
from resine.files.note_table import SUFFIX as NOTES_SUFFIX
from resine.inference.exports import write_exports

Download = Callable[[Sound, Settings], Path]


def pack(paths: Iterable[Path], archive: Path) -> Path:
    """Move files into a ZIP file. Audio hardly compresses, so they are only stored."""
    with zipfile.ZipFile(archive, "w") as file:
        for path in paths:
            file.write(path, path.name)
            path.unlink()
    return archive


def _audio(sound: Sound, settings: Settings) -> Path:
    return sound.render(settings.task).path


def _stems(sound: Sound, settings: Settings) -> Path:
    paths, _ = sound.write(replace(settings.task, stems=True), "resynth")
    return pack(paths[1:], sound.new_path(".stems.zip"))


def _preset(sound: Sound, settings: Settings) -> Path:
    path = sound.new_path(".toml")
    path.write_text(settings.preset(), "utf-8")
    return path


def _analysis(sound: Sound, settings: Settings) -> Path:
    path = sound.new_path(SUFFIX)
    analysed = sound.analysed(settings.task)
    write_analysis(analysed.chunks, path, analysed.metadata)
    return path


def _export(name: str, sound: Sound, settings: Settings) -> Path:
    path = sound.new_path(EXPORT_SUFFIXES[name])
    analysed = sound.analysed(settings.task)
    write_exports(analysed.chunks, {name: path}, list, lambda: settings.task.notes(analysed))
    return path


def _notes(sound: Sound, settings: Settings) -> Path:
    path = sound.new_path(NOTES_SUFFIX)
    save_notes(settings.task.notes(sound.analysed(settings.task)), path)
    return path


OF_THE_RESULT: dict[str, Download] = {"Audio": _audio, "Stems": _stems, "Preset": _preset}
OF_THE_ORIGINAL: dict[str, Download] = {
    "Notes": _notes,
    "MIDI": partial(_export, "midi"),
    "Pitch CSV": partial(_export, "csv"),
    "Analysis": _analysis,
}
