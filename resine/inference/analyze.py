"""From audio to an analysis."""

from collections.abc import Iterable, Iterator

import numpy as np

from resine.core.analysis import Analysis, Mode, Noise, Voice, check_mode
from resine.core.audio import Audio
from resine.core.chunks import CHUNK_S, Window, concatenate, section
from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ, check_range
from resine.dsp.dc_offset import offset_free_windows
from resine.dsp.pitch.tracking import to_control_frames
from resine.files.reading import AudioSource, blocks_of
from resine.inference.controls import find_harmonics, find_sinusoids
from resine.inference.model import Model, ModelSource, load_model
from resine.inference.pitch import find_pitch
from resine.pretrained.folder import DEFAULT_MODEL


def analyze(
    audio: AudioSource,
    *,
    mode: Mode = "harmonic",
    fmin_hz: float = MIN_F0_HZ,
    fmax_hz: float = MAX_F0_HZ,
    model: ModelSource = DEFAULT_MODEL,
) -> Analysis:
    """Take a recording apart into voices and noise.

    Args:
        audio: An `Audio`, or the path of a file.
        mode: "harmonic" for one note at a time, "sinusoidal" for chords.
        fmin_hz: The lowest pitch to look for, in hertz.
        fmax_hz: The highest pitch to look for, in hertz.
        model: A model, or its folder.

    Example:
        >>> analysis = resine.analyze("take.wav")
        >>> round(float(np.median(analysis.f0_hz)))
        220
    """
    chunks = analyze_chunks(
        blocks_of(audio), mode=mode, fmin_hz=fmin_hz, fmax_hz=fmax_hz, model=model
    )
    return concatenate(list(chunks))


def analyze_chunks(
    blocks: Iterable[Audio],
    *,
    mode: Mode = "harmonic",
    fmin_hz: float = MIN_F0_HZ,
    fmax_hz: float = MAX_F0_HZ,
    model: ModelSource = DEFAULT_MODEL,
    chunk_s: int = CHUNK_S,
) -> Iterator[Analysis]:
    """`analyze` over consecutive blocks of a recording, about `chunk_s` seconds at a time."""
    check_mode(mode)
    check_range(fmin_hz, fmax_hz)
    loaded = load_model(model)
    for window in offset_free_windows(blocks, chunk_s):
        analysis = _analyze_window(window, mode, fmin_hz, fmax_hz, loaded)
        yield section(analysis, window.start_frame, window.stop_frame)


def _analyze_window(
    window: Window, mode: Mode, fmin_hz: float, fmax_hz: float, model: Model
) -> Analysis:
    samples, grid = window.samples, window.grid
    if mode == "sinusoidal" and not model.folder.config.harmonic_encoder:
        track = np.array([MIN_F0_HZ]), np.zeros(1)
    else:
        track = find_pitch(samples, grid, model, fmin_hz, fmax_hz)[:2]
    f0_hz, confidence = to_control_frames(*track, grid.frame_count)
    found: tuple[Voice, Noise]
    if mode == "harmonic":
        found = find_harmonics(samples, f0_hz, confidence, grid, model)
    else:
        found = find_sinusoids(samples, grid, model)
    return Analysis(grid, f0_hz, confidence, (found[0],), found[1])
