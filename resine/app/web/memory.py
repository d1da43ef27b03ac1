"""Analysing a sound only once."""

import threading
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import fields
from pathlib import Path

from resine.files.reading import OnProgress
from resine.inference.convert import Analysed, Analyzer

_ANALYSES_KEPT = 2  # one for each mode


def analysis_key(analyzer: Analyzer) -> Hashable:
    is_forced = analyzer.mode == "auto" and analyzer.needs_one_pitch
    return is_forced, *(getattr(analyzer, field.name) for field in fields(Analyzer))


class Memory:
    """One sound's latest analyses. Making one holds up only those who wait for the same."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, Analysed] = {}
        self._making: dict[Hashable, threading.Lock] = defaultdict(threading.Lock)
        self._lock = threading.Lock()

    def recall(self, source: Path, analyzer: Analyzer, progress: OnProgress) -> Analysed:
        key = analysis_key(analyzer)
        with self._lock:
            making = self._making[key]
        with making:
            if not (found := self._kept.get(key)):
                found = analyzer.analyze(source, progress)
                found = found._replace(chunks=list(found.chunks))
            with self._lock:
                others = [item for item in self._kept.items() if item[0] != key]
                self._kept = dict([*others, (key, found)][-_ANALYSES_KEPT:])
        return found

    def forget(self) -> None:
        self._kept = {}
