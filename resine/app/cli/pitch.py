"""`resine pitch`"""

import resine
from resine.app.cli import options
from resine.app.paths import plan_outputs
from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ
from resine.files.pitch_csv import write_pitch_csv
from resine.pretrained.folder import DEFAULT_MODEL


def pitch(
    inputs: options.Inputs,
    output: options.Output,
    fmin: options.Fmin = MIN_F0_HZ,
    fmax: options.Fmax = MAX_F0_HZ,
    model: options.Model = DEFAULT_MODEL,
) -> None:
    """Write each recording's pitch to NAME.f0.csv."""
    loaded = resine.load_model(model)
    for source, target in plan_outputs(inputs, output, ".f0.csv"):
        audio = resine.load_audio(source)
        write_pitch_csv(
            [resine.track_pitch(audio, fmin_hz=fmin, fmax_hz=fmax, model=loaded)], target
        )
