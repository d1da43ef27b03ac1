"""`resine evaluate`"""

import json
import os
import sys
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from resine.app.cli import options
from resine.app.shell import printable
from resine.core.errors import AudioError, OptionError, ResineError
from resine.pretrained.folder import DEFAULT_MODEL

Labels = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="A folder of NAME.f0.csv files that mirrors the input."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]

_HEADINGS = {
    "mel_db": "mel dB",
    "detail_db": "detail dB",
    "raw_pitch_accuracy": "pitch %",
    "raw_chroma_accuracy": "chroma %",
    "voicing_recall": "recall %",
    "voicing_false_alarm": "false alarm %",
    "overall_accuracy": "overall %",
}


class _Recording(NamedTuple):
    path: Path
    name: Path  # within its input folder
    labels: Path | None


def evaluate(
    inputs: options.Inputs,
    labels: Labels = None,
    mode: options.Mode = options.ModeName.harmonic,
    model: options.Model = DEFAULT_MODEL,
    as_json: AsJson = False,
) -> None:
    """Score a model on recordings: the spectral distance, and with labels the pitch."""
    from resine.files.pitch_import import load_pitch
    from resine.files.reading import open_audio
    from resine.inference.model import load_model
    from resine.training.evaluation import mean_scores, score_recording

    if mode == options.ModeName.auto:
        raise OptionError("scores are of one mode; choose harmonic or sinusoidal")
    recordings, loaded = _find_recordings(inputs, labels), load_model(model)
    width = max(len(f"mean of {recording.name}") for recording in recordings)
    columns = list(_HEADINGS)[: None if labels else 2]
    scored, failed = {}, {}
    if not as_json:
        print(" " * width, *(f"{_HEADINGS[key]:>9}" for key in columns))
    for recording in recordings:
        try:
            file = open_audio(recording.path)
            scores = score_recording(
                file.blocks(),
                loaded,
                mode="harmonic" if mode == options.ModeName.harmonic else "sinusoidal",
                labels=load_pitch(recording.labels) if recording.labels else None,
            )
        except ResineError as error:
            named = str(error).startswith((f"{recording.path}: ", f"{recording.labels}: "))
            failed[str(recording.path)] = str(error) if named else f"{recording.path}: {error}"
            _note(failed[str(recording.path)])
            continue
        if labels and not recording.labels:
            _note(f"warning: {recording.path}: {labels} has no labels for it")
        scored[recording] = scores
        if not as_json:
            _print_row(str(recording.name), scores, width, columns)

    folders = defaultdict(list)
    for recording, scores in scored.items():
        folders[str(recording.name.parent)].append(scores)
    means = {folder: mean_scores(rows) for folder, rows in folders.items()}
    mean = mean_scores(list(scored.values()))
    if as_json:
        files = {str(recording.path): scores for recording, scores in scored.items()}
        document = {"files": files, "folders": means, "mean": mean, "failed": failed}
        print(json.dumps({"format_version": 1, **document}, indent=2))
    elif scored:
        for folder, scores in means.items() if len(means) > 1 else ():
            _print_row(f"mean of {folder}", scores, width, columns)
        _print_row("mean", mean, width, columns)
    if failed:
        raise typer.Exit(1)


def _find_recordings(inputs: list[Path], labels: Path | None) -> list[_Recording]:
    from resine.files.discovery import find_files

    is_folder, is_file = os.path.isdir, os.path.isfile  # Path's own raise where access is denied.
    if labels and not is_folder(labels):
        raise OptionError(f"{labels}: --labels must be a folder of NAME.f0.csv files")
    found = {}
    for given in inputs:
        for path in find_files(given) if is_folder(given) else [given]:
            name = path.relative_to(given if path != given else given.parent)
            # Labels may also lie all in one folder, or in sub-folders named as the inputs are.
            places = (name.parent, Path(path.parent.name), Path()) if labels else ()
            wanted = (Path(labels or "", place, f"{path.stem}.f0.csv") for place in places)
            shown = name if len(inputs) == 1 else path
            found[path] = _Recording(path, shown, next(filter(is_file, wanted), None))
    if not found:
        raise AudioError(f"{', '.join(map(str, inputs))}: no audio files found")
    if labels and not any(recording.labels for recording in found.values()):
        example = f"{next(iter(found)).stem}.f0.csv"
        raise OptionError(f"{labels}: found no labels for these recordings, such as {example}")
    return list(found.values())


def _print_row(name: str, scores: Mapping[str, float], width: int, columns: list[str]) -> None:
    def cell(key: str) -> str:
        if key not in scores:
            return "-"
        return f"{scores[key]:.2f}" if key.endswith("_db") else f"{100 * scores[key]:.1f}"

    cells = (cell(key).rjust(max(len(_HEADINGS[key]), 9)) for key in columns)
    print(printable(name).ljust(width), *cells, flush=True)


def _note(message: str) -> None:
    print(printable(f"resine: {message}"), file=sys.stderr, flush=True)
