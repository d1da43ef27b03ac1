"""A batch that an earlier version began keeps its outputs, and redoes them only when asked."""

import json
from pathlib import Path

import pytest

from tests.batches import visible

BATCHES = [
    ("0.1.0", "pitch", "pitch takes"),
    ("0.1.0", "analysed", "analyze takes --export csv,pitchtier"),
    ("0.1.0", "converted", "convert takes --preset every-edit.toml"),
    ("3f34468", "pitch", "pitch takes"),
    ("3f34468", "notes", "notes takes"),
    ("3f34468", "analysed", "analyze takes --residual keep --export pitchtier"),
    ("3f34468", "converted", "convert takes --preset flute.toml --bit-depth 16"),
]


def contents(folder):
    paths = (Path(folder, name) for name in visible(folder))
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}


@pytest.mark.parametrize(("release", "folder", "command"), BATCHES)
def test_earlier_outputs_are_kept_and_named_until_overwrite_redoes_them(
    release, folder, command, run
):
    line, before = f"resine {command} -o {folder} --jobs 1", contents(folder)
    code, output, errors = run(line)
    assert code == 0 and "2 skipped" in output and "earlier version" in output + errors
    assert contents(folder) == before

    code, output, _ = run(f"{line} --overwrite")
    assert code == 0 and "2 done" in output
    assert all(now != before[path] for path, now in contents(folder).items())

    code, output, errors = run(f"{line} --overwrite")
    assert code == 0 and "2 skipped" in output and "earlier version" not in output + errors


@pytest.mark.parametrize(
    ("release", "report"),
    [
        ("0.1.0", "report.json"),
        *(
            ("3f34468", f"reports/{name}.json")
            for name in ("pitch", "notes", "analysed", "converted")
        ),
    ],
)
def test_a_report_is_still_known_as_one_and_the_next_has_its_keys(release, report, run):
    before = json.loads(Path(report).read_text())
    assert run(f"resine pitch takes -o new --jobs 1 --report {report}").code == 0
    after = json.loads(Path(report).read_text())
    assert after.keys() >= before.keys() and after["files"][0].keys() >= before["files"][0].keys()
    assert Path(after["files"][0]["outputs"][0]) == Path("new/a.f0.csv")
