"""`resine convert`"""

from functools import partial
from typing import Annotated

import typer

from resine.app.batch.planning import output_format
from resine.app.batch.tasks import ConvertTask
from resine.app.cli import edit_options, options
from resine.app.cli.running import Work, batch_command
from resine.core.errors import OptionError
from resine.files.atomic import file_id
from resine.files.encoding import Encoding
from resine.inference.fingerprints import LeadModelChoice, ModelChoice
from resine.pretrained.folder import DEFAULT_MODEL


@batch_command
@edit_options.with_edit_flags
def convert(
    inputs: options.Inputs,
    *,
    output: options.Output,
    model: options.Model = DEFAULT_MODEL,
    lead_model: options.LeadModel = None,
    preset: edit_options.Preset = None,
    save_preset: edit_options.SavePreset = None,
    stems: options.Stems = False,
    harmony_stems: options.HarmonyStems = False,
    format_name: options.Format = None,
    bit_depth: options.BitDepth = None,
    sample_rate: options.SampleRate = None,
    pitch: Annotated[str | None, typer.Option(hidden=True)] = None,
    **edits: str | bool | None,
) -> Work:
    """Edit recordings or saved .resine analyses. With no edit, rebuild them from their parts."""
    if pitch is not None:
        raise OptionError(f"there is no --pitch; to move the pitch, use --transpose {pitch}")
    recipe = edit_options.read_recipe(preset, **edits)
    encoding = Encoding(output_format(inputs, output, format_name), bit_depth, sample_rate)
    task = ConvertTask(
        model=ModelChoice.find(model),
        lead_model=LeadModelChoice.find(lead_model),
        recipe=recipe,
        encoding=encoding,
        stems=stems,
        harmony_stems=harmony_stems,
    )
    if save_preset is None:
        return Work(task, inputs, output, [preset] if preset else [])
    save = partial(edit_options.save_new_preset, task.files.located(recipe), save_preset)
    # A preset may be updated in place: the new one is the old with the flags on top.
    also_read = [preset] if preset and file_id(preset) != file_id(save_preset) else []
    return Work(task, inputs, output, also_read, {save_preset: save})
