"""What made each output, so that a later run can tell what is left.

Every output folder has a hidden folder with one small JSON record per output. A record is
written before its output takes its final name, so a crash never leaves an output without one.
"""

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from resine import __version__
from resine.app.batch.task import Job, Outcome, Task
from resine.files.atomic import replacing
from resine.pretrained.timbres import earlier_fingerprint

FORMAT_VERSION = 1
FOLDER = ".resine-batch"


def signatures(task: Task, *, overwrite: bool) -> list[str]:
    """Those of outputs that are up to date. The first is the task's own.

    An upgrade does not make a batch begin again: unless asked to overwrite, it keeps what an
    earlier shipped model or timbre made.
    """
    own = task.identity()
    identities: list[Any] = [own]
    if isinstance(own, dict) and "model" in own and not overwrite:
        recipe = own.get("recipe", {})
        if "timbre" in recipe and (earlier := earlier_fingerprint(recipe["timbre"])):
            identities += [each | {"recipe": recipe | {"timbre": earlier}} for each in identities]
    texts = (json.dumps([__version__, each], sort_keys=True) for each in identities)
    return [hashlib.sha256(text.encode()).hexdigest() for text in texts]


def record_path(target: Path) -> Path:
    return target.parent / FOLDER / f".{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:32]}"


def has_record(path: Path, suffixes: Sequence[str]) -> bool:
    """Whether a batch made this file, as an output with one of these suffixes."""
    return path.name.endswith(tuple(suffixes)) and _read(path) is not None


def describe(path: Path) -> dict[str, Any]:
    """A file's hash, and the size and times that spare hashing it again while they hold."""
    stamp = _stamp(path)
    with path.open("rb") as file:
        return {"stamp": stamp, "sha256": hashlib.file_digest(file, "sha256").hexdigest()}


def write_record(target: Path, made_by: str, source: dict[str, Any], staged: Path) -> None:
    output = describe(staged)
    output["stamp"].pop()  # Moving the file into place will change its ctime.
    record = {"format_version": FORMAT_VERSION, "task": made_by, "input": source, "output": output}
    with replacing(record_path(target)) as partial:
        partial.write_text(json.dumps(record))


def settled(job: Job, made_by: Sequence[str], *, overwrite: bool) -> Outcome | None:
    """The outcome of a job that need not or must not run; None if it is to run."""
    if job.refusal:
        return Outcome(job, "failed", job.refusal)
    present = [target for target in job.targets if os.path.lexists(target)]
    if present and not os.access(job.source, os.R_OK):
        return None  # Running it reports the input, which is the real trouble.
    for target in present:
        if target.is_dir():
            return Outcome(job, "failed", f"{target}: a folder is in the way of this output")
    for target in present:
        if reason := _mismatch(job.source, target, made_by):
            error = f"{target}: already exists{reason}; use --overwrite to replace it"
            return None if overwrite else Outcome(job, "failed", error)
    return Outcome(job, "skipped") if len(present) == len(job.targets) else None


def _mismatch(source: Path, target: Path, made_by: Sequence[str]) -> str | None:
    record = _read(target)
    if record is None:
        return ", with no record of what made it"
    if not _matches(target, record.get("output")):
        return " and has changed since it was made"
    if record.get("task") not in made_by:
        return ", made with other options, another model or another version"
    if not _matches(source, record.get("input")):
        return ", made from another input"
    return None


def _read(target: Path) -> dict[str, Any] | None:
    try:
        record = json.loads(record_path(target).read_bytes())
        return record if record["format_version"] == FORMAT_VERSION else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _matches(path: Path, described: Any) -> bool:
    try:
        then, now = described["stamp"], _stamp(path)
        if then[0] != now[0]:
            return False
        return then == now[: len(then)] or described["sha256"] == describe(path)["sha256"]
    except (OSError, LookupError, TypeError):
        return False


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
