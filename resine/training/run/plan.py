"""What a run has been asked to do, how its time is divided, and how it tells of its progress."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from resine.core.errors import OptionError
from resine.pretrained.folder import DEFAULT_MODEL
from resine.training.switches import Switches

DEFAULT_MINUTES = 10.0
# The timbre goes first, so that a run which is cut short has something to play.
STAGE_SHARES = {"timbre": 0.6, "encoders": 0.4}

# Roughly what these cost on an idle machine. They keep a run from passing its --minutes.
_FINISHING_S = {"timbre": 6.0, "encoders": 16.0}  # the last score, the export, the reports
_LEAST_ENCODERS_S = 25.0  # compiling, and enough steps to matter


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


class Clock:
    """A run's time, counted across every start of it."""

    def __init__(
        self, limit_s: float, earlier_s: float = 0.0, started_at: float | None = None
    ) -> None:
        self.limit_s, self._earlier_s = limit_s, earlier_s
        self._started_at = time.monotonic() if started_at is None else started_at
        self._load_from = time.monotonic(), time.process_time()

    @property
    def elapsed_s(self) -> float:
        return self._earlier_s + time.monotonic() - self._started_at

    @property
    def slowness(self) -> float:
        """How many times longer work takes than on an idle machine."""
        wall_s = time.monotonic() - self._load_from[0]
        cpu_s = time.process_time() - self._load_from[1]
        return min(max(wall_s / (cpu_s + 1e-3), 1.0), 4.0)

    def allowance_s(self, stages: Sequence[str], spent_s: Mapping[str, float]) -> float:
        """All the time that the first of the remaining `stages` may take, counting what it has had.

        It is 0 for encoders that have too little time to be worth starting.
        """
        if math.isinf(self.limit_s):
            return math.inf
        pool_s = self.limit_s - self.elapsed_s
        pool_s += sum(spent_s.get(name, 0) - self.slowness * _FINISHING_S[name] for name in stages)
        total = sum(STAGE_SHARES[name] for name in stages)
        shares_s = {name: pool_s * STAGE_SHARES[name] / total for name in stages}
        fresh_s = shares_s.get("encoders", math.inf) - spent_s.get("encoders", 0)
        if fresh_s < self.slowness * _LEAST_ENCODERS_S:
            return 0.0 if stages[0] == "encoders" else self.allowance_s(stages[:1], spent_s)
        return max(shares_s[stages[0]], 0.0)
