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
from resine.core.remarks import Remark
from resine.files.atomic import replacing

FORMAT_VERSION = 2  # Version 1 had a hash of the options and of Resine's version together.
FOLDER = ".resine-batch"

_EARLIER = Remark("kept", "what an earlier version of Resine made; --overwrite makes it again")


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


def write_record(target: Path, task: Task, source: dict[str, Any], staged: Path) -> None:
    output = describe(staged)
    output["stamp"].pop()  # Moving the file into place will change its ctime.
    made_by = {"resine": __version__, "options": task.options()}
    record = {"format_version": FORMAT_VERSION, **made_by, "input": source, "output": output}
    with replacing(record_path(target)) as partial:
        partial.write_text(json.dumps(record))


def settled(task: Task, job: Job, *, overwrite: bool) -> Outcome | None:
    """The outcome of a job that need not or must not run; None if it is to run."""
    if job.refusal:
        return Outcome(job, "failed", job.refusal)
    present = [target for target in job.targets if os.path.lexists(target)]
    if present and not os.access(job.source, os.R_OK):
        return None  # Running it reports the input, which is the real trouble.
    for target in present:
        if target.is_dir():
            return Outcome(job, "failed", f"{target}: a folder is in the way of this output")
    records = [_read(target) for target in present]
    for target, record in zip(present, records, strict=True):
        if reason := _mismatch(task, job.source, target, record):
            error = f"{target}: already exists{reason}; use --overwrite to replace it"
            return None if overwrite else Outcome(job, "failed", error)
    is_earlier = any(record and record.get("resine") != __version__ for record in records)
    if is_earlier and overwrite:
        return None
    if len(present) == len(job.targets):
        return Outcome(job, "skipped", remarks=(_EARLIER,) * is_earlier)
    if is_earlier:  # Making the missing outputs would replace the others too.
        error = f"{present[0]}: an earlier version of Resine made it; use --overwrite to replace it"
        return Outcome(job, "failed", error)
    return None


def _mismatch(task: Task, source: Path, target: Path, record: dict[str, Any] | None) -> str | None:
    if record is None:
        return ", with no record of what made it"
    if not _matches(target, record.get("output")):
        return " and has changed since it was made"
    then, now = record.get("options", {}), json.loads(json.dumps(task.options()))
    # Another version may have had fewer options, or more.
    if not isinstance(then, dict) or any(then[name] != now[name] for name in then.keys() & now):
        return ", made with other options or another model"
    if not _matches(source, record.get("input")):
        return ", made from another input"
    return None


def _read(target: Path) -> dict[str, Any] | None:
    try:
        record = json.loads(record_path(target).read_bytes())
        return record if record["format_version"] in (1, FORMAT_VERSION) else None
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
