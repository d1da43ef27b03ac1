"""`resine convert`"""

from pathlib import Path

import resine
from resine.app.cli import options
from resine.app.paths import plan_outputs
from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ
from resine.pretrained.folder import DEFAULT_MODEL


def convert(
    inputs: options.Inputs,
    output: options.Output,
    mode: options.Mode = options.ModeName.harmonic,
    fmin: options.Fmin = MIN_F0_HZ,
    fmax: options.Fmax = MAX_F0_HZ,
    model: options.Model = DEFAULT_MODEL,
) -> None:
    """Rebuild recordings from their partials and noise."""
    loaded = resine.load_model(model)
    for source, target in plan_outputs(inputs, output, ".wav"):
        audio = resine.load_audio(source)
        analysis = resine.analyze(audio, mode=mode.value, fmin_hz=fmin, fmax_hz=fmax, model=loaded)
        resine.save_audio(resine.render(analysis), Path(target))
