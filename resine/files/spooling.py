"""Letting what a long recording gives wait on disk."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

_BYTES_IN_MEMORY = 2**25

Item = TypeVar("Item")


class Spool(Generic[Item]):
    """A stream that can be read many times. Its file has no name, so a crash leaves nothing."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._offsets = []
        self._lock = threading.Lock()  # Readers share the file's position.
        for item in items:
            self._offsets.append(self._file.tell())
            pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)

    def __iter__(self) -> Iterator[Item]:
        for offset in self._offsets:
            with self._lock:
                self._file.seek(offset)
                item = pickle.load(self._file)
            yield item
