"""A run in words: the recordings, each stage's outcome, and the card left in the folder."""

from collections.abc import Mapping
from typing import Any

from resine import __version__
from resine.core.expression import Expression
from resine.training.recordings.collection import Collection
from resine.training.run.folder import Ledger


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
