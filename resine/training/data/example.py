"""A piece of training audio with whatever is known about it, and clips to cut pieces from."""

from dataclasses import dataclass, replace

import numpy as np
import soxr
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from resine.core.analysis import Sinusoids
from resine.core.grid import FRAME_RATE_HZ, FRAMES_PER_PITCH_FRAME, TimeGrid
from resine.dsp.pitch.periodicity import best_periods
from resine.dsp.pitch.salience import PITCH_HOP, PITCH_SAMPLE_RATE, at_pitch_rate

_VOICED_LEVEL_DB = -30.0  # below the loudest moment nearby
_UNVOICED_LEVEL_DB = -42.0
_SPOKEN_LEVELS_DB = (-22.0, -28.0)
_UNVOICED_WEIGHT = 2.0  # Unvoiced frames are rarer here than in recordings.
_EDGE_FRAMES = 6
_LEVEL_WINDOW_S = 0.02

_HIGHEST_HZ = 1000.0  # Above this a period is too few samples to be read exactly.
_READING_ERROR_CENTS = 12.0


@dataclass(frozen=True, eq=False)
class KnownControls:
    """What a synthetic example was made from. With a pitch, `voices[0]` is its harmonics."""

    voices: tuple[Sinusoids, ...]
    noise_magnitudes: np.ndarray  # [frames, bands]


@dataclass(frozen=True, eq=False)
class Example:
    """Mono samples, and one label per 5 ms frame."""

    samples: np.ndarray
    f0_hz: np.ndarray
    level: np.ndarray  # amplitude of the pitched voice; 0 where there is none
    trust: np.ndarray  # 0 where f0 and level are unknown
    controls: KnownControls | None = None
    masked_below: float = 0.0  # the level under which background noise hides the voice
    spoken: bool = False
    dry: np.ndarray | None = None  # the voice before a room and a background were added
    other_tones: np.ndarray | bool = False  # frames in which its echo or another pitch sounds
    self_taught: bool = False  # one real voice, whose pitch is learned from two-way mismatch

    @classmethod
    def unlabelled(
        cls, samples: np.ndarray, grid: TimeGrid, controls: KnownControls | None = None
    ) -> "Example":
        nothing = np.zeros(grid.frame_count)
        return cls(samples, nothing + 220, nothing, nothing, controls)

    @classmethod
    def recorded(cls, samples: np.ndarray, grid: TimeGrid) -> "Example":
        """One real voice without labels. Its level is that of the whole sound."""
        power = uniform_filter1d(np.square(samples), round(_LEVEL_WINDOW_S * grid.sample_rate))
        level = np.sqrt(np.abs(power.take(grid.nearest_samples(), mode="clip")))
        return replace(cls.unlabelled(samples, grid), level=level, self_taught=True)

    @property
    def alone(self) -> np.ndarray:
        return self.samples if self.dry is None else self.dry

    def scaled(self, gains: np.ndarray, grid: TimeGrid) -> "Example":
        """With one gain for each frame."""
        samples = self.samples * np.interp(grid.positions(), np.arange(len(gains)), gains)
        return replace(self, samples=samples.astype(np.float32), level=self.level * gains)

    def level_db(self) -> np.ndarray:
        """Against the loudest moment nearby."""
        nearby = maximum_filter1d(self.level, round(1.5 * FRAME_RATE_HZ)) + 1e-12
        return 20 * np.log10(self.level / nearby + 1e-12)

    def refiner_voicing(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """`voicing`, but speech ends sooner, as its pulses do, and pauses count for less."""
        _, _, pitch_weights = self.voicing()
        voiced_db, unvoiced_db = (
            _SPOKEN_LEVELS_DB if self.spoken else (_VOICED_LEVEL_DB, _UNVOICED_LEVEL_DB)
        )
        level_db = self.level_db()
        voiced = level_db > voiced_db
        pauses = (level_db < unvoiced_db) * np.where(self.other_tones, 1, 1.5)
        sure = (voiced & (self.level >= self.masked_below)) + pauses
        return voiced, sure * self.trust, pitch_weights

    def voicing(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which frames are voiced, and how much the voicing and the f0 labels count."""
        level_db = self.level_db()
        voiced = level_db > _VOICED_LEVEL_DB
        heard = voiced & (self.level >= self.masked_below)
        sure = heard + _UNVOICED_WEIGHT * (level_db < _UNVOICED_LEVEL_DB)
        # Just outside a note the best guess is still that note's pitch.
        edge = maximum_filter1d(voiced.astype(np.float32), 2 * _EDGE_FRAMES + 1)
        return voiced, sure * self.trust, np.maximum(voiced, 0.3 * edge) * self.trust


def hold_through_gaps(f0_hz: np.ndarray, voiced: np.ndarray) -> np.ndarray:
    """Give each unvoiced frame the f0 of the nearest voiced one."""
    known = np.flatnonzero(voiced)
    if len(known) == 0:
        return f0_hz
    nearest = np.interp(np.arange(len(f0_hz)), known, np.arange(len(known)))
    return f0_hz[known[np.round(nearest).astype(np.int64)]]


def refiner_target_hz(example: Example, grid: TimeGrid) -> np.ndarray:
    """Every 10 ms. Speech goes cycle by cycle; a note has the period that holds over 64 ms.

    These are the conventions of labelled speech and of labelled music. They part where a note
    scoops, swells or gives way to the next.
    """
    f0_hz = example.f0_hz[::FRAMES_PER_PITCH_FRAME]
    if example.spoken:
        return f0_hz
    narrow = at_pitch_rate(example.alone[None].astype(np.float32), grid.sample_rate)
    steady_hz, correlation = best_periods(narrow, f0_hz, PITCH_HOP, PITCH_SAMPLE_RATE)[:, 0].T
    cents = 1200 * np.log2(steady_hz / f0_hz) * (correlation > 0.3) * (f0_hz < _HIGHEST_HZ)
    return f0_hz * 2 ** (cents**3 / (cents**2 + _READING_ERROR_CENTS**2) / 1200)


@dataclass(frozen=True, eq=False)
class Clip:
    """A mono recording, with labels, that can be replayed at other speeds."""

    example: Example
    sample_rate: int
    source: int = 0  # Clips of one instrument share this number.

    @property
    def duration_s(self) -> float:
        return len(self.example.samples) / self.sample_rate

    def excerpt(self, grid: TimeGrid, start_s: float, speed: float) -> Example:
        """Fill `grid` from `start_s` on, played `speed` times as fast; silence lies outside."""
        first = round(start_s * self.sample_rate)
        count = int(grid.duration_s * speed * self.sample_rate) + 64
        piece = self.example.samples[max(first, 0) : max(first + count, 0)].astype(np.float32)
        piece = np.pad(piece, (max(-first, 0), 0))
        played = soxr.resample(piece, self.sample_rate * speed, grid.sample_rate, "MQ")
        samples = np.pad(played[: grid.sample_count], (0, max(grid.sample_count - len(played), 0)))

        frames = (start_s + grid.times_s() * speed) * FRAME_RATE_HZ
        known = np.arange(len(self.example.f0_hz))
        return Example(
            samples,
            speed * np.interp(frames, known, self.example.f0_hz),
            np.interp(frames, known, self.example.level, left=0, right=0),
            np.interp(frames, known, self.example.trust),
        )
