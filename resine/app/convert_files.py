"""`resine.convert`: the command's job as one call."""

import logging
import os
import warnings
from pathlib import Path
from typing import Any

from resine.app.batch.planning import output_format, plan_jobs
from resine.app.batch.runner import run_batch
from resine.app.batch.tasks import ConvertTask
from resine.core.analysis import ModeChoice
from resine.core.errors import OptionError
from resine.edit.recipe import SETTINGS, Recipe
from resine.files.atomic import NO_STANDARD_OUTPUT
from resine.files.encoding import Encoding
from resine.inference.fingerprints import LeadModelChoice, ModelChoice
from resine.inference.model import Model, ModelSource
from resine.pretrained.folder import DEFAULT_MODEL


def convert(
    source: str | os.PathLike[str],
    destination: str | os.PathLike[str],
    *,
    recipe: Recipe | None = None,
    mode: ModeChoice | None = None,
    fmin_hz: float | None = None,
    fmax_hz: float | None = None,
    model: ModelSource = DEFAULT_MODEL,
    lead_model: str | os.PathLike[str] | None = None,
    mono: bool | None = None,
    stems: bool = False,
    harmony_stems: bool = False,
    format: str | None = None,
    bit_depth: int | None = None,
    sample_rate: int | None = None,
    overwrite: bool = False,
    **edits: Any,
) -> list[Path]:
    """Rebuild a file or a folder as `resine convert` does, and return the outputs' paths.

    Any length fits in memory, an output appears whole or not at all, tags and sampler data come
    through, and outputs that are up to date are left alone. In a folder, the first bad file
    raises its error once the others are done. What it chose goes to the "resine" logger.

    Args:
        source: A recording, a `.resine` file, or a folder of them.
        destination: A folder or, for one file, a name that ends in .wav, .flac, .mp3 or .ogg.
        recipe: The edits to make. The arguments that you give here override its settings.
        mode: "harmonic" for one note at a time, or "sinusoidal" for chords. By default, "auto"
            chooses for each file.
        fmin_hz: The lowest pitch to look for, in hertz.
        fmax_hz: The highest pitch to look for, in hertz.
        model: A model, or its folder.
        lead_model: The folder of a trained lead model, in place of the shipped one.
        mono: Mix down to one channel.
        stems: Also write NAME.tonal and NAME.noise, which sum to the output. With `part="lead"`
            or `"backing"`, they are NAME.lead and NAME.backing.
        harmony_stems: Also write each added voice, as NAME.harmony1 and so on.
        format: For a folder: "wav" (the default), "flac", "mp3" or "ogg".
        bit_depth: 16, 24 or 32 (float); by default the most that the format has.
        sample_rate: Of the output, in hertz; by default the input's.
        overwrite: Replace outputs that something else made. An input is never replaced.
        **edits: Fields of `Recipe`. Without any edit, the sound is rebuilt from its parts alone.

    Example:
        >>> (path,) = resine.convert("take.wav", "up.flac", transpose=12)
        >>> round(float(np.median(resine.track_pitch(path).f0_hz)))
        440
    """
    if unknown := sorted(edits.keys() - SETTINGS.keys()):
        raise OptionError(f"there is no option {unknown[0]!r}; the edits are {', '.join(SETTINGS)}")
    if not isinstance(source, str | os.PathLike):
        raise OptionError(f"the source must be one path, not {type(source).__name__}")
    if not isinstance(recipe, Recipe | None):
        raise OptionError("recipe must be a Recipe; read a preset with resine.load_preset(path)")
    if destination == "-":
        raise OptionError(NO_STANDARD_OUTPUT)
    inputs = [Path(source)]
    analysis = {"mode": mode, "fmin": fmin_hz, "fmax": fmax_hz, "mono": mono}
    edits |= {name: value for name, value in analysis.items() if value is not None}
    task = ConvertTask(
        model=ModelChoice.find(model.folder.path if isinstance(model, Model) else model),
        lead_model=LeadModelChoice.find(lead_model),
        recipe=(recipe or Recipe()).updated(**edits),
        encoding=Encoding(output_format(inputs, destination, format), bit_depth, sample_rate),
        stems=stems,
        harmony_stems=harmony_stems,
    )
    jobs = plan_jobs(task, inputs, destination)
    # In this process: others would run the caller's script again as they start.
    summary = run_batch(task, jobs, overwrite=overwrite, worker_count=1)
    if summary.interrupted:
        raise KeyboardInterrupt
    for outcome in summary.outcomes:
        for remark in outcome.remarks:
            if remark.kind in ("warning", "kept"):
                warnings.warn(f"{outcome.job.source}: {remark}", stacklevel=2)
            else:
                logging.getLogger("resine").info("%s: %s", outcome.job.source, remark)
    if failed := [outcome for outcome in summary.outcomes if outcome.error]:
        others = f" ({len(failed) - 1} more failed)" if len(failed) > 1 else ""
        message = str(failed[0].error).replace("use --overwrite", "use overwrite=True")
        raise failed[0].error_type(message + others)
    return [target for job in jobs for target in job.targets]
