"""Which files a command reads, and which outputs each one gets."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path

from resine.app.batch.records import has_record
from resine.app.batch.task import Job, Task
from resine.core.errors import AudioError, OptionError
from resine.files.discovery import find_files

Output = str | os.PathLike[str] | None

# Path's own tests raise for a name that is too long or may not be looked at.
_is_folder, _exists = os.path.isdir, os.path.lexists


def output_file(inputs: Sequence[Path], output: Output) -> Path | None:
    """`output`, if it names a file: there is one input file, and it has an extension."""
    if output is None or len(inputs) != 1 or _is_folder(inputs[0]) or _is_folder(output):
        return None
    names_folder = os.fspath(output).endswith(("/", os.sep))
    return Path(output) if Path(output).suffix and not names_folder else None


def plan_jobs(task: Task, inputs: Sequence[Path], output: Output) -> list[Job]:
    """One job for each input file. With no `output`, the outputs go beside their inputs."""
    if file := output_file(inputs, output):
        main, *others = task.suffixes
        bare = file.name[: -len(main)] if file.name.lower().endswith(main) else file.stem
        planned = [(inputs[0], (file, *(file.with_name(bare + suffix) for suffix in others)))]
    else:
        folder = None if output is None else Path(output)
        if folder and _exists(folder) and not _is_folder(folder):
            raise OptionError(f"{folder}: this is a file, but the output must be a folder")
        planned = _name_outputs(_place_inputs(task, inputs, folder), task.suffixes)
    originals = {file_id(source) for source, _ in planned} - {None}
    return [Job(source, targets, _refusal(targets, originals)) for source, targets in planned]


def file_id(path: Path) -> object:
    """Equal for two names of one file; None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def _refusal(targets: Iterable[Path], originals: set[object]) -> str | None:
    for target in targets:
        if file_id(target) in originals:
            return f"{target}: this is an input, which is never overwritten; choose another output"
    return None


def _place_inputs(
    task: Task, inputs: Sequence[Path], output: Path | None
) -> list[tuple[Path, Path]]:
    """Each input file with the folder for its outputs. A file named twice counts once."""
    placed: dict[tuple[str, str, Path], tuple[Path, Path]] = {}
    for given in inputs:
        if _is_folder(given):
            found = find_files(given, accepts=task.accepts, without=output)
            if output is None or file_id(output) == file_id(given):
                found = (path for path in found if not has_record(path, task.suffixes))
            pairs = [(path, (output or given) / path.parent.relative_to(given)) for path in found]
        else:
            pairs = [(given, output or given.parent)]
        for source, folder in pairs:
            key = (os.path.realpath(source.parent), source.name, folder)
            placed.setdefault(key, (source, folder))
    if not placed:
        raise AudioError(f"{', '.join(map(str, inputs))}: no audio files found")
    return list(placed.values())


def _name_outputs(
    placed: list[tuple[Path, Path]], suffixes: Sequence[str]
) -> list[tuple[Path, tuple[Path, ...]]]:
    """Inputs that would share a name keep their extension, and failing that get a number."""

    def keys(folder: Path, bare: str) -> list[str]:
        # Many disks tell neither letter cases nor the two spellings of an accent apart.
        return [unicodedata.normalize("NFC", f"{folder}/{bare}{s}").casefold() for s in suffixes]

    def other_names(source: Path) -> Iterator[str]:
        yield source.stem if source.suffix.lower() == suffixes[0] else source.name
        yield from (f"{source.stem}-{number}" for number in count(2))

    claims = Counter(key for source, folder in placed for key in keys(folder, source.stem))
    taken = {key for key, claimants in claims.items() if claimants == 1}
    named = []
    for source, folder in placed:
        bare = source.stem
        if any(claims[key] > 1 for key in keys(folder, bare)):
            taken -= {key for key in keys(folder, bare) if claims[key] == 1}
            bare = next(n for n in other_names(source) if taken.isdisjoint(keys(folder, n)))
            taken.update(keys(folder, bare))
        named.append((source, tuple(folder / (bare + suffix) for suffix in suffixes)))
    return named
