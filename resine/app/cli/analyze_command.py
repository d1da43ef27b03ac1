"""`resine analyze`"""

from typing import Annotated

import typer

from resine.app.batch.planning import output_file
from resine.app.batch.tasks import AnalyzeTask
from resine.app.cli import options
from resine.app.cli.running import Work, batch_command
from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ
from resine.core.errors import OptionError
from resine.edit.recipe import Recipe
from resine.files.analysis_file import SUFFIX, is_analysis
from resine.files.exports.formats import EXPORT_SUFFIXES, export_names
from resine.inference.fingerprints import LeadModelChoice, ModelChoice
from resine.pretrained.folder import DEFAULT_MODEL

Exports = Annotated[
    list[str] | None,
    typer.Option(
        "--export",
        metavar="LIST",
        help=f"Also write any of {', '.join(EXPORT_SUFFIXES)} or all, such as midi,png.",
    ),
]


@batch_command
def analyze(
    inputs: options.Inputs,
    output: options.OutputOrBeside = None,
    export: Exports = None,
    part: options.Part = None,
    mode: options.Mode = "auto",
    fmin: options.Fmin = MIN_F0_HZ,
    fmax: options.Fmax = MAX_F0_HZ,
    model: options.Model = DEFAULT_MODEL,
    lead_model: options.LeadModel = None,
    residual: options.Residual = "synth",
    mono: options.Mono = False,
) -> Work:
    """Save each recording's analysis as NAME.resine, and export it for other programs."""
    if (file := output_file(inputs, output)) and not is_analysis(file):
        raise OptionError(
            f"{file}: the output must be a folder or end in {SUFFIX}; --export adds other formats"
        )
    task = AnalyzeTask(
        model=ModelChoice.find(model),
        lead_model=LeadModelChoice.find(lead_model),
        recipe=Recipe(part=part, mode=mode, fmin=fmin, fmax=fmax, mono=mono, residual=residual),
        exports=export_names(export or []),
    )
    return Work(task, inputs, output)
