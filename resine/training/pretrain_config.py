"""Everything that decides the outcome of a pretraining run."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from resine.core.errors import OptionError
from resine.core.grid import TimeGrid
from resine.training.switches import Switches


class BatchKind(NamedTuple):
    grid: TimeGrid
    size: int
    slots: int | None  # sinusoids to synthesize; None trains the pitch alone

    @property
    def duration_s(self) -> float:
        return self.size * self.grid.duration_s


PITCH = BatchKind(TimeGrid(16000, 32000), size=6, slots=None)
NARROW_BAND = BatchKind(TimeGrid(16000, 9600), size=6, slots=128)
FULL_BAND = BatchKind(TimeGrid(44100, 22050), size=3, slots=160)
_SOUND_CYCLE = (NARROW_BAND, FULL_BAND, NARROW_BAND)

_PEAK_LEARNING_RATE = 3e-3
_RAMP_STEPS = 30
_REFINER_STEPS_PER_TRACK = 0.7


@dataclass(frozen=True)
class PretrainConfig:
    """Speech joins after `warm_up_steps`, once the model is good enough to label it."""

    steps: int = 7200
    warm_up_steps: int = 960
    # Pitch needs far more audio than the small correcting networks do, and costs far less.
    sound_every: int = 4
    refiner_steps: int = 4800
    finishing_steps: int = 0
    seed: int = 0
    start_from: str | None = None  # a model's folder or weights file
    soundfont: str | None = None
    speech: tuple[str, ...] = ()
    textures: tuple[str, ...] = ()
    recordings: tuple[str, ...] = ()
    rooms: tuple[str, ...] = ()
    backgrounds: tuple[str, ...] = ()
    switches: Switches = field(default_factory=Switches)

    def __post_init__(self) -> None:
        if min(self.steps, self.warm_up_steps, self.refiner_steps, self.finishing_steps) < 0:
            raise OptionError("the numbers of steps must be at least 0")
        if self.sound_every < 1 or (self.steps < 1 and not self.start_from):
            raise OptionError("--sound-every must be at least 1, and --steps too in a new model")
        if self.speech and self.warm_up_steps >= max(self.steps, 1):
            raise OptionError(
                f"speech joins after {self.warm_up_steps} warm-up steps, "
                f"so a run of {self.steps} steps would not use it"
            )
        if self.speech and self.switches.harmonic_encoder is False:
            raise OptionError("--speech is labelled with the harmonic encoder; use --recordings")

    @property
    def folders(self) -> tuple[str, ...]:
        return *self.speech, *self.textures, *self.recordings, *self.rooms, *self.backgrounds

    def batch_kind(self, step: int) -> BatchKind:
        """Here and below, finishing steps are numbered on from the first `steps`."""
        turn, since = divmod(step, self.sound_every if step < self.steps else 1)
        return PITCH if since else _SOUND_CYCLE[turn % len(_SOUND_CYCLE)]

    def learning_rate(self, step: int) -> float:
        """Level through the warm-up, then falling to nothing along a cosine."""
        level_steps = self.warm_up_steps if self.warm_up_steps < self.steps else 0
        progress = max(step - level_steps, 0) / (self.steps - level_steps)
        return _learning_rate(step, progress)

    def refiner_learning_rate(self, step: int) -> float:
        return _learning_rate(step, step / self.refiner_steps)

    def finishing_learning_rate(self, step: int) -> float:
        return 0.4 * _learning_rate(step - self.steps, (step - self.steps) / self.finishing_steps)

    @property
    def track_count(self) -> int:
        """How many tracks the refiner learns from."""
        return math.ceil(self.refiner_steps / _REFINER_STEPS_PER_TRACK)


def _learning_rate(step: int, progress: float) -> float:
    ramp = min((step + 1) / _RAMP_STEPS, 1)
    return _PEAK_LEARNING_RATE * ramp * (1 + math.cos(math.pi * progress)) / 2
