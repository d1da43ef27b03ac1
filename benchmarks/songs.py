"""Edits of a song's lead: their speed beside Rubber Band R3's, their memory, and their result.

    uv run --with pedalboard --with zimtohrli python benchmarks/songs.py speed SONG...
    uv run --with pedalboard --with zimtohrli python benchmarks/songs.py memory SONG
    uv run --with pedalboard --with zimtohrli python benchmarks/songs.py key MIXES LEADS
    uv run --with pedalboard --with zimtohrli python benchmarks/songs.py lead MIXES LEADS

MIXES is a folder of songs, and LEADS has each one's true lead under the same name. `lead` also
needs the labelled pitch, in NAME.f0.csv beside each mix.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr
from edits import heard, rubber_band

import resine
from resine import Audio
from resine.core.audio import joined
from resine.files.discovery import find_files
from resine.inference.planner import make_plan
from resine.inference.runner import edited_pieces
from resine.inference.source import Source

LONG_S, LONG_RATE = 30 * 60, 48000
LONG_EDITS = ("--tune 1", "--part lead --stems", "--transpose 4")
KEY_CHANGES = (3, 5)  # each up and down
WINDOW_S, HARMONICS = 0.064, np.array([1, 2, 3, 4, 5])
SOUNDING_DB = -20  # against the timbre's mean power while the lead sings


def edited(audio: Audio, *stem: str, **edits: Any) -> Audio:
    """What `resine convert` does between reading a file and writing one, or a stem."""
    source = Source(
        read=lambda progress: [audio], model=resine.load_model(), expected_s=audio.duration_s
    )
    plan = make_plan(resine.Recipe(**edits), source, stems=stem)
    return joined(piece[-1] for piece in edited_pieces(plan, source, stem))


def cpu_s(work: Callable[..., Audio], *arguments: Any, **edits: Any) -> float:
    began_s = time.process_time()
    work(*arguments, **edits)
    return time.process_time() - began_s


def print_speed(paths: list[Path]) -> None:
    print("| song | length, s | tuning the lead, CPU s | R3 transposing, CPU s | speed |")
    print("|---" * 5 + "|")
    edited(resine.load_audio(Path(resine.__file__).parent / "examples/song.flac"), tune=1)
    for path in paths:
        song = resine.load_audio(path)
        own_s, peer_s = (
            cpu_s(edited, song, tune=1, part="lead"),
            cpu_s(rubber_band, False, song, 2, 1),
        )
        cells = f"{song.duration_s:.0f} | {own_s:.1f} | {peer_s:.1f} | {peer_s / own_s:.2f}"
        print(f"| {path.stem} | {cells} |", flush=True)


def print_memory(path: Path, edits: list[str]) -> None:
    """The song is repeated for 30 minutes, as stereo at 48 kHz."""
    with tempfile.TemporaryDirectory() as folder:
        write_long(path, long := Path(folder, "long.wav"))
        print("| edit | peak, MB | CPU s |\n|---|---|---|")
        for edit in edits:
            command = ["-m", "resine", "convert", long, "-o", f"{folder}/out.wav", "--overwrite"]
            process = subprocess.Popen([sys.executable, *command, *edit.split()])
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit(f"failed: {edit}")
            peak_mb = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
            print(f"| {edit} | {peak_mb:.0f} | {usage.ru_utime + usage.ru_stime:.0f} |", flush=True)


def write_long(path: Path, long: Path) -> None:
    song = resine.load_audio(path)
    samples = soxr.resample(song.samples[[0, -1]].T, song.sample_rate, LONG_RATE)
    with soundfile.SoundFile(long, "w", LONG_RATE, 2, "PCM_16") as file:
        while missing := LONG_S * LONG_RATE - file.frames:
            file.write(samples[:missing].clip(-1, 1))


def songs(mixes: Path, leads: Path) -> Iterator[tuple[Path, Audio, Audio, Audio]]:
    """Each mix, with its true lead and backing."""
    for path in find_files(mixes):
        mix, lead = resine.load_audio(path), resine.load_audio(leads / path.relative_to(mixes))
        yield path, mix, lead, Audio(mix.samples - lead.samples, mix.sample_rate)


def print_key_change(mixes: Path, leads: Path) -> None:
    """The aim is the true lead with its formants held, over the true backing with its own moved."""
    ways: dict[str, dict[str, Any]] = {
        "everything moves": {"part": "all"},
        "the lead's formants are held": {"keep_formants": True},
    }
    scores: dict[str, list[list[float]]] = defaultdict(list)
    for _, mix, lead, backing in songs(mixes, leads):
        for up in (way * size for size in KEY_CHANGES for way in (1, -1)):
            by_resine = (
                edited(lead, transpose=up, mode="harmonic"),
                edited(backing, transpose=up, mode="sinusoidal"),
            )
            by_r3 = rubber_band(True, lead, up, 1), rubber_band(False, backing, up, 1)
            aims = [Audio(a.samples + b.samples, mix.sample_rate) for a, b in (by_resine, by_r3)]
            for name, way in ways.items():
                there = edited(mix, transpose=up, **way)
                back = edited(there, transpose=-up, **way)
                row = [*(heard(aim, there) for aim in aims), heard(mix, back)]
                scores[f"{abs(up)} semitones: {name}"].append(row)
    print("| mean / worst | against Resine's aim | against R3's aim | there and back |")
    print("|---" * 4 + "|")
    for name, rows in scores.items():
        cells = (f"{np.mean(column):.2f} / {np.min(column):.2f}" for column in np.transpose(rows))
        print(f"| {name} | {' | '.join(cells)} |")


def harmonic_power(samples: np.ndarray, rate: int, times_s: np.ndarray, hz: np.ndarray) -> float:
    """At the lowest harmonics of a curve, summed over its points."""
    size = round(WINDOW_S * rate)
    padded, offsets = np.pad(samples, size), np.arange(size) - size // 2
    frames = padded[np.rint(times_s * rate).astype(int)[:, None] + size + offsets]
    turns = hz[:, None, None] * HARMONICS[:, None] * offsets / rate
    waves = np.exp(-2j * np.pi * turns) * np.hanning(size)
    return float(np.sum(np.abs(np.einsum("fn,fhn->fh", frames, waves)) ** 2))


def powers_around(samples: np.ndarray, rate: int, times_s: np.ndarray) -> np.ndarray:
    centres = np.rint(times_s * rate).astype(int)
    reach = rate // 100
    return np.array([np.mean(samples[max(c - reach, 0) : c + reach] ** 2) for c in centres])


def print_lead(mixes: Path, leads: Path) -> None:
    """The old pitch is measured once the true backing has been taken from the result."""
    rows = []
    for path, mix, lead, backing in songs(mixes, leads):
        times_s, hz = np.loadtxt(path.with_suffix(".f0.csv"), delimiter=",", skiprows=1).T
        sung, rate = hz > 0, mix.sample_rate
        moved = edited(mix, part="lead", transpose=2)
        left = (moved.samples - backing.samples).mean(axis=0)
        before, after = (
            harmonic_power(x, rate, times_s[sung], hz[sung])
            for x in (lead.samples.mean(axis=0), left)
        )
        found = resine.track_pitch(moved, part="lead")
        found_hz = np.interp(times_s[sung], found.times_s, found.f0_hz)
        at_new = np.abs(12 * np.log2(found_hz / hz[sung]) - 2) < 0.5

        violin = edited(mix, "lead", part="lead", timbre="violin")
        powers = powers_around(violin.samples.mean(axis=0), rate, times_s)
        sounds = powers[~sung] > powers[sung].mean() * 10 ** (SOUNDING_DB / 10)
        rows.append([10 * np.log10(before / after), 100 * at_new.mean(), 100 * sounds.mean()])
    names = "the old pitch falls by, dB", "frames at the new pitch, %", "rests with a timbre, %"
    print("| | mean | least | most |\n|---|---|---|---|")
    for name, column in zip(names, np.transpose(rows), strict=True):
        print(f"| {name} | {column.mean():.1f} | {column.min():.1f} | {column.max():.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measure", choices=["speed", "memory", "key", "lead"])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--edit", action="append", help="for memory; it may be repeated")
    args = parser.parse_args()
    if args.measure == "speed":
        print_speed(args.paths)
    elif args.measure == "memory":
        print_memory(args.paths[0], args.edit or list(LONG_EDITS))
    else:
        (print_key_change if args.measure == "key" else print_lead)(*args.paths)


if __name__ == "__main__":
    main()
