"""Resine and its peers side by side, each on one thread, in one run.

    uv sync --project benchmarks/peers        # add --group crepe for CREPE
    uv run python benchmarks/compare.py RECORDINGS [--chords FOLDER] [--notes FOLDER]

Each sub-folder of RECORDINGS is one set. NAME.f0.csv beside NAME.flac or NAME.wav holds its
labels: a header, then seconds and Hz, with 0 for unvoiced. For --notes, NAME.notes.csv holds
start, end and pitch. Speed is audio time over CPU time.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import mir_eval
import numpy as np
from peers import tools

import resine
from resine.core.semitones import semitones_to_hz
from resine.dsp.describe.distance import detail_db, mel_distance_db

PEERS = Path(__file__).parent / "peers"
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Clip:
    group: str
    samples: np.ndarray
    rate: int
    labels: np.ndarray | None


Results = list[tuple[Clip, np.ndarray]]


def read_clips(folder: Path, every: int, seconds: float, suffix: str = ".f0.csv") -> list[Clip]:
    clips = []
    for path in sorted([*folder.rglob("*.flac"), *folder.rglob("*.wav")])[::every]:
        audio, label_path = resine.load_audio(path), path.with_suffix(suffix)
        samples = audio.samples.mean(axis=0)[
            : int(min(seconds, audio.duration_s) * audio.sample_rate)
        ]
        labels = np.loadtxt(label_path, delimiter=",", skiprows=1) if label_path.exists() else None
        labels = labels if labels is None else labels[labels[:, 0] < seconds]
        clips.append(Clip(path.parent.name, samples, audio.sample_rate, labels))
    return clips


def in_pink_noise(clip: Clip, seed: int) -> Clip:
    """At 0 dB signal-to-noise ratio; the noise is flat below 20 Hz."""
    count = len(clip.samples)
    slope = np.maximum(np.fft.rfftfreq(count, 1 / clip.rate), 20) ** -0.5
    noise = np.fft.irfft(np.fft.rfft(np.random.default_rng(seed).normal(size=count)) * slope, count)
    mix = clip.samples / clip.samples.std() + noise / noise.std()
    return replace(
        clip, group=f"{clip.group}, 0 dB", samples=np.float32(0.7 * mix / abs(mix).max())
    )


def pitch_cell(results: Results) -> str:
    """Percent of voiced frames within 50 cents / F1 of "called voiced and within 50 cents"."""
    voiced = close = called = hits = 0
    for clip, (times_s, f0_hz, confidence) in results:
        assert clip.labels is not None
        label_times_s, true_hz = clip.labels[:, :2].T
        octaves = np.interp(label_times_s, times_s, np.log2(np.maximum(f0_hz, 1)))
        right = (true_hz > 0) & (np.abs(octaves - np.log2(np.maximum(true_hz, 1))) < 50 / 1200)
        says_voiced = np.interp(label_times_s, times_s, confidence) >= 0.5
        voiced, close = voiced + np.sum(true_hz > 0), close + right.sum()
        called, hits = called + says_voiced.sum(), hits + np.sum(right & says_voiced)
    return f"{100 * close / voiced:.1f} / {200 * hits / (voiced + called):.1f}"


def sound_cell(results: Results) -> str:
    """Mel distance / detail, in dB."""
    rows = []
    for clip, copy in results:
        count = len(clip.samples)
        pair = clip.samples, np.pad(copy[:count], (0, max(count - len(copy), 0))), clip.rate
        rows.append((mel_distance_db(*pair), detail_db(*pair)))
    return "{:.2f} / {:.1f}".format(*np.mean(rows, axis=0))


def notes_cell(results: Results) -> str:
    """Mean F1 of the onsets / of the whole notes / of the 10 ms frames, in percent."""
    rows = []
    for clip, found in results:
        assert clip.labels is not None
        both = clip.labels, found
        pair = [part for x in both for part in (x[:, :2], semitones_to_hz(x[:, 2]))]
        frames = [
            [np.unique(x[(x[:, 0] <= t) & (t < x[:, 1]), 2]) for t in times_s]
            for times_s in [np.arange(0, len(clip.samples) / clip.rate, 0.01)]
            for x in both
        ]
        hits = mir_eval.multipitch.compute_num_true_positives(*frames).sum()
        count = sum(len(frame) for side in frames for frame in side)
        match = mir_eval.transcription.precision_recall_f1_overlap
        rows.append((match(*pair, offset_ratio=None)[2], match(*pair)[2], 2 * hits / count))
    return "{:.1f} / {:.1f} / {:.1f}".format(*100 * np.mean(rows, axis=0))


def print_table(names: list[str], clips: list[Clip], cell: Callable[[Results], str]) -> None:
    if not names:
        return
    groups = list(dict.fromkeys(clip.group for clip in clips))
    print("\n| tool |", " | ".join(groups), "| speed |\n" + "|---" * (len(groups) + 2) + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for index, clip in enumerate(clips):
            np.savez(Path(scratch, f"{index:05}"), samples=clip.samples, rate=clip.rate)
        for name in names:
            python = Path(sys.executable) if "Resine" in name else PEERS / ".venv/bin/python"
            command = [str(python), str(PEERS / "tools.py"), name, scratch, scratch]
            if not python.exists():
                continue
            run = subprocess.run(command, env=os.environ | ONE_THREAD, stdout=subprocess.PIPE)
            if run.returncode == tools.NOT_INSTALLED:
                continue
            run.check_returncode()
            results = [(c, np.load(Path(scratch, f"{i:05}.npy"))) for i, c in enumerate(clips)]
            cells = [cell([pair for pair in results if pair[0].group == group]) for group in groups]
            speed = sum(len(c.samples) / c.rate for c in clips) / float(run.stdout.split()[-1])
            print(f"| {name} |", " | ".join(cells), f"| {speed:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("recordings", type=Path)
    parser.add_argument("--chords", type=Path, help="recordings for the sinusoidal models")
    parser.add_argument("--notes", type=Path, help="recordings whose notes are labelled")
    parser.add_argument("--every", type=int, default=1, help="take every Nth recording")
    parser.add_argument("--seconds", type=float, default=np.inf, help="of each recording, at most")
    parser.add_argument(
        "--skip",
        default="CREPE full",
        metavar="REGEX",
        help="tools to leave out; by default CREPE full, which takes hours on a whole set",
    )
    args = parser.parse_args()
    trackers, vocoders, chord_vocoders, transcribers = (
        [name for name in table if not (args.skip and re.search(args.skip, name))]
        for table in (tools.TRACKERS, tools.VOCODERS, tools.CHORD_VOCODERS, tools.TRANSCRIBERS)
    )
    clips = read_clips(args.recordings, args.every, args.seconds)
    labelled = [clip for clip in clips if clip.labels is not None]
    if labelled:
        noisy = [in_pink_noise(clip, seed) for seed, clip in enumerate(labelled)]
        print_table(trackers, labelled + noisy, pitch_cell)
    print_table(vocoders, clips, sound_cell)
    if args.chords:
        print_table(chord_vocoders, read_clips(args.chords, 1, args.seconds), sound_cell)
    if args.notes:
        print_table(transcribers, read_clips(args.notes, 1, args.seconds, ".notes.csv"), notes_cell)


if __name__ == "__main__":
    main()
