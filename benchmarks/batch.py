"""How `resine convert` scales with a file's length and with workers. It makes its own audio.

    python benchmarks/batch.py [length] [workers] [start-up]

Run it on an idle machine with at least two cores. It needs Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

RATE = 44100


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def measure(*arguments: object) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {process.args}")
    peak_mb = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_mb)


def convert(source: Path, output: Path, *options: object) -> Cost:
    return measure("-m", "resine", "convert", source, "-o", output, *options)


def write_tone(path: Path, seconds: int, f0_hz: int, channels: int = 1) -> np.ndarray:
    """A whole number of hertz makes every second the same; that second is returned."""
    cycles = f0_hz * np.arange(RATE) / RATE
    second = 0.25 * sum(np.sin(2 * np.pi * k * cycles) / k for k in range(1, 13))
    with soundfile.SoundFile(path, "w", RATE, channels, "PCM_24") as file:
        for _ in range(seconds):
            file.write(np.tile(second[:, None], channels))
    return second


def error_db(path: Path, start_s: int, second: np.ndarray) -> float:
    samples, _ = soundfile.read(path, RATE, start_s * RATE, always_2d=True)
    return 10 * np.log10(np.sum((samples[:, 0] - second) ** 2) / np.sum(second**2))


def length(folder: Path, options: argparse.Namespace) -> None:
    costs = []
    for seconds in (options.seconds // 10, options.seconds):
        source, output = folder / f"{seconds}.wav", folder / f"{seconds}.out.wav"
        second = write_tone(source, seconds, options.f0, options.channels)
        costs.append(cost := convert(source, output))
        print(
            f"{seconds} s: {cost.cpu_s:.1f} CPU s, peak {cost.peak_mb:.0f} MB; error "
            f"{error_db(output, 1, second):.1f} dB at the start, "
            f"{error_db(output, seconds - 2, second):.1f} dB at the end"
        )
    print(f"ten times the length costs {costs[1].cpu_s / costs[0].cpu_s:.2f} times the CPU time")


def workers(folder: Path, options: argparse.Namespace) -> None:
    (folder / "many").mkdir()
    for index in range(options.files):
        write_tone(folder / "many" / f"{index}.wav", 5 + index % 11, 110 + 3 * (index % 100))
    one, two = (convert(folder / "many", folder / f"by{n}", "--jobs", n).wall_s for n in (1, 2))
    print(f"{options.files} files: {one:.1f} s on one worker, {two:.1f} s on two: {one / two:.2f}x")


def start_up(folder: Path, options: argparse.Namespace) -> None:
    clip = min(convert(folder / "clip.wav", folder / f"clip{n}.wav").cpu_s for n in range(3))
    tensorflow = min(measure("-c", "import tensorflow").cpu_s for _ in range(2))
    print(
        f"a 2 s clip: {clip:.2f} CPU s; importing TensorFlow: {tensorflow:.2f} CPU s; "
        f"ratio {clip / tensorflow:.2f}"
    )


def main() -> None:
    parts = {"length": length, "workers": workers, "start-up": start_up}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--seconds", type=int, default=1800, help="of the long file; 30 or more")
    parser.add_argument("--f0", type=int, default=220, help="of the long file, in Hz")
    parser.add_argument("--channels", type=int, default=1, help="of the long file")
    parser.add_argument("--files", type=int, default=200, help="in the folder")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_tone(folder / "clip.wav", 2, 220)
        convert(folder / "clip.wav", folder / "warm.wav")  # compiles the kernels, if need be
        for part in options.parts or parts:
            parts[part](folder, options)


if __name__ == "__main__":
    main()
