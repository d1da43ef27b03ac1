import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import resine
from tests.systems import posix_only

STEPS = """
from resine.dsp.jit import subroutine

OFFSET = 0

@subroutine
def square(number):
    return number * number
"""
KERNELS = """
from resine.dsp.jit import kernel
from steps import OFFSET, square

@kernel
def squared(number):
    return square(number) + OFFSET

@kernel
def doubled(number):
    return 2 * squared(number)
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "steps.py").write_text(STEPS)
    (tmp_path / "kernels.py").write_text(KERNELS)

    def run(code, **environment):
        command = [sys.executable, "-B", "-c", f"import sys; from kernels import *; {code}"]
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache"), **environment}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    return run


def test_a_saved_kernel_runs_without_the_compiler_which_still_works_afterwards(run):
    assert run("print(squared(3))") == ["9"]
    again = "print(squared(3), 'scipy.linalg' in sys.modules, doubled(3))"
    assert run(again) == ["9", "False", "18"]


def test_a_change_to_what_a_kernel_takes_from_another_file_is_used_at_once(run, tmp_path):
    assert run("print(squared(3))") == ["9"]
    (tmp_path / "steps.py").write_text(STEPS.replace("* number", "+ number"))
    assert run("print(squared(3))") == ["6"]
    (tmp_path / "steps.py").write_text(STEPS.replace("= 0", "= 1"))
    assert run("print(squared(3))") == ["10"]
    assert len(list(tmp_path.rglob("kernels.squared*.nbc"))) == 1


def test_an_upgrade_of_another_folder_of_the_package_reaches_a_kernel(run, tmp_path):
    copy_package(tmp_path)
    code = (
        "import numpy as np; from resine.dsp.phasors import to_phasors; "
        "print(round(to_phasors(np.ones(8), np.zeros(8))[0].real))"
    )
    assert run(code) == ["1"]
    maths = tmp_path / "resine/dsp/simd/maths.py"
    maths.write_text(maths.read_text().replace("return x * (6.28", "return 3 * x * (6.28"))
    assert run(code) == ["3"]


@pytest.mark.parametrize("files", ["*.nbc", "*.nbi"])
def test_a_damaged_cache_is_made_again(run, tmp_path, files):
    run("squared(3)")
    for path in tmp_path.rglob(files):
        path.write_bytes(path.read_bytes()[:100])
    assert run("print(squared(3))") == ["9"]
    assert run("print(squared(3), 'scipy.linalg' in sys.modules)") == ["9", "False"]


@posix_only
@pytest.mark.parametrize("shared", [False, True], ids=["own temporary folder", "someone else's"])
def test_an_install_that_cannot_be_written_to_works_without_a_home(run, tmp_path, shared):
    # Files in the place of folders stop root too.
    (copy_package(tmp_path) / "__pycache__").touch()
    (tmp_path / "file").touch()
    temporary = tmp_path / f"resine-kernels-{os.getuid()}"
    if shared:
        temporary.mkdir()
        temporary.chmod(0o777)
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / "file/home"))
    assert run("print(squared(3))", NUMBA_CACHE_DIR="", TMPDIR=str(tmp_path), **nowhere) == ["9"]
    kept = [path.is_relative_to(temporary) for path in tmp_path.rglob("*.nbc")]
    assert kept == ([] if shared else [True])


def copy_package(folder):
    """The run's working folder comes first on its path, so this copy is the one imported."""
    unneeded = shutil.ignore_patterns("__pycache__", "pretrained", "examples")
    return shutil.copytree(Path(resine.__file__).parent, folder / "resine", ignore=unneeded)
