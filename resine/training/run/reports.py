"""What a run leaves for people to look at: previews, TensorBoard logs and a loss plot."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from resine.core.audio import Audio
from resine.files.atomic import replacing
from resine.files.writing import save_audio

PREVIEW_FOLDER, LOG_FOLDER, PLOT_FILE = "previews", "logs", "loss.png"
_STEPS_PER_POINT = 10


def write_preview(audio: Audio, folder: Path, stage: str, name: str) -> None:
    save_audio(audio, folder / PREVIEW_FOLDER / f"{stage}-{name}.wav")


class StageLog:
    """One stage's curves for TensorBoard: each loss by name, and the held-out score."""

    def __init__(self, folder: Path, stage: str) -> None:
        from tensorboard.summary import Writer

        self._writer = Writer(str((folder / LOG_FOLDER / stage).resolve()))
        self._pending: dict[str, list[float]] = defaultdict(list)

    def add_losses(self, step: int, phase: str, losses: Mapping[str, float]) -> None:
        for name, loss in losses.items():
            self._pending[f"{phase}/{name}"].append(loss)
        if step % _STEPS_PER_POINT == 0:
            self._write_losses(step)

    def add_score(self, step: int, distance_db: float, skipped_steps: int) -> None:
        self._write_losses(step)
        self._writer.add_scalar("held_out/mel_db", distance_db, step)
        self._writer.add_scalar("skipped_steps", skipped_steps, step)
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()

    def _write_losses(self, step: int) -> None:
        for name, values in self._pending.items():
            self._writer.add_scalar(name, np.mean(values), step)
        self._pending.clear()


def write_plot(results: Mapping[str, Mapping[str, Any]], folder: Path) -> None:
    """Training loss above held-out distance, with a column for each stage's `Progress`."""
    from matplotlib.figure import Figure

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
