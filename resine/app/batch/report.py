"""A run's result as JSON, for scripts."""

import json
from contextlib import suppress
from pathlib import Path

from resine.app.batch.runner import Summary
from resine.core.errors import OptionError, ResineError
from resine.files.atomic import naming_write_errors, replacing

FORMAT_VERSION = 1
_OPENING = b'{\n  "resine_report": '


def check_report_path(path: Path, *, overwrite: bool) -> None:
    """Before the work starts. An earlier report may be replaced without being asked for."""
    opening = b""
    with naming_write_errors(path, OptionError), suppress(FileNotFoundError), path.open("rb") as f:
        opening = f.read(len(_OPENING))
    if opening not in (_OPENING, b"") and not overwrite:
        raise OptionError(f"{path}: already exists; use --overwrite to replace it")


def write_report(summary: Summary, path: Path) -> None:
    rows = [(o.job, str(o.status), o.error, tuple(map(str, o.remarks))) for o in summary.outcomes]
    rows += [(job, "left", None, ()) for job in summary.left]
    report = {
        "resine_report": FORMAT_VERSION,
        "done": summary.count("done"),
        "skipped": summary.count("skipped"),
        "failed": summary.count("failed"),
        "left": len(summary.left),
        "files": [
            {
                "input": str(job.source),
                "outputs": [str(target) for target in job.targets],
                "status": status,
                "error": error,
                "warnings": warnings,
            }
            for job, status, error, warnings in rows
        ],
    }
    with naming_write_errors(path, ResineError), replacing(path) as partial:
        partial.write_bytes(json.dumps(report, indent=2).encode() + b"\n")
