"""What a run leaves for people to look at: previews and a loss plot."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from resine.core.audio import Audio
from resine.files.atomic import replacing
from resine.files.writing import save_audio

PREVIEW_FOLDER, PLOT_FILE = "previews", "loss.png"


def write_preview(audio: Audio, folder: Path, stage: str, name: str) -> None:
    save_audio(audio, folder / PREVIEW_FOLDER / f"{stage}-{name}.wav")


def write_plot(results: Mapping[str, Mapping[str, Any]], folder: Path) -> None:
    """Training loss above held-out distance, with a column for each stage's `Progress`."""
    figure = Figure(figsize=(5.5 * len(results), 6), layout="constrained")
    columns = figure.subplots(2, len(results), sharex="col", squeeze=False).T
    for (stage, result), (losses, scores) in zip(results.items(), columns, strict=True):
        history = result["history"]
        trained = [row for row in history if row[2] is not None]
        for phase in dict.fromkeys(row[1] for row in trained):
            points = [(step, loss) for step, name, loss, _ in trained if name == phase]
            losses.plot(*zip(*points, strict=True), ".-", label=phase)
        if trained:
            losses.legend()
        losses.set(title=stage, ylabel="training loss")
        scores.plot([row[0] for row in history], [row[3] for row in history], ".-", color="0.3")
        kept = f"kept: {result['best_db']:.3f} dB"
        scores.plot(result["best_step"], result["best_db"], "*", color="C3", ms=12, label=kept)
        scores.set(xlabel="step", ylabel="held-out mel distance (dB)")
        scores.legend()
    with replacing(folder / PLOT_FILE) as partial:
        figure.savefig(partial, format="png", dpi=100)
