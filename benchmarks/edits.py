"""Resine's transposition and stretch beside Rubber Band R3's and Signalsmith Stretch's.

    uv run --with pedalboard --with python-stretch --with zimtohrli --with mido \
        python benchmarks/edits.py SOLO CHORDS SOUNDFONT

SOLO and CHORDS are folders of recordings, which are edited there and back. An edit can undo its own
faults that way, so `passages.py` is also edited one way, and compared with the soundfont playing
the new pitch or tempo. Zimtohrli, a model of hearing, scores both from 1 to 5. It needs fluidsynth.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import passages
import pedalboard
import python_stretch
import soxr
import zimtohrli

import resine
from resine.files.discovery import find_files

HEARD_S, HEARD_RATE, HEARD_RMS = 6, 48000, 0.1
ONE_WAY = ((4, 1), (-3, 1), (0, 1.6), (0, 0.75))
MODES = {"solo": "harmonic", "chords": "sinusoidal"}

Tool = Callable[[np.ndarray, int, float, float], np.ndarray]  # samples, rate, semitones, stretch


def ours(kind: str, residual: str, x: np.ndarray, rate: int, up: float, by: float) -> np.ndarray:
    analysis = resine.analyze(resine.Audio(x, rate), mode=MODES[kind], residual=residual)
    edited = resine.apply_recipe(analysis, resine.Recipe(transpose=up, stretch=by))
    return resine.render(edited).samples[0]


def rubber_band(held: bool, x: np.ndarray, rate: int, up: float, by: float) -> np.ndarray:
    options = {"high_quality": True, "preserve_formants": held}
    return pedalboard.time_stretch(x[None], rate, 1 / by, up, **options)[0]


def signalsmith(x: np.ndarray, rate: int, up: float, by: float) -> np.ndarray:
    stretcher = python_stretch.Signalsmith.Stretch()
    stretcher.preset(1, rate)
    stretcher.setTransposeSemitones(up)
    stretcher.timeFactor = 1 / by
    return stretcher.process(x[None])[0]


def tools(kind: str) -> dict[str, Tool]:
    held = {"Rubber Band R3, formants held": partial(rubber_band, True)} if kind == "solo" else {}
    return {
        "Resine, residual kept": partial(ours, kind, "keep"),
        "Resine": partial(ours, kind, "synth"),
        **held,
        "Rubber Band R3": partial(rubber_band, False),
        "Signalsmith Stretch": signalsmith,
    }


def heard(truth: np.ndarray, made: np.ndarray, rate: int) -> float:
    length, gain = min(len(truth), HEARD_S * rate), HEARD_RMS / truth.std()
    pair = (np.pad(x, (0, length))[:length] * gain for x in (truth, made))
    return float(zimtohrli.mos_from_signals(*(soxr.resample(x, rate, HEARD_RATE) for x in pair)))


def there_and_back(tool: Tool, clips: list[tuple[np.ndarray, int]], up: float, by: float) -> float:
    copies = [tool(tool(x, rate, up, by), rate, -up, 1 / by) for x, rate in clips]
    return np.mean([heard(x, copy, rate) for (x, rate), copy in zip(clips, copies, strict=True)])


def speed(tool: Tool, clips: list[tuple[np.ndarray, int]], up: float) -> float:
    """Seconds of audio transposed per CPU second."""
    began_s = time.process_time()
    for x, rate in clips:
        tool(x, rate, up, 1)
    return sum(len(x) / rate for x, rate in clips) / (time.process_time() - began_s)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in (*MODES, "soundfont"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--semitones", type=float, default=4, help="there and back")
    parser.add_argument("--stretch", type=float, default=1.6, help="there and back")
    args = parser.parse_args()

    rate = passages.SAMPLE_RATE
    for kind in MODES:
        sounds = map(resine.load_audio, find_files(getattr(args, kind)))
        clips = [(audio.samples.mean(axis=0), audio.sample_rate) for audio in sounds]
        truths = {
            edit: [
                passages.play(x, args.soundfont, *edit) for x in passages.PASSAGES[kind].values()
            ]
            for edit in ((0, 1), *ONE_WAY)
        }
        columns = [f"{args.semitones:+g} and back", f"x{args.stretch:g} and back"]
        columns += [f"{up:+}" if up else f"x{by}" for up, by in ONE_WAY]
        print(f"\n| {kind} | {' | '.join(columns)} | speed |\n{'|---' * (len(columns) + 2)}|")
        for name, tool in tools(kind).items():
            trips = ((args.semitones, 1), (0, args.stretch))
            scores = [there_and_back(tool, clips, *edit) for edit in trips]
            for edit in ONE_WAY:
                pairs = zip(truths[edit], truths[0, 1], strict=True)
                scores.append(np.mean([heard(y, tool(x, rate, *edit), rate) for y, x in pairs]))
            cells = " | ".join(f"{score:.2f}" for score in scores)
            print(f"| {name} | {cells} | {speed(tool, clips, args.semitones):.1f} |", flush=True)


if __name__ == "__main__":
    main()
