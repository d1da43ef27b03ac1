"""A run's time, counted across every start of it, and how it is divided among the stages."""

import math
import time
from collections.abc import Mapping, Sequence

from resine.training.run.plan import STAGE_SHARES

# Roughly what these cost on an idle machine. They keep a run from passing its --minutes.
_FINISHING_S = {"timbre": 6.0, "encoders": 16.0}  # the last score, the export, the reports
_LEAST_ENCODERS_S = 25.0  # compiling, and enough steps to matter


class Clock:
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
        wall_s, cpu_s = (
            time.monotonic() - self._load_from[0],
            time.process_time() - self._load_from[1],
        )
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
