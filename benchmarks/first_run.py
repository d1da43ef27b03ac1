"""The first conversion after installing, and later ones, beside another install of Resine.

    python benchmarks/first_run.py OTHER_VENV/bin/python [--rounds N]

The two take turns, each with an empty cache of kernels. Run it on an idle machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

EXAMPLE = Path(__file__).parent.parent / "resine/examples/speech.flac"
LATER_RUNS = 7


def convert_s(python: str, folder: str, name: int) -> tuple[float, float]:
    """Wall and CPU seconds."""
    command = [python, "-m", "resine", "convert", str(EXAMPLE.absolute()), "-o", f"{name}.wav"]
    environment = os.environ | {"NUMBA_CACHE_DIR": folder}
    start_s, before = time.perf_counter(), os.times()
    subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
    return time.perf_counter() - start_s, sum(os.times()[2:4]) - sum(before[2:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", type=os.path.abspath, help="the other install's Python")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    first, later = [], []
    for _ in range(options.rounds):
        with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
            for run in range(1 + LATER_RUNS):
                pair = convert_s(sys.executable, ours, run), convert_s(options.other, theirs, run)
                (later if run else first).append(pair)
    for name, pairs in (("first", first), ("later", later)):
        (wall_s, cpu_s), (other_wall_s, other_cpu_s) = np.median(pairs, axis=0)
        print(
            f"{name}: {wall_s:.2f} s against {other_wall_s:.2f} s, {wall_s / other_wall_s:.2f}; "
            f"CPU {cpu_s:.2f} s against {other_cpu_s:.2f} s, {cpu_s / other_cpu_s:.2f}"
        )


if __name__ == "__main__":
    main()
