"""The first run after installing compiles the kernels: say so, and let idle cores help."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from resine import inference
from resine.app.batch.processes import start_process

NOTE = "compiling the sound kernels for this machine; this happens once, and takes some seconds"


@contextmanager
def noting_compilation(note: Callable[[str], None]) -> Iterator[None]:
    """Call `note` whenever this thread compiles a kernel that was not in the cache."""
    from numba.core import event

    thread = threading.get_ident()

    class Notifier(event.Listener):
        def on_start(self, _: event.Event) -> None:
            if threading.get_ident() == thread:
                note(NOTE)

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Notifier()):
        yield


@contextmanager
def compiling_ahead(stages: Sequence[str], core_count: int) -> Iterator[None]:
    """While one core works its way forward through the stages, the others start from the end."""
    count = min(core_count - 1, len(stages))
    helpers = [start_process(_rehearse, stages[::-1][index::count]) for index in range(count)]
    try:
        yield
    finally:
        for helper in helpers:
            helper.kill()
            helper.join()


def _rehearse(stages: Sequence[str]) -> None:
    with suppress(Exception):  # The job will meet any trouble itself, and report it.
        from resine.dsp.jit.cache import cache_root

        for stage in stages if cache_root() else ():
            getattr(inference.warm_up, stage)()
