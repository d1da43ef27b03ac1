"""The convert task, made to analyse a sound only once."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple, Self

from resine.app.batch.task import OnProgress
from resine.app.batch.tasks import ConvertTask
from resine.core.analysis import Analysis

_ANALYSES_KEPT = 2  # one for each mode


class Analysed(NamedTuple):
    chunks: list[Analysis]
    warnings: list[str]


class Memory:
    """One sound's latest analyses. Making one holds up only those who wait for the same."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, Analysed] = {}
        self._making: dict[Hashable, threading.Lock] = defaultdict(threading.Lock)
        self._lock = threading.Lock()

    def recall(self, key: Hashable, make: Callable[[], Analysed]) -> Analysed:
        with self._lock:
            making = self._making[key]
        with making:
            found = self._kept.get(key) or make()
            with self._lock:
                others = [item for item in self._kept.items() if item[0] != key]
                self._kept = dict([*others, (key, found)][-_ANALYSES_KEPT:])
        return found

    def forget(self) -> None:
        self._kept = {}


@dataclass(frozen=True, kw_only=True)
class RememberingTask(ConvertTask):
    """Everything after the analysis is `ConvertTask`'s own, so the output is the same."""

    memory: Memory = field(compare=False)

    @classmethod
    def like(cls, task: ConvertTask, memory: Memory, **changes: Any) -> Self:
        settings = {f.name: getattr(task, f.name) for f in fields(ConvertTask) if f.init}
        return cls(**{**settings, **changes}, memory=memory)

    @property
    def analysis_key(self) -> Hashable:
        return self.model, self.mode, self.mono, self.fmin_hz, self.fmax_hz

    def analysed(self, source: Path, progress: OnProgress = lambda share: None) -> Analysed:
        read = super()._chunks

        def make() -> Analysed:
            warnings: list[str] = []
            return Analysed(list(read(source, progress, warnings)), warnings)

        return self.memory.recall(self.analysis_key, make)

    def _chunks(
        self, source: Path, progress: OnProgress, warnings: list[str]
    ) -> Iterator[Analysis]:
        found = self.analysed(source, progress)
        warnings += found.warnings
        return iter(found.chunks)
