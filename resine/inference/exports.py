"""Writing the exports. The writers load on first use, as some need heavy libraries."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from resine.core.analysis import Analysis
from resine.core.audio import Audio
from resine.core.errors import AudioError, OptionError
from resine.core.notes import Note
from resine.files.atomic import os_reason
from resine.files.exports.formats import export_name_of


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
    name = export_name_of(Path(path))
    if name == "png" and audio is None:
        raise OptionError(f"{path}: the picture needs audio=, the recording or its rendering")
    try:
        write_exports([analysis], {name: Path(path)}, lambda: [audio] if audio else [])
    except OSError as error:
        raise AudioError(f"{path}: cannot be written; {os_reason(error)}") from error


def write_exports(
    chunks: Iterable[Analysis],
    paths: Mapping[str, Path],
    sound: Callable[[], Iterable[Audio]],
    notes: Callable[[], list[Note]] | None = None,
) -> None:
    """Write each named export. `chunks` is read several times: give a list or an `AnalysisFile`.

    Unless `notes` gives them, the notes are found in the rendered chunks.
    """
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

        write_midi(notes() if notes else _rendered_notes(chunks), paths["midi"])
    if "sdif" in paths:
        from resine.files.exports.sdif import write_sdif

        write_sdif(chunks, whole.loudest_partial, paths["sdif"])
    if "ddsp" in paths:
        from resine.files.exports.ddsp import write_ddsp

        write_ddsp(chunks, paths["ddsp"])
    if "png" in paths:
        from resine.files.exports.picture import write_picture

        write_picture(chunks, whole, sound(), paths["png"])


def _rendered_notes(chunks: Iterable[Analysis]) -> list[Note]:
    from resine.inference.model import load_model
    from resine.inference.notes import notes_in
    from resine.inference.render import render_chunks

    return notes_in((stems.mix() for stems in render_chunks(chunks)), load_model())
