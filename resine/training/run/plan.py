"""What a run has been asked to do, and how it tells of its progress."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from resine.core.errors import OptionError
from resine.pretrained.folder import DEFAULT_MODEL
from resine.training.switches import Switches

DEFAULT_MINUTES = 10.0
# The timbre goes first, so that a run which is cut short has something to play.
STAGE_SHARES = {"timbre": 0.6, "encoders": 0.4}


@dataclass(frozen=True)
class Plan:
    """The run ends at `minutes` in all or at `steps` for each stage, whichever comes first."""

    inputs: tuple[Path, ...]
    output: Path
    only: str | None = None
    minutes: float | None = None
    steps: int | None = None
    model: str = DEFAULT_MODEL  # analyses the recordings, and is where the encoders start
    seed: int = 0
    batches: int | None = None  # averaged in each step; by default one for each device
    threads: int | None = None
    from_scratch: bool = False  # the encoders, from random weights and the recordings alone
    switches: Switches = field(default_factory=Switches)
    smoothing: float = 0.0  # of the timbre, over neighbouring pitches and levels

    def __post_init__(self) -> None:
        if self.only is not None and self.only not in STAGE_SHARES:
            raise OptionError(f"no stage {self.only!r}; there are {' and '.join(STAGE_SHARES)}")
        if self.minutes is not None and not 0 < self.minutes < math.inf:
            raise OptionError(f"--minutes must be a number above 0, not {self.minutes:g}")
        for name, least in (("steps", 1), ("batches", 1), ("threads", 1), ("seed", 0)):
            value = getattr(self, name)
            if value is not None and not least <= value < 2**31:
                raise OptionError(f"--{name} must be from {least} to {2**31 - 1}, not {value}")
        if not 0 <= self.smoothing <= 1:
            raise OptionError(f"--smoothing must be from 0 to 1, not {self.smoothing:g}")
        if self.smoothing and (self.from_scratch or self.only == "encoders"):
            raise OptionError("--smoothing is for the timbre, which this run leaves out")
        if self.from_scratch and self.model != DEFAULT_MODEL:
            raise OptionError("--from-scratch starts from random weights, so it takes no --model")
        if self.only == "timbre" and (self.from_scratch or self.switches.chosen()):
            raise OptionError(
                "--from-scratch, --weight and the model's switches are for the encoders, "
                "which --only timbre leaves out"
            )
        if self.from_scratch:
            object.__setattr__(self, "only", "encoders")
        if self.minutes is None and self.steps is None:
            object.__setattr__(self, "minutes", DEFAULT_MINUTES)

    @property
    def stages(self) -> list[str]:
        return [self.only] if self.only else list(STAGE_SHARES)

    @property
    def scope(self) -> str:
        """A run of one stage has its own minutes, even in the folder of a run of the other."""
        return "+".join(self.stages)

    @property
    def limit_s(self) -> float:
        return math.inf if self.minutes is None else 60 * self.minutes

    @property
    def limits(self) -> list[float | None]:
        return [self.minutes, self.steps]


class Status(NamedTuple):
    activity: str
    share: float  # of this activity, from 0 to 1
    left_s: float = math.inf  # of the run, or with --steps of this activity
    detail: str = ""
    is_milestone: bool = False  # worth a line in a log


class Listener:
    """Hears how a run is going. This one says nothing."""

    def noted(self, line: str) -> None:
        """Something that the user should be able to read afterwards."""

    def progressed(self, status: Status) -> None:
        """Called at every step."""
