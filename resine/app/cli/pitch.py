"""`resine pitch`"""

from resine.app.cli import options
from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ
from resine.pretrained.folder import DEFAULT_MODEL


def pitch(
    inputs: options.Inputs,
    output: options.Output,
    fmin: options.Fmin = MIN_F0_HZ,
    fmax: options.Fmax = MAX_F0_HZ,
    model: options.Model = DEFAULT_MODEL,
    overwrite: options.Overwrite = False,
    jobs: options.Jobs = None,
    report: options.Report = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Write each recording's pitch to NAME.f0.csv."""
    from resine.app.batch.sources import ModelChoice
    from resine.app.batch.tasks import PitchTask
    from resine.app.cli.running import run_task

    task = PitchTask(model=ModelChoice.find(model), fmin_hz=fmin, fmax_hz=fmax)
    run_task(
        task, inputs, output, overwrite=overwrite, jobs=jobs, report=report, scheduler=scheduler
    )
