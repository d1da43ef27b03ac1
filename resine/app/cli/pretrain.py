"""`resine pretrain`"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from resine.app.batch.processes import collect_garbage_rarely
from resine.app.cli import switches
from resine.app.cli.options import output_path
from resine.app.shell import printable, quoted
from resine.training.pretrain_config import LOSS_FAMILIES, PretrainConfig
from resine.training.runtime import check_tensorflow, start_tensorflow


def pretrain(
    output: Annotated[
        Path, typer.Option("--output", "-o", parser=output_path, help="The new model's folder.")
    ],
    steps: Annotated[int, typer.Option(help="Steps for all the networks.")] = PretrainConfig.steps,
    refiner_steps: Annotated[
        int, typer.Option(help="Further, much cheaper steps for the refiner alone.")
    ] = PretrainConfig.refiner_steps,
    finishing_steps: Annotated[
        int, typer.Option(help="Last steps that leave the pitch alone and fit the sound to it.")
    ] = PretrainConfig.finishing_steps,
    warm_up_steps: Annotated[
        int, typer.Option(help="Steps before the model labels the speech.")
    ] = PretrainConfig.warm_up_steps,
    sound_every: Annotated[
        int, typer.Option(metavar="N", help="Every Nth step synthesizes; the rest train the pitch.")
    ] = PretrainConfig.sound_every,
    start_from: Annotated[
        Path | None, typer.Option(help="A model's folder, to begin with its weights that fit.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Decides the first weights and every batch.")] = 0,
    soundfont: Annotated[
        Path | None, typer.Option(help="A General MIDI soundfont to learn from; needs fluidsynth.")
    ] = None,
    speech: Annotated[
        list[Path] | None, typer.Option(help="A folder of clean speech. May be repeated.")
    ] = None,
    textures: Annotated[
        list[Path] | None, typer.Option(help="A folder of any sounds. May be repeated.")
    ] = None,
    recordings: Annotated[
        list[Path] | None,
        typer.Option(help="A folder of solo playing or singing, without labels. May be repeated."),
    ] = None,
    rooms: Annotated[
        list[Path] | None, typer.Option(help="A folder of impulse responses. May be repeated.")
    ] = None,
    backgrounds: Annotated[
        list[Path] | None, typer.Option(help="A folder of everyday noises. May be repeated.")
    ] = None,
    without: Annotated[
        list[str] | None,
        typer.Option(metavar="FAMILY", help=f"Leave out losses: {', '.join(LOSS_FAMILIES)}."),
    ] = None,
    threads: Annotated[
        int | None, typer.Option(min=1, help="TensorFlow's threads; by default every core.")
    ] = None,
    stop_gradient: switches.StopGradient = None,
    harmonic_encoder: switches.HarmonicEncoder = None,
    decoding: switches.Decoding = None,
    weight: switches.Weights = None,
) -> None:
    """Train a base model, as the shipped one was. Run it again to carry on."""
    config = PretrainConfig(
        steps=steps,
        refiner_steps=refiner_steps,
        finishing_steps=finishing_steps,
        warm_up_steps=warm_up_steps,
        sound_every=sound_every,
        start_from=str(start_from.resolve()) if start_from else None,
        seed=seed,
        soundfont=str(soundfont.resolve()) if soundfont else None,
        speech=resolved(speech or ()),
        textures=resolved(textures or ()),
        recordings=resolved(recordings or ()),
        rooms=resolved(rooms or ()),
        backgrounds=resolved(backgrounds or ()),
        without=tuple(sorted(without or ())),
        switches=switches.from_flags(stop_gradient, harmonic_encoder, decoding, weight),
    )
    check_tensorflow()
    collect_garbage_rarely()
    start_tensorflow(threads)
    from resine.training.pretrain import pretrain as run

    def report(step: int, losses: dict[str, float]) -> None:
        last_step = steps + refiner_steps + finishing_steps
        print(f"step {step} of {last_step}: loss {losses['total']:.3f}", flush=True)

    def say(text: str) -> None:
        print(printable(text), flush=True)

    say(f"Training into {output}; each loss is logged in training/losses.jsonl there.")
    run(output, config, report, say)
    say(f"Done. Use it with: --model {quoted(str(output))}")


def resolved(folders: Sequence[Path]) -> tuple[str, ...]:
    return tuple(str(folder.resolve()) for folder in folders)
