"""From audio to an analysis."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from resine.core.analysis import Analysis, Mode, ModeChoice, Residual, check_mode, check_residual
from resine.core.audio import Audio
from resine.core.chunks import CHUNK_S, Window, concatenate, section, windows
from resine.core.decoding import MAX_F0_HZ, MIN_F0_HZ, check_range
from resine.dsp.attacks import find_attacks
from resine.dsp.dc_offset import remove_offset
from resine.dsp.describe.polyphony import PolyphonyCheck
from resine.dsp.ends import continued, steadied
from resine.dsp.pitch.tracking import to_control_frames
from resine.files.reading import AudioSource, blocks_of
from resine.inference.controls import find_harmonics, find_sinusoids
from resine.inference.model import Model, ModelSource, load_model
from resine.inference.pitch import find_pitch
from resine.inference.soft_notes import find_soft_notes
from resine.pretrained.folder import DEFAULT_MODEL


def analyze(
    audio: AudioSource,
    *,
    mode: ModeChoice = "harmonic",
    fmin_hz: float = MIN_F0_HZ,
    fmax_hz: float = MAX_F0_HZ,
    model: ModelSource = DEFAULT_MODEL,
    residual: Residual = "synth",
) -> Analysis:
    """Take a recording apart into voices and noise.

    Args:
        audio: An `Audio`, or the path of a file.
        mode: "harmonic" for one note at a time, "sinusoidal" for chords, or "auto" to choose.
            The result's `mode` says which.
        fmin_hz: The lowest pitch to look for, in hertz.
        fmax_hz: The highest pitch to look for, in hertz.
        model: A model, or its folder.
        residual: "keep" also keeps what the voices leave as a waveform. Edits carry it along,
            and `render` plays it in place of the noise.

    Example:
        >>> analysis = resine.analyze("take.wav")
        >>> round(float(np.median(analysis.f0_hz)))
        220
    """
    check_mode(mode)
    loaded = load_model(model)

    def chunks(mode: Mode) -> Iterator[Analysis]:
        options = partial(analyze_chunks, fmin_hz=fmin_hz, fmax_hz=fmax_hz, residual=residual)
        return options(blocks_of(audio), mode=mode, model=loaded)

    return concatenate(list(in_fitting_mode(chunks, loaded)[1] if mode == "auto" else chunks(mode)))


def in_fitting_mode(
    chunks: Callable[[Mode], Iterator[Analysis]], model: Model
) -> tuple[Mode, Iterator[Analysis]]:
    """Sinusoidal mode if the recording's harmonic analysis sounds like chords."""
    if model.folder.config.harmonic_encoder:
        check, harmonic = PolyphonyCheck(), chunks("harmonic")
        first, count = next(harmonic), 0
        for chunk in chain([first], harmonic):
            check.add(chunk)
            count += 1
        if not check.found:
            return "harmonic", iter([first]) if count == 1 else chunks("harmonic")
    return "sinusoidal", chunks("sinusoidal")


def analyze_chunks(
    blocks: Iterable[Audio],
    *,
    mode: Mode = "harmonic",
    fmin_hz: float = MIN_F0_HZ,
    fmax_hz: float = MAX_F0_HZ,
    model: ModelSource = DEFAULT_MODEL,
    residual: Residual = "synth",
    chunk_s: int = CHUNK_S,
) -> Iterator[Analysis]:
    """`analyze` over consecutive blocks of a recording, about `chunk_s` seconds at a time."""
    check_mode(mode)
    check_residual(residual)
    check_range(fmin_hz, fmax_hz)
    loaded = load_model(model)
    for window in windows(blocks, chunk_s):
        analysis = _analyze_window(window, mode, (fmin_hz, fmax_hz), loaded, residual)
        yield section(analysis, window.start_frame, window.stop_frame)


def _analyze_window(
    window: Window, mode: Mode, range_hz: tuple[float, float], model: Model, residual: Residual
) -> Analysis:
    own, recorded = window.grid, window.samples
    window = window._replace(samples=remove_offset(recorded, own.sample_rate))
    if mode == "sinusoidal" and not model.folder.config.harmonic_encoder:
        coarse = np.array([MIN_F0_HZ]), np.zeros(1)
    else:
        coarse = find_pitch(window.samples, own, model, *range_hz)[:2]
    track = to_control_frames(*coarse, own.frame_count)
    if mode == "harmonic":
        find_soft_notes(window.samples, own, track, model, range_hz)
    return analyze_along(window, track, mode, model, recorded if residual == "keep" else None)


def analyze_along(
    window: Window,
    track: tuple[np.ndarray, np.ndarray],
    mode: Mode,
    model: Model,
    recorded: np.ndarray | None,
) -> Analysis:
    """A window's analysis, given its f0 and confidence. A residual is kept of `recorded`."""
    own = window.grid
    samples, grid = continued(window)
    frames = np.arange(grid.frame_count) + grid.start_frame - own.start_frame
    f0_hz, confidence = (curve.take(frames, mode="clip") for curve in track)
    if mode == "harmonic":
        carrier_hz = steadied(track[0]).take(frames, mode="clip")
        parts = find_harmonics(samples, carrier_hz, confidence, grid, model)
    else:
        parts = find_sinusoids(samples, grid, model)
    found = Analysis(
        grid, f0_hz, confidence, (parts.voice,), parts.noise, subharmonics=parts.subharmonics
    )
    found = section(found, own.start_frame, sample_count=own.sample_count)
    tonal = parts.tonal[:, own.start_sample - grid.start_sample :][:, : own.sample_count]
    return replace(
        found,
        attacks=find_attacks(window.samples, own),
        residual=None if recorded is None else Audio(recorded - tonal, own.sample_rate),
    )
