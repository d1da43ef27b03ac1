"""`resine convert`"""

from pathlib import Path

from resine.app.cli import options
from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ
from resine.core.errors import OptionError
from resine.files.encoding import Encoding, format_of
from resine.pretrained.folder import DEFAULT_MODEL


def convert(
    inputs: options.Inputs,
    output: options.Output,
    mode: options.Mode = options.ModeName.harmonic,
    fmin: options.Fmin = MIN_F0_HZ,
    fmax: options.Fmax = MAX_F0_HZ,
    model: options.Model = DEFAULT_MODEL,
    mono: options.Mono = False,
    format_name: options.Format = None,
    bit_depth: options.BitDepth = None,
    sample_rate: options.SampleRate = None,
    overwrite: options.Overwrite = False,
    jobs: options.Jobs = None,
    report: options.Report = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Rebuild recordings from their partials and noise."""
    from resine.app.batch.planning import output_file
    from resine.app.batch.sources import ModelChoice
    from resine.app.batch.tasks import ConvertTask
    from resine.app.cli.running import run_task

    encoding = Encoding(_format(output_file(inputs, output), format_name), bit_depth, sample_rate)
    task = ConvertTask(
        model=ModelChoice.find(model),
        fmin_hz=fmin,
        fmax_hz=fmax,
        mode=mode.value,
        mono=mono,
        encoding=encoding,
    )
    run_task(
        task, inputs, output, overwrite=overwrite, jobs=jobs, report=report, scheduler=scheduler
    )


def _format(file: Path | None, asked: options.FormatName | None) -> str:
    if file is None:
        return (asked or options.FormatName.wav).value
    if asked and asked.value != format_of(file):
        raise OptionError(f"{file}: the extension contradicts --format {asked.value}")
    return format_of(file)
