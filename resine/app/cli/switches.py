"""The paper's switches, as flags of `resine train` and `resine pretrain`."""

from enum import StrEnum
from typing import Annotated, cast

import typer

from resine.core.decoding import Neighbourhood
from resine.training.switches import FAMILIES, Switches

_PANEL = "The paper's switches"


class DecodingName(StrEnum):
    crepe = "crepe"
    ddsp = "ddsp"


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
    DecodingName | None,
    typer.Option(
        help="f0 is the mean of CREPE's nine bins, as in a new model, or of ddsp's ten.",
        rich_help_panel=_PANEL,
    ),
]
Weights = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=NUMBER",
        help="Set a loss's weight, as in prior/harmonic=0.1, or scale a family's: "
        f"{', '.join(FAMILIES)}. May be repeated.",
        rich_help_panel=_PANEL,
    ),
]


def from_flags(
    stop_gradient: StopGradient,
    harmonic_encoder: HarmonicEncoder,
    decoding: Decoding,
    weights: Weights,
) -> Switches:
    bins = cast(Neighbourhood, decoding.value) if decoding else None
    return Switches(stop_gradient, harmonic_encoder, bins, tuple(weights or ()))
