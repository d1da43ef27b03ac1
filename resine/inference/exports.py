"""Writing an analysis in other programs' formats."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from resine.core.analysis import Analysis
from resine.core.audio import Audio
from resine.core.errors import AudioError, OptionError
from resine.core.notes import Note
from resine.files import exports
from resine.files.atomic import naming_write_errors
from resine.files.exports.ddsp import write_ddsp
from resine.files.exports.formats import export_name_of
from resine.files.exports.midi_options import MidiOptions
from resine.files.exports.notes import write_notes
from resine.files.exports.pitch import write_pitch_csv, write_pitch_tier
from resine.files.exports.sdif import write_sdif
from resine.files.exports.streams import outline
from resine.inference.model import load_model
from resine.inference.note_finding import song_notes
from resine.inference.source import AnalysedSource, Source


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
    source: Source = AnalysedSource.of([analysis], load_model())
    if name == "png":
        source = Source(read=lambda progress: [audio], model=source.model)
    with naming_write_errors(path, AudioError):
        write_exports(source, [analysis], {name: Path(path)})


def _notes(source: Source) -> list[Note]:
    return song_notes(source) if source.is_song else source.transcript.notes


def write_exports(source: Source, chunks: Iterable[Analysis], paths: Mapping[str, Path]) -> None:
    """Write each named export of a source's analysis. `chunks` are read several times."""
    if not paths:
        return
    whole = outline(chunks)
    writers: dict[str, Callable[[Path], None]] = {
        "csv": lambda path: write_pitch_csv([whole.pitch_frames()], path),
        "pitchtier": lambda path: write_pitch_tier(whole.pitch_frames(), whole.duration_s, path),
        "midi": lambda path: write_notes(_notes(source), path, ".mid", MidiOptions()),
        "sdif": lambda path: write_sdif(chunks, whole.loudest_partial, path),
        "ddsp": lambda path: write_ddsp(chunks, path),
        "png": lambda path: exports.write_picture(chunks, whole, source.blocks(), path),
    }
    for name, path in paths.items():
        writers[name](path)
