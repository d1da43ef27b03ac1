"""`resine.analyze`: a recording, or one part of a song, as one analysis in memory."""

import os

from resine.core.analysis import Analysis, ModeChoice, Residual, check_mode, check_residual
from resine.core.chunks import concatenate
from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ, check_range
from resine.core.parts import Part, check_part
from resine.files.reading import AudioSource, blocks_of
from resine.inference.model import ModelSource
from resine.inference.source import source_of
from resine.pretrained.folder import DEFAULT_MODEL


def analyze(
    audio: AudioSource,
    *,
    part: Part = "all",
    mode: ModeChoice = "auto",
    fmin_hz: float = MIN_F0_HZ,
    fmax_hz: float = MAX_F0_HZ,
    model: ModelSource = DEFAULT_MODEL,
    lead_model: str | os.PathLike[str] | None = None,
    residual: Residual = "synth",
) -> Analysis:
    """Take a recording apart into voices and noise.

    Args:
        audio: An `Audio`, or the path of a file.
        part: Of a song, "lead" takes the singer or soloist, and "backing" everything else.
        mode: "auto" chooses "harmonic" for a solo and "sinusoidal" for anything else. The
            result's `mode` says which.
        fmin_hz: The lowest pitch to look for, in hertz.
        fmax_hz: The highest pitch to look for, in hertz.
        model: A model, or its folder.
        lead_model: The folder of a trained lead model, in place of the shipped one.
        residual: "keep" also keeps what the voices leave as a waveform, as `convert` does for
            edits. They carry it along, and `render` plays it in place of the noise.

    Example:
        >>> analysis = resine.analyze("take.wav")
        >>> analysis.mode, round(float(np.median(analysis.f0_hz)))
        ('harmonic', 220)
    """
    check_part(part)
    check_mode(mode)
    check_residual(residual)
    check_range(fmin_hz, fmax_hz)
    blocks = list(blocks_of(audio))
    source = source_of(blocks, model, lead_model, (fmin_hz, fmax_hz)).part(part)
    chosen = source.survey.fitting_mode if mode == "auto" else mode
    return concatenate(list(source.chunks(chosen, residual)))
