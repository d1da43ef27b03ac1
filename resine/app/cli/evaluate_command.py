"""`resine evaluate`"""

import json
import sys
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

import resine
from resine import training
from resine.app.cli import options
from resine.app.shell import printable
from resine.core.errors import OptionError, ResineError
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


def evaluate(
    inputs: options.Inputs,
    labels: Labels = None,
    mode: options.Mode = "harmonic",
    model: options.Model = DEFAULT_MODEL,
    as_json: AsJson = False,
) -> None:
    """Score a model on recordings: the spectral distance, and with labels the pitch."""
    if mode == "auto":
        raise OptionError("scores are of one mode; choose harmonic or sinusoidal")
    recordings, loaded = training.evaluation.find_labelled(inputs, labels), resine.load_model(model)
    width = max(len(f"mean of {recording.name}") for recording in recordings)
    columns = list(_HEADINGS)[: None if labels else 2]
    scored, failed = {}, {}
    if not as_json:
        print(" " * width, *(f"{_HEADINGS[key]:>9}" for key in columns))
    for recording in recordings:
        try:
            scores = recording.score(loaded, "harmonic" if mode == "harmonic" else "sinusoidal")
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
    means = {folder: training.evaluation.mean_scores(rows) for folder, rows in folders.items()}
    mean = training.evaluation.mean_scores(list(scored.values()))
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


def _print_row(name: str, scores: Mapping[str, float], width: int, columns: list[str]) -> None:
    def cell(key: str) -> str:
        if key not in scores:
            return "-"
        return f"{scores[key]:.2f}" if key.endswith("_db") else f"{100 * scores[key]:.1f}"

    cells = (cell(key).rjust(max(len(_HEADINGS[key]), 9)) for key in columns)
    print(printable(name).ljust(width), *cells, flush=True)


def _note(message: str) -> None:
    print(printable(f"resine: {message}"), file=sys.stderr, flush=True)
