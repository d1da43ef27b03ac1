"""Analysing a sound only once."""

import threading
from collections.abc import Hashable
from pathlib import Path

from resine.app.batch.tasks import RecordingTask
from resine.inference.source import Source


def source_key(task: RecordingTask) -> Hashable:
    recipe = task.recipe
    return task.model, recipe.fmin, recipe.fmax, recipe.mono, recipe.lead_from


class Memory:
    """One sound as it was last opened, with all that has been found in it."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, Source] = {}
        self._lock = threading.Lock()

    def recall(self, path: Path, task: RecordingTask) -> Source:
        with self._lock:
            if (source := self._kept.get(key := source_key(task))) is None:
                source = task.open(path)
                source.keeps_chunks, self._kept = True, {key: source}
            return source

    def forget(self) -> None:
        self._kept = {}
