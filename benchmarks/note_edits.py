"""How well one part comes out of a mix, and how the time of note edits grows.

    uv run python benchmarks/note_edits.py MIXES PARTS

MIXES/NAME.flac is a sum of PARTS/NAME-*.flac, each of which has its NAME-*.notes.csv.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import resine
from resine.core.notes import MUTED_DB


def removed_db(mix: resine.Audio, part: np.ndarray, notes: list[resine.Note]) -> float:
    """The part over the error of what the muting takes away."""
    removed = mix.samples[0] - resine.edit_notes(mix, notes).samples[0]
    return float(10 * np.log10(np.sum(part**2) / np.sum((part - removed) ** 2)))


def owner(note: resine.Note, scores: list[list[resine.Note]]) -> int | None:
    """The part that plays a found note for longest, as a user would pick it."""
    shared_s = [
        sum(
            max(min(note.end_s, each.end_s) - max(note.start_s, each.start_s), 0)
            for each in score
            if abs(each.pitch - note.pitch) < 0.5
        )
        for score in scores
    ]
    return int(np.argmax(shared_s)) if max(shared_s) else None


def muting(mix_path: Path, parts_folder: Path) -> list[tuple[float, float]]:
    mix, paths = resine.load_audio(mix_path), sorted(parts_folder.glob(f"{mix_path.stem}-*.flac"))
    parts = np.vstack([resine.load_audio(path).samples for path in paths])
    parts *= np.linalg.lstsq(parts.T, mix.samples[0])[0][:, None]
    scores = [resine.load_notes(path.with_suffix(".notes.csv")) for path in paths]
    labelled = [(index, note) for index, score in enumerate(scores) for note in score]
    found = [(owner(note, scores), note) for note in resine.find_notes(mix)]

    def muted(notes: list[tuple[int | None, resine.Note]], index: int) -> list[resine.Note]:
        return [replace(note, gain=MUTED_DB * (whose == index)) for whose, note in notes]

    return [
        (removed_db(mix, part, muted(labelled, i)), removed_db(mix, part, muted(found, i)))
        for i, part in enumerate(parts)
    ]


def cpu_s(mix: resine.Audio, copies: int, every: int) -> tuple[int, float, float]:
    """How many notes are transposed, and the time of finding and of changing them."""
    longer, began_s = (
        resine.Audio(np.tile(mix.samples, copies), mix.sample_rate),
        time.process_time(),
    )
    notes = resine.find_notes(longer)
    found_s = time.process_time()
    notes[::every] = [replace(note, transpose=1) for note in notes[::every]]
    resine.edit_notes(longer, notes)
    return len(notes[::every]), found_s - began_s, time.process_time() - found_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("mixes", "parts"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    paths = sorted(args.mixes.glob("*.flac"))
    ratios_db = np.vstack([muting(path, args.parts) for path in paths])
    for name, column in zip(("labelled", "found"), ratios_db.T, strict=True):
        print(
            f"{name} notes: {column.mean():.1f} dB, from {column.min():.1f} to {column.max():.1f}"
        )
    mix = resine.load_audio(paths[0])
    cpu_s(mix, 1, 20)
    print("\n| seconds | notes transposed | finding, CPU s | changing, CPU s |\n|---|---|---|---|")
    for copies, every in ((2, 8), (8, 32), (8, 8), (8, 2)):
        count, finding_s, changing_s = cpu_s(mix, copies, every)
        print(f"| {copies * mix.duration_s:.0f} | {count} | {finding_s:.1f} | {changing_s:.1f} |")


if __name__ == "__main__":
    main()
