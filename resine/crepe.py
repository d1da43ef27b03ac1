"""The `crepe` package's interface (Kim et al. 2018), answered by Resine's pitch tracker.

Replace `import crepe` with `from resine import crepe`. docs/crepe.md lists what differs.
"""

import numpy as np
from numpy.typing import ArrayLike

from resine.core.audio import Audio
from resine.core.errors import AudioError, OptionError
from resine.core.limits import check_limits
from resine.inference.model import load_model
from resine.inference.pitch_steps import pitch_steps

__all__ = ["get_activation", "predict"]

_MODEL_CAPACITIES = ("tiny", "small", "medium", "large", "full")


def predict(
    audio: ArrayLike,
    sr: int,
    model_capacity: str = "full",
    viterbi: bool = False,
    center: bool = True,
    step_size: float = 10,
    verbose: int = 1,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Time in seconds, frequency in Hz, confidence, and activations of shape [frames, 360].

    `audio` is [samples] or [samples, channels], float or integer. `step_size` is in milliseconds.
    `model_capacity`, `viterbi` and `verbose` have no effect: there is one model, its path is always
    smoothed, and nothing is printed.
    """
    if model_capacity not in _MODEL_CAPACITIES:
        raise OptionError(
            f"model_capacity must be one of {', '.join(_MODEL_CAPACITIES)}, not {model_capacity!r}"
        )
    steps = pitch_steps([_to_audio(audio, sr)], load_model(), step_ms=step_size, centred=center)
    pieces, activations = zip(*steps, strict=True)
    return (
        np.concatenate([piece.times_s for piece in pieces]),
        np.concatenate([piece.f0_hz for piece in pieces], dtype=np.float64),
        np.concatenate([piece.confidence for piece in pieces]),
        np.concatenate(activations),
    )


def get_activation(
    audio: ArrayLike,
    sr: int,
    model_capacity: str = "full",
    center: bool = True,
    step_size: float = 10,
    verbose: int = 1,
) -> np.ndarray:
    """The last of `predict`'s arrays."""
    return predict(audio, sr, model_capacity, center=center, step_size=step_size)[3]


def _to_audio(values: ArrayLike, sample_rate: int) -> Audio:
    samples = np.asarray(values)
    if samples.ndim not in (1, 2) or (samples.ndim == 2 and 0 < len(samples) < samples.shape[1]):
        raise AudioError(f"audio must be [samples] or [samples, channels], not {samples.shape}")
    if samples.dtype.kind in "iu" and samples.size:
        samples = samples / max(float(samples.max()), -float(samples.min()), 1)
    audio = Audio(np.ascontiguousarray(samples.T), sample_rate)
    check_limits("audio", audio.sample_rate, audio.channel_count, audio.duration_s)
    return audio
