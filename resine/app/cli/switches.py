"""The flags that the training commands share, most of which are the paper's switches."""

from dataclasses import fields
from typing import Annotated, Any

import typer

from resine.training.switches import FAMILIES, Switches

_PANEL = "The paper's switches"

Seed = Annotated[
    int, typer.Option(min=0, metavar="N", help="Decides the first weights and every batch.")
]
Threads = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="TensorFlow's threads; by default all cores.")
]
StopGradient = Annotated[
    bool | None,
    typer.Option(
        "--stop-gradient/--no-stop-gradient",
        help="Keep the harmonic stage's losses from the sinusoids; on in a new model.",
        show_default=False,
        rich_help_panel=_PANEL,
    ),
]
HarmonicEncoder = Annotated[
    bool | None,
    typer.Option(
        "--harmonic-encoder/--no-harmonic-encoder",
        help="Without it, the model finds no pitch and works in sinusoidal mode only.",
        show_default=False,
        rich_help_panel=_PANEL,
    ),
]
Decoding = Annotated[
    str | None,
    typer.Option(
        metavar="crepe|ddsp",
        help="f0 is the mean of CREPE's nine bins, as in a new model, or of ddsp's ten.",
        rich_help_panel=_PANEL,
    ),
]
Weights = Annotated[
    list[str] | None,
    typer.Option(
        "--weight",
        metavar="NAME=NUMBER",
        help="Set a loss's weight, as in prior/harmonic=0.1, or scale a family's: "
        f"{', '.join(FAMILIES)}. May be repeated.",
        rich_help_panel=_PANEL,
    ),
]


def from_options(settings: Any, context: typer.Context, **others: Any) -> Any:
    """The dataclass `settings`, from `others` and the options that have its fields' names."""

    def given(kind: Any) -> dict[str, Any]:
        names = {field.name for field in fields(kind)}
        return {name: value for name, value in context.params.items() if name in names}

    return settings(**given(settings) | others, switches=Switches(**given(Switches)))
