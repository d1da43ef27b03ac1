"""`resine convert`"""

from pathlib import Path

from resine.app.cli import edit_options, options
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
    transpose: edit_options.Transpose = None,
    formant: edit_options.Formant = None,
    stretch: edit_options.Stretch = None,
    tune: edit_options.Tune = None,
    scale: edit_options.Scale = None,
    vibrato: edit_options.Vibrato = None,
    harmony: edit_options.Harmony = None,
    pitch_from: edit_options.PitchFrom = None,
    harmonic_gain: edit_options.HarmonicGain = None,
    noise_gain: edit_options.NoiseGain = None,
    brightness: edit_options.Brightness = None,
    preset: edit_options.Preset = None,
    save_preset: edit_options.SavePreset = None,
    timbre: edit_options.Timbre = None,
    octave: edit_options.Octave = None,
    timbre_mix: edit_options.TimbreMix = None,
    reverb: edit_options.Reverb = None,
    stems: options.Stems = False,
    mono: options.Mono = False,
    format_name: options.Format = None,
    bit_depth: options.BitDepth = None,
    sample_rate: options.SampleRate = None,
    overwrite: options.Overwrite = False,
    jobs: options.Jobs = None,
    report: options.Report = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Rebuild recordings, or saved .resine analyses, from their partials and noise, with edits."""
    from resine.app.batch.planning import output_file
    from resine.app.batch.tasks import ConvertTask
    from resine.app.cli.running import run_task
    from resine.inference.pinned import ModelChoice

    recipe = edit_options.read_recipe(
        preset,
        transpose=transpose,
        formant=formant,
        stretch=stretch,
        tune=tune,
        scale=scale,
        vibrato=vibrato,
        harmony=harmony,
        pitch_from=pitch_from,
        harmonic_gain=harmonic_gain,
        noise_gain=noise_gain,
        brightness=brightness,
        timbre=timbre,
        octave=octave,
        timbre_mix=timbre_mix,
        reverb=reverb,
    )
    encoding = Encoding(_format(output_file(inputs, output), format_name), bit_depth, sample_rate)
    task = ConvertTask(
        model=ModelChoice.find(model),
        fmin_hz=fmin,
        fmax_hz=fmax,
        mode=mode.value,
        mono=mono,
        encoding=encoding,
        recipe=recipe,
        stems=stems,
    )
    if save_preset:
        edit_options.write_recipe(task.files.located(recipe), save_preset, overwrite=overwrite)
    run_task(
        task, inputs, output, overwrite=overwrite, jobs=jobs, report=report, scheduler=scheduler
    )


def _format(file: Path | None, asked: options.FormatName | None) -> str:
    if file is None:
        return (asked or options.FormatName.wav).value
    if asked and asked.value != format_of(file):
        raise OptionError(f"{file}: the extension contradicts --format {asked.value}")
    return format_of(file)
