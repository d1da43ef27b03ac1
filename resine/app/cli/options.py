"""Arguments that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class ModeName(StrEnum):
    harmonic = "harmonic"
    sinusoidal = "sinusoidal"


Inputs = Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Audio files or folders.")]
Output = Annotated[
    Path, typer.Option("--output", "-o", help="A folder or, for one input file, a file name.")
]
Mode = Annotated[
    ModeName,
    typer.Option(help="harmonic for one note at a time; sinusoidal for chords and bells."),
]
Fmin = Annotated[float, typer.Option(metavar="HZ", help="The lowest pitch to look for.")]
Fmax = Annotated[float, typer.Option(metavar="HZ", help="The highest pitch to look for.")]
Model = Annotated[str, typer.Option(metavar="DIR", help="A trained model's folder.")]
