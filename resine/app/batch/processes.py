"""Starting processes that work for this one, and end with it."""

import atexit
import gc
import math
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from multiprocessing.process import BaseProcess
from pathlib import Path

SPAWN = multiprocessing.get_context("spawn")  # Forking is unsafe once threads run.

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_YOUNG_OBJECTS = 20_000  # between collections; Python's default is 700 or 2000


@cache
def collect_garbage_rarely() -> None:
    """Visiting the lasting objects of Numba's and TensorFlow's imports slows every start."""
    gc.set_threshold(_YOUNG_OBJECTS)
    atexit.register(gc.freeze)


def core_count() -> int:
    """The cores this process may use, which in a container are fewer than the machine has."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores or 1, math.ceil(int(quota) / int(period)))
    return cores or 1


def start_process(target: Callable[..., None], *arguments: object) -> BaseProcess:
    process = SPAWN.Process(target=_run, args=(target, *arguments), daemon=True)
    # What a worker needs from its first instruction: one BLAS thread, and deafness to Ctrl-C.
    with ExitStack() as undo:
        for name in _THREAD_VARIABLES:
            if name not in os.environ:
                os.environ[name] = "1"
                undo.callback(os.environ.pop, name)
        if threading.current_thread() is threading.main_thread():
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            undo.callback(signal.signal, signal.SIGINT, handler)
        process.start()
    return process


def follow_parent() -> None:
    """Leave Ctrl-C to the parent, and exit when it does, even if it is killed."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()


def _run(target: Callable[..., None], *arguments: object) -> None:
    follow_parent()
    collect_garbage_rarely()
    target(*arguments)
