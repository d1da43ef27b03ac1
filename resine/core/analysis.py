"""The controls that describe a sound. Arrays are float32, with one row per 5 ms frame.

Amplitudes are linear peak values. A phase is that of a cosine at the frame's centre, in radians.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from resine.core.audio import Audio
from resine.core.decoding import VOICED_CONFIDENCE
from resine.core.grid import TimeGrid

Mode = Literal["harmonic", "sinusoidal"]


@dataclass(frozen=True, eq=False)
class Pitch:
    """A pitch curve. Every frame has a frequency, voiced or not."""

    times_s: np.ndarray
    f0_hz: np.ndarray
    confidence: np.ndarray

    @property
    def voiced(self) -> np.ndarray:
        return self.confidence >= VOICED_CONFIDENCE


@dataclass(frozen=True, eq=False)
class Harmonics:
    """A voice whose harmonic k sounds at k * f0 with `amplitude * distribution[k - 1]`."""

    mode: ClassVar[Mode] = "harmonic"
    f0_hz: np.ndarray  # [frames]
    amplitude: np.ndarray  # [channels, frames]
    distribution: np.ndarray  # [channels, frames, harmonics]; sums to 1 where there is sound
    phases_rad: np.ndarray | None = None  # like distribution; None runs sines on from time 0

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
    """A voice of free partials; an unused slot has amplitude 0.

    With phases each frame stands alone, and a partial may change slots between frames.
    Without them each slot is one running oscillator.
    """

    mode: ClassVar[Mode] = "sinusoidal"
    frequencies_hz: np.ndarray  # [frames, slots]
    amplitudes: np.ndarray  # [channels, frames, slots]
    phases_rad: np.ndarray | None = None  # like amplitudes

    def scaled(self, gains: np.ndarray | float) -> "Sinusoids":
        """The voice times one linear gain, or one for each of [frames, slots]."""
        return replace(self, amplitudes=(self.amplitudes * gains).astype(np.float32, copy=False))


Voice = Harmonics | Sinusoids


@dataclass(frozen=True, eq=False)
class Noise:
    """Noise as RMS amplitude per square root of a hertz, at the centres of `noise_band_hz`."""

    magnitudes: np.ndarray  # [channels, frames, bands]
    correlation: np.ndarray | None = None  # like magnitudes: with channel 0; None is independent


@dataclass(frozen=True, eq=False)
class Analysis:
    """All that is needed to render a sound, or one chunk of it: voices plus noise.

    Every array has `grid.frame_count` frames. Consecutive chunks overlap by their closing frames.
    """

    grid: TimeGrid
    f0_hz: np.ndarray  # [frames]; the tracked pitch, in sinusoidal mode too
    confidence: np.ndarray  # [frames]
    voices: tuple[Voice, ...]
    noise: Noise
    room: Audio | None = None  # a mono impulse response, whose echoes are added to every channel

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


def pad_partials(values: np.ndarray, width: int) -> np.ndarray:
    """Lengthen the last axis with zeros."""
    missing = width - values.shape[-1]
    return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, missing)]) if missing else values
