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
from resine.files.atomic import SPECIAL_FILE, file_id, is_special
from resine.files.discovery import each_sound_once, find_files
from resine.files.encoding import format_of

Output = str | os.PathLike[str] | None

# Path's own tests raise for a name that is too long or may not be looked at.
_is_folder, _exists = os.path.isdir, os.path.lexists


def output_file(inputs: Sequence[Path], output: Output) -> Path | None:
    """`output`, if it names a file: there is one input file, and it has an extension."""
    if output is None or len(inputs) != 1 or _is_folder(inputs[0]) or _is_folder(output):
        return None
    names_folder = os.fspath(output).endswith(("/", os.sep))
    return Path(output) if Path(output).suffix and not names_folder else None


def output_format(inputs: Sequence[Path], output: Output, asked: str | None) -> str:
    """An output file's extension decides; a folder gets WAV unless another is `asked` for."""
    if not (file := output_file(inputs, output)):
        return asked or "wav"
    if asked and asked != format_of(file):
        raise OptionError(f"{file}: the extension contradicts --format {asked}")
    return format_of(file)


def plan_jobs(
    task: Task, inputs: Sequence[Path], output: Output, also_read: Iterable[Path] = ()
) -> list[Job]:
    """One job for each input file. With no `output`, the outputs go beside their inputs.

    No output takes the place of an input, or of a file that the task or `also_read` names.
    """
    if file := output_file(inputs, output):
        main, *others = task.suffixes
        bare = file.name[: -len(main)] if file.name.lower().endswith(main) else file.stem
        planned = [(inputs[0], (file, *(file.with_name(bare + suffix) for suffix in others)))]
    else:
        folder = None if output is None else Path(output)
        if folder and _exists(folder) and not _is_folder(folder):
            cause = "this is a file, but the output must be a folder"
            raise OptionError(f"{folder}: {SPECIAL_FILE if is_special(folder) else cause}")
        planned = _name_outputs(_place_inputs(task, inputs, folder), task.suffixes)
    read = {file_id(path) for path in (*(source for source, _ in planned), *task.reads, *also_read)}
    return [Job(source, targets, _refusal(targets, read)) for source, targets in planned]


def check_extra_outputs(
    paths: Sequence[Path], jobs: Sequence[Job], also_read: Iterable[Path]
) -> None:
    """A report or a preset must not take the place of an input, or of another output."""
    if not paths:
        return
    read = {file_id(path) for path in (*(job.source for job in jobs), *also_read)}
    written = {file_id(target) for job in jobs for target in job.targets}
    for path in paths:
        if refusal := _refusal([path], read):
            raise OptionError(refusal)
        if file_id(path) in written:
            raise OptionError(f"{path}: two outputs would have this name; choose another for one")
        written.add(file_id(path))


def _refusal(targets: Iterable[Path], read: set[object]) -> str | None:
    for target in targets:
        if file_id(target) in read and _exists(target):
            return f"{target}: this is an input, which is never overwritten; choose another output"
        if is_special(target):
            return f"{target}: {SPECIAL_FILE}"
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
            sounds = each_sound_once(list(found))
            pairs = [(path, (output or given) / path.parent.relative_to(given)) for path in sounds]
        else:
            pairs = [(given, output or given.parent)]
        for source, folder in pairs:
            key = (os.path.realpath(source.parent), source.name, folder)
            placed.setdefault(key, (source, folder))
    if not placed:
        raise AudioError(f"{', '.join(map(str, inputs))}: no {task.takes} found")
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
