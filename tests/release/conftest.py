import shutil
from functools import partial
from pathlib import Path

import pytest

from tests.commands import run_command


@pytest.fixture
def run(release, tmp_path, monkeypatch, capfd):
    """The command line, in a copy of the folder that the test's `release` wrote."""
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name(release), tmp_path / "stored"))
    return partial(run_command, capfd=capfd)
