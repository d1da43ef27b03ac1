"""The files that a visitor can take away. Each is made when it is asked for."""

import zipfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from resine.app.web.settings import Settings
from resine.app.web.sound import Sound
from resine.app.web.tables import read_table
from resine.files.analysis_file import SUFFIX, write_analysis
from resine.files.exports.formats import EXPORT_SUFFIXES
from resine.files.exports.notes import save_notes
from resine.files.exports.pitch import write_pitch_csv
from resine.files.note_table import SUFFIX as NOTES_SUFFIX
from resine.inference.exports import write_exports
from resine.inference.pitch_curve import part_pitch_steps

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
    chunks = sound.analysed(settings.task, settings.task.recipe.part or "all")
    write_analysis(chunks, path, sound.opened(settings.task).metadata)
    return path


def _pitch(sound: Sound, settings: Settings) -> Path:
    path = sound.new_path(EXPORT_SUFFIXES["csv"])
    source = sound.opened(settings.task)
    with sound.source.naming():
        if source.is_song:
            steps = part_pitch_steps(source, settings.task.recipe.part)
            write_pitch_csv((pitch for pitch, _ in steps), path)
            return path
    write_exports(source, sound.analysed(settings.task), {"csv": path})
    return path


def _notes(suffix: str, sound: Sound, settings: Settings) -> Path:
    """As the editor has them. A note that is still as it was found keeps its pitch curve."""
    notes = sound.found().notes
    if settings.table:
        curves = {(note.start_s, note.end_s, note.pitch): note.curve for note in notes}
        listed = read_table(settings.table.path)
        notes = [replace(x, curve=curves.get((x.start_s, x.end_s, x.pitch))) for x in listed]
    save_notes(notes, path := sound.new_path(suffix))
    return path


OF_THE_RESULT: dict[str, Download] = {
    "Audio": _audio,
    "Stems": _stems,
    "Notes": partial(_notes, NOTES_SUFFIX),
    "MIDI": partial(_notes, EXPORT_SUFFIXES["midi"]),
    "Preset": _preset,
}
OF_THE_ORIGINAL: dict[str, Download] = {"Pitch CSV": _pitch, "Analysis": _analysis}
