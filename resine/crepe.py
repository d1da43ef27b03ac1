"""The `crepe` package's interface (Kim et al. 2018), answered by Resine's pitch tracker.

Replace `import crepe` with `from resine import crepe`. docs/crepe.md lists what differs.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from resine.core.audio import Audio
from resine.core.decoding import CREPE_BIN_COUNT, crepe_path, decode_activations, hz_to_cents
from resine.core.errors import AudioError, OptionError
from resine.core.limits import check_limits
from resine.inference.model import load_model
from resine.inference.pitch_curve import pitch_steps

__all__ = ["get_activation", "predict", "to_local_average_cents", "to_viterbi_cents"]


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
    """Time in seconds, frequency in hertz, confidence, and activations of shape [frames, 360].

    Args:
        audio: [samples] or [samples, channels], float or integer.
        sr: The sample rate in hertz.
        model_capacity: No effect: there is one model.
        viterbi: No effect: the path is always smoothed.
        center: False gives each row the time 32 ms before its centre.
        step_size: Milliseconds between rows, at least 1.
        verbose: No effect: nothing is printed.

    Example:
        >>> time, frequency, confidence, _ = crepe.predict(audio.samples[0], audio.sample_rate)
        >>> round(float(np.median(frequency[confidence >= 0.5])))
        220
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
    """The last of `predict`'s arrays: [frames, 360] bins, 20 cents apart.

    Args:
        audio: [samples] or [samples, channels], float or integer.
        sr: The sample rate in hertz.
        model_capacity: No effect: there is one model.
        center: False gives each row the time 32 ms before its centre.
        step_size: Milliseconds between rows, at least 1.
        verbose: No effect: nothing is printed.

    Example:
        >>> crepe.get_activation(audio.samples[0], audio.sample_rate, step_size=20).shape
        (51, 360)
    """
    return predict(audio, sr, model_capacity, center=center, step_size=step_size)[3]


def to_local_average_cents(salience: ArrayLike, center: int | ArrayLike | None = None) -> Any:
    """The weighted mean of the nine bins around each frame's peak, in cents above 10 Hz.

    Args:
        salience: Activations of shape [360] or [frames, 360].
        center: The bin to average around, or one for each frame; by default the highest.

    Example:
        >>> activations = crepe.get_activation(audio.samples[0], audio.sample_rate)
        >>> cents = crepe.to_local_average_cents(activations[50])
        >>> round(float(10 * 2 ** (cents / 1200)), -1)
        220.0
    """
    activations = _checked(salience)
    centres = None if center is None else np.full(activations.shape[:-1], center, np.int64)
    return hz_to_cents(decode_activations(activations, centres=centres)[0])


def to_viterbi_cents(salience: ArrayLike) -> np.ndarray:
    """`to_local_average_cents` along the smooth path that CREPE's hidden Markov model finds.

    Args:
        salience: Activations of shape [frames, 360].

    Example:
        >>> activations = crepe.get_activation(audio.samples[0], audio.sample_rate)
        >>> cents = crepe.to_viterbi_cents(activations)
        >>> round(float(np.median(10 * 2 ** (cents / 1200))), -1)
        220.0
    """
    activations = np.atleast_2d(_checked(salience))
    return to_local_average_cents(activations, crepe_path(activations.argmax(axis=1)))


def _checked(salience: ArrayLike) -> np.ndarray:
    activations, shape = np.asarray(salience), np.shape(salience)
    if len(shape) not in (1, 2) or shape[-1] != CREPE_BIN_COUNT or 0 in shape:
        raise OptionError(f"salience must have shape [360] or [frames, 360], not {shape}")
    return activations


def _to_audio(values: ArrayLike, sample_rate: int) -> Audio:
    samples = np.asarray(values)
    if samples.ndim not in (1, 2) or (samples.ndim == 2 and 0 < len(samples) < samples.shape[1]):
        raise AudioError(f"audio must be [samples] or [samples, channels], not {samples.shape}")
    if samples.dtype.kind in "iu" and samples.size:
        samples = samples / max(float(samples.max()), -float(samples.min()), 1)
    audio = Audio(np.ascontiguousarray(samples.T), sample_rate)
    check_limits("audio", audio.sample_rate, audio.channel_count, audio.duration_s)
    return audio
