"""The command line, run in the test's own process."""

import shlex
import sys
from typing import NamedTuple
from unittest import mock

import pytest

from resine.app.batch.compiling import NOTE
from resine.app.cli.main import main


class Result(NamedTuple):
    code: int
    output: str
    errors: str  # without the notes on progress


def run_command(line, capfd):
    with mock.patch.object(sys, "argv", shlex.split(line)), pytest.raises(SystemExit) as stop:
        main()
    output, errors = capfd.readouterr()
    lines = [x for x in errors.splitlines() if NOTE not in x and "%, " not in x]
    return Result(stop.value.code, output, "\n".join(lines))
