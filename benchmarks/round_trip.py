"""Transpose recordings up to files and down again, and measure how close they come back.

python benchmarks/round_trip.py FOLDER [--semitones 4] [--keep OUT]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import resine
from resine.dsp.describe.distance import detail_db, mel_distance_db
from resine.files.discovery import find_files


def transpose(source: Path, target: Path, semitones: float) -> None:
    command = ["convert", source, "-o", target, "--transpose", semitones, "--overwrite"]
    subprocess.run([sys.executable, "-m", "resine", *map(str, command)], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="recordings of one voice or instrument")
    parser.add_argument("--semitones", type=float, default=4)
    parser.add_argument("--keep", type=Path, help="a folder to leave the audio in")
    args = parser.parse_args()

    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        up, back = (Path(args.keep or scratch, name) for name in ("up", "back"))
        transpose(args.folder, up, args.semitones)
        transpose(up, back, -args.semitones)
        print(f"{'':32}  mel dB  detail dB")
        for path in find_files(args.folder):
            name = path.relative_to(args.folder)
            original, copy = map(resine.load_audio, (path, back / name.with_suffix(".wav")))
            pair = original.samples.mean(axis=0), copy.samples.mean(axis=0), original.sample_rate
            rows.append((mel_distance_db(*pair), detail_db(*pair)))
            print(f"{name!s:32}{rows[-1][0]:8.2f}{rows[-1][1]:11.2f}")
    mel, detail = np.mean(rows, axis=0)
    print(f"{'mean':32}{mel:8.2f}{detail:11.2f}")


if __name__ == "__main__":
    main()
