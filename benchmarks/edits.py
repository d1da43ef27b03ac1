"""Resine's transposition and stretch, with no other option, beside Rubber Band R3's.

    uv run --with pedalboard --with zimtohrli python benchmarks/edits.py \
        --solo FOLDER... --chords FOLDER... [--soundfont FILE]

The recordings in each folder are edited there and back. R3 holds the formants of solos, as Resine
does. An edit can undo its own faults that way, so with a soundfont, `passages.py` is also edited
one way, and compared with the soundfont playing the new pitch or tempo; that needs fluidsynth.
Zimtohrli, a model of hearing, scores both from 1 to 5.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import passages
import pedalboard
import soxr
import zimtohrli

import resine
from resine import Audio
from resine.core.audio import joined
from resine.files.discovery import find_files
from resine.inference.planner import make_plan
from resine.inference.runner import edited_pieces
from resine.inference.source import Source

HEARD_S, HEARD_RATE, HEARD_RMS = 6, 48000, 0.1
THERE_AND_BACK = ((3, 1), (0, 1.25))  # semitones, and a stretch
ONE_WAY = ((4, 1), (-3, 1), (0, 1.6), (0, 0.75))

Tool = Callable[[Audio, float, float], Audio]


def ours(audio: Audio, semitones: float, stretch: float) -> Audio:
    """What `resine convert` does between reading a file and writing one."""
    source = Source(read=lambda progress: [audio], model=resine.load_model())
    plan = make_plan(resine.Recipe(transpose=semitones, stretch=stretch), source)
    return joined(sound for (sound,) in edited_pieces(plan, source))


def rubber_band(is_solo: bool, audio: Audio, semitones: float, stretch: float) -> Audio:
    options = {"high_quality": True, "preserve_formants": is_solo}
    rate = audio.sample_rate
    made = pedalboard.time_stretch(audio.samples, rate, 1 / stretch, semitones, **options)
    return Audio(made, rate)


def heard(truth: Audio, made: Audio) -> float:
    rate, signals = truth.sample_rate, [each.samples.mean(axis=0) for each in (truth, made)]
    length, gain = min(truth.sample_count, HEARD_S * rate), HEARD_RMS / signals[0].std()
    pair = (np.pad(x, (0, length))[:length] * gain for x in signals)
    return float(zimtohrli.mos_from_signals(*(soxr.resample(x, rate, HEARD_RATE) for x in pair)))


def there_and_back(tool: Tool, clip: Audio) -> list[float]:
    """A score for each edit, and the CPU seconds of the first transposition."""
    scores, spent_s = [], []
    for semitones, stretch in THERE_AND_BACK:
        began_s = time.process_time()
        there = tool(clip, semitones, stretch)
        spent_s.append(time.process_time() - began_s)
        scores.append(heard(clip, tool(there, -semitones, 1 / stretch)))
    return [*scores, spent_s[0]]


def print_folder(folder: Path, tools: list[Tool]) -> None:
    """The tools take turns on each clip, so that both meet the same machine."""
    clips = [resine.load_audio(path) for path in find_files(folder)]
    for clip in clips:  # Loading is not timed, and only some clips load the chord model.
        ours(clip, *THERE_AND_BACK[0])
    own, peer = np.swapaxes(
        [[there_and_back(tool, clip) for tool in tools] for clip in clips], 0, 1
    )
    cells = [
        f"{own[:, n].mean():.2f} / {peer[:, n].mean():.2f} | {(own - peer)[:, n].min():+.2f}"
        for n in range(len(THERE_AND_BACK))
    ]
    ratio = peer[:, -1].sum() / own[:, -1].sum()
    print(f"| {folder.name} | {' | '.join(cells)} | {ratio:.1f} |", flush=True)


def print_one_way(kind: str, tools: list[Tool], soundfont: Path) -> None:
    def played(edit: tuple[float, float]) -> list[Audio]:
        pieces = passages.PASSAGES[kind].values()
        return [Audio(passages.play(x, soundfont, *edit), passages.SAMPLE_RATE) for x in pieces]

    plain, cells = played((0, 1)), []
    for edit in ONE_WAY:
        pairs = list(zip(played(edit), plain, strict=True))
        scores = (np.mean([heard(y, tool(x, *edit)) for y, x in pairs]) for tool in tools)
        cells.append(" / ".join(f"{score:.2f}" for score in scores))
    print(f"| {kind} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for kind in passages.PASSAGES:
        parser.add_argument(f"--{kind}", type=Path, nargs="*", default=[])
    parser.add_argument("--soundfont", type=Path)
    args = parser.parse_args()
    tools = {kind: [ours, partial(rubber_band, kind == "solo")] for kind in passages.PASSAGES}

    print("| Resine / R3 | +3 and back | worst lead | x1.25 and back | worst lead | speed |")
    print("|---" * 6 + "|")
    for kind, pair in tools.items():
        for folder in getattr(args, kind):
            print_folder(folder, pair)
    if args.soundfont:
        columns = [f"{up:+}" if up else f"x{by}" for up, by in ONE_WAY]
        print(f"\n| Resine / R3 | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
        for kind, pair in tools.items():
            print_one_way(kind, pair, args.soundfont)


if __name__ == "__main__":
    main()
