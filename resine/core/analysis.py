"""The controls that describe a sound. Arrays are float32, with one row per 5 ms frame.

Amplitudes are linear peak values. A phase is that of a cosine at the frame's centre, in radians.
"""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Literal, get_args

import numpy as np

from resine.core.audio import Audio
from resine.core.decoding import VOICED_CONFIDENCE
from resine.core.errors import OptionError
from resine.core.grid import TimeGrid

Mode = Literal["harmonic", "sinusoidal"]
ModeChoice = Literal[Mode, "auto"]
Residual = Literal["synth", "keep"]


@dataclass(frozen=True, eq=False)
class Pitch:
    """A pitch curve. `voiced` is where the confidence is at least 0.5.

    Args:
        times_s: [frames], in seconds.
        f0_hz: [frames], in hertz. A tracked curve has one in every frame, voiced or not.
        confidence: [frames], from 0 to 1.

    Example:
        >>> resine.Pitch(np.array([0, 0.01]), np.full(2, 220), np.array([0.9, 0.1])).voiced.tolist()
        [True, False]
    """

    times_s: np.ndarray
    f0_hz: np.ndarray
    confidence: np.ndarray

    @property
    def voiced(self) -> np.ndarray:
        return self.confidence >= VOICED_CONFIDENCE


@dataclass(frozen=True, eq=False)
class Harmonics:
    """A voice whose harmonic k sounds at k * f0 with `amplitude * distribution[k - 1]`.

    `amplitudes` and `frequencies_hz` give each harmonic's own.

    Args:
        f0_hz: [frames], in hertz.
        amplitude: [channels, frames], the sum of the linear peak amplitudes.
        distribution: [channels, frames, harmonics]; sums to 1 where there is sound.
        phases_rad: Like `distribution`: cosine phases at the frames' centres. None runs sines
            on from time 0; set that if you change f0 yourself.

    Example:
        >>> (voice,) = analysis.voices
        >>> fifth = replace(voice, f0_hz=1.5 * voice.f0_hz, phases_rad=None)
        >>> heard = resine.track_pitch(resine.render(replace(analysis, voices=(fifth,))))
        >>> round(float(np.median(heard.f0_hz)))
        330
    """

    mode: ClassVar[Mode] = "harmonic"
    f0_hz: np.ndarray
    amplitude: np.ndarray
    distribution: np.ndarray
    phases_rad: np.ndarray | None = None

    @classmethod
    def from_amplitudes(
        cls, f0_hz: np.ndarray, amplitudes: np.ndarray, phases_rad: np.ndarray | None = None
    ) -> "Harmonics":
        """Split each harmonic's amplitude into the total and its distribution."""
        amplitudes = amplitudes.astype(np.float32, copy=False)
        total = amplitudes.sum(axis=-1)
        distribution = amplitudes / np.maximum(total, np.float32(1e-30))[..., None]
        phases_rad = None if phases_rad is None else phases_rad.astype(np.float32, copy=False)
        return cls(f0_hz.astype(np.float32), total, distribution, phases_rad)

    @property
    def amplitudes(self) -> np.ndarray:
        """[channels, frames, harmonics]"""
        return self.amplitude[..., None] * self.distribution

    @property
    def frequencies_hz(self) -> np.ndarray:
        """[frames, harmonics]"""
        return self.f0_hz[:, None] * np.arange(1, self.distribution.shape[-1] + 1, dtype=np.float32)

    def scaled(self, gains: np.ndarray | float) -> "Harmonics":
        """The voice times one linear gain, or one for each of [frames, harmonics]."""
        return Harmonics.from_amplitudes(self.f0_hz, self.amplitudes * gains, self.phases_rad)


@dataclass(frozen=True, eq=False)
class Sinusoids:
    """A voice of free partials.

    With phases each frame stands alone, and a partial may change slots between frames. Without
    them each slot is one running oscillator; partials that change slots are first followed.

    Args:
        frequencies_hz: [frames, slots], in hertz.
        amplitudes: [channels, frames, slots], linear peak values; 0 in an unused slot.
        phases_rad: Like `amplitudes`: cosine phases at the frames' centres. Set None if you
            change the frequencies yourself.

    Example:
        >>> free = resine.analyze(audio, mode="sinusoidal")
        >>> fifth = resine.Sinusoids(1.5 * free.voices[0].frequencies_hz, free.voices[0].amplitudes)
        >>> heard = resine.track_pitch(resine.render(replace(free, voices=(fifth,))))
        >>> round(float(np.median(heard.f0_hz)))
        330
    """

    mode: ClassVar[Mode] = "sinusoidal"
    frequencies_hz: np.ndarray
    amplitudes: np.ndarray
    phases_rad: np.ndarray | None = None

    def scaled(self, gains: np.ndarray | float) -> "Sinusoids":
        """The voice times one linear gain, or one for each of [frames, slots]."""
        return replace(self, amplitudes=(self.amplitudes * gains).astype(np.float32, copy=False))


Voice = Harmonics | Sinusoids


@dataclass(frozen=True, eq=False)
class Noise:
    """Noise in mel-spaced bands, whose centres are the same at every sample rate.

    Args:
        magnitudes: [channels, frames, bands], RMS amplitude per square root of a hertz.
        correlation: Like `magnitudes`, from -1 to 1: with the first channel. None is
            independent.

    Example:
        >>> analysis.noise.magnitudes.shape
        (1, 201, 56)
    """

    magnitudes: np.ndarray
    correlation: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Analysis:
    """All that is needed to render a sound: voices plus noise. In a notebook it draws itself.

    Every array has `grid.frame_count` frames, 5 ms apart. `pitch` is the tracked curve.

    Args:
        grid: The sample rate and the length.
        f0_hz: [frames], the tracked pitch in hertz, in sinusoidal mode too.
        confidence: [frames], from 0 to 1.
        voices: `Harmonics` or `Sinusoids`.
        noise: What the voices leave.
        room: A mono impulse response, whose echoes are added to every channel.
        residual: The recording minus its voices, if it was kept. It plays in place of the noise
            and the subharmonics; set None to hear those.
        attacks: [frames, 2], zero except at sharp attacks: how many frames after the frame's
            centre it falls, from -0.5 to 0.5, and how many dB it rises above its lead-in.
        subharmonics: [frames, partials], of a rough voice. Partial k sounds at (k - 0.5) * f0,
            with this share of the mean of the harmonics around it.

    Example:
        >>> only_noise = replace(analysis, voices=())
        >>> bool(resine.render(only_noise).samples.max() < 0.1)
        True
    """

    grid: TimeGrid
    f0_hz: np.ndarray
    confidence: np.ndarray
    voices: tuple[Voice, ...]
    noise: Noise
    room: Audio | None = None
    residual: Audio | None = None
    attacks: np.ndarray | None = None
    subharmonics: np.ndarray | None = None

    @property
    def channel_count(self) -> int:
        return self.noise.magnitudes.shape[0]

    @property
    def mode(self) -> Mode:
        """Harmonic if every voice is."""
        return next((voice.mode for voice in self.voices if voice.mode != "harmonic"), "harmonic")

    @property
    def pitch(self) -> Pitch:
        return Pitch(self.grid.times_s(), self.f0_hz, self.confidence)

    def _repr_png_(self) -> bytes:
        """A notebook shows the picture that `resine.export` draws of the rendered sound."""
        import resine  # The layers above this one load only now, as they would for any caller.

        with tempfile.TemporaryDirectory() as folder:
            resine.export(self, path := Path(folder, "analysis.png"), audio=resine.render(self))
            return path.read_bytes()


def pad_partials(values: np.ndarray, width: int) -> np.ndarray:
    """Lengthen the last axis with zeros."""
    missing = width - values.shape[-1]
    return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, missing)]) if missing else values


def check_mode(mode: str) -> None:
    if mode not in get_args(ModeChoice):
        raise OptionError(f"the mode must be harmonic or sinusoidal, or auto, not {mode!r}")


def check_residual(residual: str) -> None:
    if residual not in get_args(Residual):
        raise OptionError(f"the residual must be synth or keep, not {residual!r}")
