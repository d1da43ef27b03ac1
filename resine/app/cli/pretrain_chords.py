"""`resine pretrain-chords`"""

from pathlib import Path
from typing import Annotated

import typer

from resine.app.batch.processes import collect_garbage_rarely
from resine.app.cli import options
from resine.app.cli.pretrain import resolved
from resine.app.shell import printable, quoted
from resine.core.errors import OptionError
from resine.pretrained.folder import DEFAULT_MODEL
from resine.training.runtime import check_tensorflow, start_tensorflow


def pretrain_chords(
    output: Annotated[
        Path, typer.Option("--output", "-o", parser=options.output_path, help="The new folder.")
    ],
    steps: Annotated[int, typer.Option(min=1, help="Each learns from 8 s of music.")] = 10000,
    soundfont: Annotated[
        list[Path] | None,
        typer.Option(help="A General MIDI soundfont; needs fluidsynth. May be repeated."),
    ] = None,
    instrument: Annotated[
        list[Path] | None,
        typer.Option(help="A folder of one instrument's single notes. May be repeated."),
    ] = None,
    rooms: Annotated[
        list[Path] | None, typer.Option(help="A folder of impulse responses. May be repeated.")
    ] = None,
    model: options.Model = DEFAULT_MODEL,
    seed: Annotated[int, typer.Option(min=0, help="Decides the first weights and the music.")] = 0,
    threads: Annotated[
        int | None, typer.Option(min=1, help="TensorFlow's threads; by default every core.")
    ] = None,
) -> None:
    """Train the network that finds notes in chords. Run it again to carry on."""
    if not soundfont and not instrument:
        raise OptionError("give a --soundfont or an --instrument to learn from")
    check_tensorflow()
    collect_garbage_rarely()
    start_tensorflow(threads)
    from resine.inference.model import load_model
    from resine.training.chords.train import ChordMaterial, train_chords

    def say(text: str) -> None:
        print(printable(text), flush=True)

    fonts, instruments, responses = (resolved(x or ()) for x in (soundfont, instrument, rooms))
    material = ChordMaterial(fonts, instruments, responses, seed)
    train_chords(output, material, load_model(model), steps, say)
    say(f"Done. Use it with: resine notes --chord-model {quoted(str(output))}")
