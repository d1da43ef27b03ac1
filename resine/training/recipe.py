"""Everything that decides the outcome of a pretraining run."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from resine.core.errors import OptionError
from resine.core.grid import TimeGrid

LOSS_FAMILIES = ("spectral", "consistency", "mismatch")


class BatchKind(NamedTuple):
    grid: TimeGrid
    size: int
    slots: int | None  # sinusoids to synthesize; None trains the pitch alone

    @property
    def duration_s(self) -> float:
        return self.size * self.grid.duration_s


PITCH = BatchKind(TimeGrid(16000, 32000), size=4, slots=None)
NARROW_BAND = BatchKind(TimeGrid(16000, 9600), size=6, slots=128)
FULL_BAND = BatchKind(TimeGrid(44100, 22050), size=3, slots=160)
# Pitch needs far more audio than the small correcting networks do, and costs far less per second.
_CYCLE = (NARROW_BAND, *[PITCH] * 3, FULL_BAND, *[PITCH] * 3, NARROW_BAND, *[PITCH] * 3)

_PEAK_LEARNING_RATE = 3e-3
_RAMP_STEPS = 30


@dataclass(frozen=True)
class Recipe:
    """Speech joins after `warm_up_steps`, once the model is good enough to label it."""

    steps: int = 7200
    warm_up_steps: int = 960
    seed: int = 0
    soundfont: str | None = None
    speech: tuple[str, ...] = ()
    textures: tuple[str, ...] = ()
    without: tuple[str, ...] = ()  # families of losses to leave out

    def __post_init__(self) -> None:
        if self.steps < 1 or self.warm_up_steps < 0 or self.seed < 0:
            raise OptionError("steps must be at least 1, and the warm-up and the seed at least 0")
        if self.speech and self.warm_up_steps >= self.steps:
            raise OptionError(
                f"speech joins after {self.warm_up_steps} warm-up steps, "
                f"so a run of {self.steps} steps would not use it"
            )
        for family in self.without:
            if family not in LOSS_FAMILIES:
                raise OptionError(
                    f"no loss family {family!r}; there are {', '.join(LOSS_FAMILIES)}"
                )

    def batch_kind(self, step: int) -> BatchKind:
        return _CYCLE[step % len(_CYCLE)]

    def learning_rate(self, step: int) -> float:
        """Level through the warm-up, then falling to nothing along a cosine."""
        level_steps = self.warm_up_steps if self.warm_up_steps < self.steps else 0
        progress = max(step - level_steps, 0) / (self.steps - level_steps)
        ramp = min((step + 1) / _RAMP_STEPS, 1)
        return _PEAK_LEARNING_RATE * ramp * (1 + math.cos(math.pi * progress)) / 2
