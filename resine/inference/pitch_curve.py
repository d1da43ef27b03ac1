"""A recording's pitch curve and activations, on CREPE's frames: any milliseconds apart."""

from collections.abc import Iterable, Iterator

import numpy as np

from resine.core.analysis import Pitch
from resine.core.audio import Audio
from resine.core.decoding import (
    BINS_BELOW_CREPE,
    CREPE_BIN_COUNT,
    MAX_F0_HZ,
    MIN_F0_HZ,
    check_range,
)
from resine.core.errors import OptionError
from resine.core.grid import FRAME_RATE_HZ, FRAMES_PER_PITCH_FRAME
from resine.dsp.interpolation import curve_at, rows_at
from resine.files.reading import AudioSource, blocks_of
from resine.inference.model import Model, ModelSource, load_model
from resine.inference.pitch import RangeHz, encoded_windows, pitch_of
from resine.pretrained.folder import DEFAULT_MODEL

_FRAME_MS = 1000 // FRAME_RATE_HZ
_HALF_WINDOW_MS = 32  # CREPE looks at 1024 samples at 16 kHz.
_CREPE_BINS = slice(BINS_BELOW_CREPE, BINS_BELOW_CREPE + CREPE_BIN_COUNT)
_LEAP = 2 ** (2 / 12)


def track_pitch(
    audio: AudioSource,
    *,
    fmin_hz: float = MIN_F0_HZ,
    fmax_hz: float = MAX_F0_HZ,
    model: ModelSource = DEFAULT_MODEL,
) -> Pitch:
    """One pitch curve for all channels, every 10 ms from time 0.

    Args:
        audio: An `Audio`, or the path of a file of any length.
        fmin_hz: The lowest pitch to look for, in hertz.
        fmax_hz: The highest pitch to look for, in hertz.
        model: A model, or its folder.

    Example:
        >>> pitch = resine.track_pitch("take.wav", fmin_hz=60, fmax_hz=400)
        >>> round(float(np.median(pitch.f0_hz[pitch.voiced])))
        220
    """
    check_range(fmin_hz, fmax_hz)
    blocks, range_hz = blocks_of(audio), (fmin_hz, fmax_hz)
    steps = pitch_steps(blocks, load_model(model), range_hz=range_hz, with_activations=False)
    pieces = [(piece.times_s, piece.f0_hz, piece.confidence) for piece, _ in steps]
    return Pitch(*map(np.concatenate, zip(*pieces, strict=True)))


def pitch_steps(
    blocks: Iterable[Audio],
    model: Model,
    *,
    step_ms: float = 10,
    centred: bool = True,
    range_hz: RangeHz = (MIN_F0_HZ, MAX_F0_HZ),
    with_activations: bool = True,
) -> Iterator[tuple[Pitch, np.ndarray]]:
    """Consecutive pieces of the curve, each with its [steps, 360] activations.

    Where not `centred`, a time is that of the start of CREPE's window, which must fit the audio.
    """
    if not 1 <= step_ms < np.inf:
        raise OptionError(f"the step size must be at least 1 ms, not {step_ms}")
    late_ms, done = 0 if centred else _HALF_WINDOW_MS, 0
    for window, encoded in encoded_windows(blocks, model):
        grid, found = window.grid, pitch_of(encoded, model, range_hz)
        if window.stop_frame is None:
            end_ms = 1000 * (grid.start_sample + grid.sample_count) / grid.sample_rate
            stop = max(int((end_ms - 2 * late_ms) // step_ms) + 1, done, 1)
        else:
            stop = max(int(np.ceil((window.stop_frame * _FRAME_MS - late_ms) / step_ms)), done)
        times_ms, done = np.arange(done, stop) * step_ms, stop
        rows = ((times_ms + late_ms) / _FRAME_MS - grid.start_frame) / FRAMES_PER_PITCH_FRAME
        pitch = Pitch(times_ms / 1000, _f0_at(found.f0_hz, rows), curve_at(found.confidence, rows))
        if with_activations:
            yield pitch, rows_at(found.activations[:, _CREPE_BINS], rows)
        else:
            yield pitch, np.empty((len(rows), 0), np.float32)


def _f0_at(f0_hz: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Glides are interpolated; across a leap, the pitches in between were never played."""
    below, above = curve_at(f0_hz, np.floor(rows)), curve_at(f0_hz, np.ceil(rows))
    leaps = np.maximum(below / above, above / below) > _LEAP
    return curve_at(f0_hz, np.where(leaps, np.rint(rows), rows))
