"""`resine train`"""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from resine import training
from resine.app.batch.processes import collect_garbage_rarely
from resine.app.cli import options, switches
from resine.app.shell import quoted
from resine.pretrained.folder import DEFAULT_MODEL, open_model_folder
from resine.training.run.plan import DEFAULT_MINUTES, Listener, Plan
from resine.training.runtime import check_tensorflow

_INTERRUPTED_EXIT_CODE = 130


def train(
    context: typer.Context,
    inputs: options.Inputs,
    output: Annotated[Path, options.output_folder("The folder to train into.")],
    minutes: Annotated[
        float | None,
        typer.Option(
            metavar="M", help=f"Time for the whole run; {DEFAULT_MINUTES:g} without --steps."
        ),
    ] = None,
    steps: Annotated[int | None, typer.Option(metavar="N", help="Steps for each stage.")] = None,
    only: Annotated[
        str | None, typer.Option(metavar="timbre|encoders", help="Run one stage.")
    ] = None,
    model: Annotated[
        str, typer.Option(metavar="DIR", help="The model that the encoders start from.")
    ] = DEFAULT_MODEL,
    seed: switches.Seed = 0,
    batches: Annotated[
        int | None,
        typer.Option(metavar="N", help="Batches to average in a step; by default one per device."),
    ] = None,
    threads: switches.Threads = None,
    from_scratch: Annotated[
        bool,
        typer.Option(
            "--from-scratch",
            help="Train only the encoders, from random weights and these recordings alone.",
        ),
    ] = False,
    smoothing: Annotated[
        float,
        typer.Option(
            metavar="AMOUNT",
            help="From 0 to 1: even the timbre out over neighbouring notes and levels, for "
            "recordings of several instruments or of few notes.",
        ),
    ] = 0.0,
    stop_gradient: switches.StopGradient = None,
    harmonic_encoder: switches.HarmonicEncoder = None,
    decoding: switches.Decoding = None,
    weights: switches.Weights = None,
) -> None:
    """Learn an instrument or a voice from recordings. Run it again to carry on."""
    started_at = time.monotonic()
    check_tensorflow()
    collect_garbage_rarely()
    plan = switches.from_options(Plan, context, inputs=tuple(inputs), output=output)
    from resine.app.training_display import TrainingDisplay

    display = TrainingDisplay()
    with display.shown, _stopping_gently() as stop:
        _say_what_next(display, output, training.train(plan, display, stop, started_at=started_at))
    if stop.is_set():
        raise typer.Exit(_INTERRUPTED_EXIT_CODE)


def _say_what_next(listener: Listener, output: Path, learned: list[str]) -> None:
    # A folder named like the shipped model would otherwise be mistaken for it.
    folder = quoted(f"./{output}" if str(output) == DEFAULT_MODEL else str(output))
    if "timbre" in learned:
        listener.noted(f"Play it:      resine convert IN -o OUT --timbre {folder}")
        listener.noted(f"From MIDI:    resine play SONG.mid -o OUT --timbre {folder}")
        listener.noted(f"In a sampler: resine sample {folder} -o DIR")
    if "encoders" in learned:
        mode = "" if open_model_folder(output).config.harmonic_encoder else " --mode sinusoidal"
        listener.noted(f"Analyse with: resine convert IN -o OUT --model {folder}{mode}")


@contextmanager
def _stopping_gently() -> Iterator[threading.Event]:
    """The first Ctrl-C or SIGTERM lets the run save what it has; a second one does not wait."""
    stop = threading.Event()
    with ExitStack() as restoring:

        def ask_to_stop(*_: object) -> None:
            stop.set()
            restoring.close()

        for number in (signal.SIGINT, signal.SIGTERM):
            restoring.callback(signal.signal, number, signal.signal(number, ask_to_stop))
        yield stop
