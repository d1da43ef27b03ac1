"""The first run after installing compiles the kernels: say so, and let one worker do it."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from numba.core import event

from resine.dsp import jit

NOTE = "compiling the sound kernels for this machine; this happens once and takes up to a minute"


@contextmanager
def noting_compilation(note: Callable[[str], None]) -> Iterator[None]:
    """Call `note` whenever this thread compiles a kernel that was not in the cache."""
    thread = threading.get_ident()

    class Notifier(event.Listener):
        def on_start(self, _: event.Event) -> None:
            if threading.get_ident() == thread:
                note(NOTE)

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Notifier()):
        yield


@cache
def take_turns_compiling() -> None:
    """Extend Numba's compiler lock over this machine's workers.

    Numba looks in its cache under that lock, so those who waited find the kernel there.
    """
    if sys.platform != "win32":
        event.register("numba:compiler_lock", _MachineLock())


class _MachineLock(event.Listener, threading.local):
    """A lock on one of Resine's own files; the system frees it if its holder is killed."""

    depth = 0

    def on_start(self, _: event.Event) -> None:
        import fcntl

        if self.depth == 0:
            self.file = Path(jit.__file__).open("rb")  # noqa: SIM115 (closed in on_end)
            with suppress(OSError):  # Where the disk has no locks, each worker compiles.
                fcntl.flock(self.file, fcntl.LOCK_EX)
        self.depth += 1

    def on_end(self, _: event.Event) -> None:
        if self.depth == 1:
            self.file.close()
        self.depth = max(self.depth - 1, 0)
