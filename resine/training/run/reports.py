"""What a run leaves for people to look at: previews, a loss plot, its outcome and a card."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from resine import __version__
from resine.core.audio import Audio
from resine.core.expression import Expression
from resine.files.atomic import replacing
from resine.files.writing import save_audio
from resine.training.recordings.collection import Collection
from resine.training.run.folder import Ledger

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


def describe_outcome(stage: str, result: Mapping[str, Any]) -> str:
    """`result` is the stage's `Progress`."""
    steps = f"{result['step']} step{'s' * (result['step'] != 1)}"
    if result["best_step"]:
        outcome = (
            f"the held-out distance fell from {result['first_db']:.3f} to "
            f"{result['best_db']:.3f} dB; kept step {result['best_step']} of {result['step']}"
        )
    else:
        cause = (
            result["fault"] or f"it is no better on held-out audio ({result['first_db']:.3f} dB)"
        )
        cause = f"after {steps} {cause}" if result["step"] else "no step was taken"
        kept = "the starting weights are kept" if stage == "encoders" else "no timbre is saved"
        outcome = f"{cause}, so {kept}"
    if result["skipped_steps"]:
        outcome += f". Skipped {result['skipped_steps']} of {steps} for NaN or infinite values"
    return f"{stage}: {outcome}."


def describe_expression(expression: Expression) -> str:
    shown = {
        "attack_s": "attacks",
        "vibrato_cents": "held notes",
        "release_s": "releases",
        "glide_s": "legato",
    }
    learned = ", ".join(words for trait, words in shown.items() if trait in expression)
    lacking = ", ".join(words for trait, words in shown.items() if trait not in expression)
    return (
        f"expression: learned {learned or 'nothing'}{f'; defaults for {lacking}' * bool(lacking)}."
    )


def card(recordings: Collection, ledger: Ledger) -> str:
    minutes = sum(ledger.elapsed_s.values()) / 60
    uses = {"timbre": "--timbre", "encoders": "--model"}
    outcomes = [
        f"- {describe_outcome(stage, result)}"
        + f" Use it with `{uses[stage]}` and this folder's path." * (stage in ledger.learned)
        for stage, result in ledger.results.items()
    ]
    return "\n".join(
        [
            "# Trained with `resine train`",
            "",
            f"- Recordings: {recordings.description}, at {recordings.sample_rate} Hz.",
            f"- Training: {minutes:.1f} minutes with Resine {__version__}.",
            *outcomes,
            "",
            "`previews/` holds excerpts of the recordings. Neither it, `logs/` nor `checkpoints/`",
            "is needed to use the result. This file is rewritten whenever the run is carried on.",
            "",
        ]
    )
