"""Finding the recordings in a folder."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from resine.core.errors import AudioError
from resine.files.analysis_file import is_analysis
from resine.files.containers import MAY_LACK_SOUND, identify
from resine.files.reading import mapped

# A file with one of these names is taken whatever it holds, so that a damaged one is reported.
_AUDIO_SUFFIX = re.compile(
    r"\.(wave?|bwf|rf64|w64|aif[fc]?|caf|au|flac|og[ga]|opus|mp[23]|m4[ab]|aac|e?ac3|dts|mka|weba"
    r"|wma|wv|ape|amr|sph|g722)"
)
_VIDEO_SUFFIX = re.compile(r"\.(mp4|m4v|mov|mkv|webm|avi|wmv|mpg|m2ts|mxf)")


def is_audio(path: Path) -> bool:
    """Whether a file's content or its name says audio. A video counts if it has sound."""
    suffix = path.suffix.lower()
    if _AUDIO_SUFFIX.fullmatch(suffix):
        return True
    try:
        with mapped(path) as content:
            kind = identify(content)
    except (OSError, AudioError):
        kind = None
    if kind in MAY_LACK_SOUND or _VIDEO_SUFFIX.fullmatch(suffix):
        from resine.files.ffmpeg import lacks_sound

        return not lacks_sound(path)
    return kind is not None


def find_files(
    folder: Path,
    *,
    accepts: Callable[[Path], bool] = is_audio,
    without: Path | None = None,
) -> Iterator[Path]:
    """The accepted files at any depth, in order of name; hidden ones and `without` are left out.

    Links are followed, except back up the tree. A folder that cannot be listed is yielded
    itself, so that the caller reports it when it tries to read it.
    """
    yield from _walk(folder, accepts, {os.path.realpath(without)} if without else set())


def each_sound_once(paths: Sequence[Path]) -> list[Path]:
    """Without the analyses that lie beside their recordings and are named after them."""
    recordings = [path for path in paths if not is_analysis(path)]
    names = {(path.parent, name) for path in recordings for name in (path.stem, path.name)}
    return [p for p in paths if not (is_analysis(p) and (p.parent, p.stem) in names)]


def _walk(folder: Path, accepts: Callable[[Path], bool], barred: set[str]) -> Iterator[Path]:
    barred = barred | {os.path.realpath(folder)}
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError:
        yield folder
        return
    for path in paths:
        if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where access is denied)
            if accepts(path):
                yield path
        elif os.path.realpath(path) not in barred:
            yield from _walk(path, accepts, barred)
