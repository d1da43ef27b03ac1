"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from resine.core import analysis, parts
from resine.files.atomic import NO_STANDARD_OUTPUT


def output_name(typed: str) -> str:
    if typed == "-":
        raise typer.BadParameter(NO_STANDARD_OUTPUT)
    return typed


def output_path(typed: str) -> Path:
    return Path(output_name(str(typed)))


def output_folder(help_text: str) -> Any:
    return typer.Option("--output", "-o", metavar="DIR", parser=output_path, help=help_text)


_WRITING, _BATCHES = "Writing", "Batches"

Inputs = Annotated[
    list[Path],
    # An unreadable input is one failed file, not a reason to refuse the whole command.
    typer.Argument(metavar="INPUT...", readable=False, help="Audio files or folders."),
]
Output = Annotated[
    str,  # A Path would drop the closing slash that marks a folder.
    typer.Option(
        "--output",
        "-o",
        metavar="OUT",
        parser=output_name,
        help="A folder or, for one input file, a file name.",
    ),
]
OutputOrBeside = Annotated[
    str | None,
    typer.Option(
        "--output",
        "-o",
        metavar="OUT",
        parser=output_name,
        help="A folder or, for one input file, a file name. By default, beside each input.",
    ),
]
Mode = Annotated[
    analysis.ModeChoice,
    typer.Option(
        help="harmonic for one note at a time; sinusoidal for chords and bells; "
        "auto chooses for each file."
    ),
]
Part = Annotated[
    parts.Part | None,
    typer.Option(help="Of a song: the singer or soloist, everything else, or the whole mix."),
]
Residual = Annotated[
    analysis.Residual,
    typer.Option(
        help="keep also stores what the partials leave, so that edits of the saved file sound best."
    ),
]
Fmin = Annotated[float, typer.Option(metavar="HZ", help="The lowest pitch to look for.")]
Fmax = Annotated[float, typer.Option(metavar="HZ", help="The highest pitch to look for.")]
Model = Annotated[str, typer.Option(metavar="DIR", help="A trained model's folder.")]
LeadModel = Annotated[
    str | None, typer.Option(metavar="DIR", help="A trained lead model's folder, for songs.")
]

Mono = Annotated[
    bool, typer.Option("--mono", help="Mix down to one channel.", rich_help_panel=_WRITING)
]
Format = Annotated[
    Literal["wav", "flac", "mp3", "ogg"] | None,
    typer.Option(
        "--format",
        case_sensitive=False,
        help="By default the output's extension decides, or else wav.",
        rich_help_panel=_WRITING,
    ),
]
BitDepth = Annotated[
    int | None,
    typer.Option(
        metavar="BITS",
        help="16, 24 or 32 (float). Naming 32 also keeps peaks over full scale.",
        rich_help_panel=_WRITING,
    ),
]
SampleRate = Annotated[
    int | None,
    typer.Option(metavar="HZ", help="By default the input's rate.", rich_help_panel=_WRITING),
]
Stems = Annotated[
    bool,
    typer.Option(
        "--stems",
        help="Also write NAME.tonal and NAME.noise, which sum to the output. With --part lead or "
        "backing, they are NAME.lead and NAME.backing.",
        rich_help_panel=_WRITING,
    ),
]
HarmonyStems = Annotated[
    bool,
    typer.Option(
        "--harmony-stems",
        help="Also write each added voice, as NAME.harmony1 and so on.",
        rich_help_panel=_WRITING,
    ),
]
Overwrite = Annotated[
    bool,
    typer.Option(
        "--overwrite",
        help="Replace existing outputs that are not up to date, or that an earlier version made.",
        rich_help_panel=_WRITING,
    ),
]

Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs",
        "-j",
        min=1,
        metavar="N",
        help="Files to work on at once; by default up to one per core, as the work needs.",
        rich_help_panel=_BATCHES,
    ),
]
Report = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE.json",
        parser=output_path,
        help="Write what happened to each file.",
        rich_help_panel=_BATCHES,
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS",
        help="Send the work to a Dask cluster that shares this file system.",
        rich_help_panel=_BATCHES,
    ),
]
