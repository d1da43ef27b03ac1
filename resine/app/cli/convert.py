"""`resine convert`"""

from typing import Any

import typer

from resine.app.cli import edit_options, options
from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ
from resine.files.atomic import file_id
from resine.files.encoding import Encoding
from resine.pretrained.folder import DEFAULT_MODEL


@edit_options.with_edit_flags
def convert(
    context: typer.Context,
    inputs: options.Inputs,
    *,
    output: options.Output,
    mode: options.Mode = options.ModeName.harmonic,
    fmin: options.Fmin = MIN_F0_HZ,
    fmax: options.Fmax = MAX_F0_HZ,
    model: options.Model = DEFAULT_MODEL,
    preset: edit_options.Preset = None,
    save_preset: edit_options.SavePreset = None,
    stems: options.Stems = False,
    mono: options.Mono = False,
    format_name: options.Format = None,
    bit_depth: options.BitDepth = None,
    sample_rate: options.SampleRate = None,
    overwrite: options.Overwrite = False,
    jobs: options.Jobs = None,
    report: options.Report = None,
    scheduler: options.Scheduler = None,
    **edits: str | bool | None,
) -> None:
    """Rebuild recordings, or saved .resine analyses, from their partials and noise, with edits."""
    from resine.app.batch.planning import output_format
    from resine.app.batch.tasks import ConvertTask
    from resine.app.cli.running import run_task
    from resine.edit.presets import analysis_of, with_analysis
    from resine.inference.pinned import ModelChoice

    recipe = edit_options.read_recipe(preset, **edits)
    chosen: dict[str, Any] = {"mode": mode.value, "fmin": fmin, "fmax": fmax, "mono": mono}
    for name, value in analysis_of(recipe).items():
        if getattr(context.get_parameter_source(name), "name", "") != "COMMANDLINE":
            chosen[name] = value
    encoding = Encoding(
        output_format(inputs, output, format_name and format_name.value), bit_depth, sample_rate
    )
    task = ConvertTask(
        model=ModelChoice.find(model),
        fmin_hz=chosen["fmin"],
        fmax_hz=chosen["fmax"],
        mode=chosen["mode"],
        mono=chosen["mono"],
        encoding=encoding,
        recipe=recipe,
        stems=stems,
    )
    saving = edit_options.saving(
        with_analysis(task.files.located(recipe), task), save_preset, overwrite
    )
    # A preset may be updated in place: the new one is the old with the flags on top.
    is_updated = preset and file_id(preset) in map(file_id, saving)
    run_task(
        task,
        inputs,
        output,
        overwrite=overwrite,
        jobs=jobs,
        report=report,
        scheduler=scheduler,
        also_read=[
            *task.model.paths,
            *task.files.paths,
            *([preset] if preset and not is_updated else []),
        ],
        also_written=saving,
    )
