"""Starting TensorFlow quietly, with a chosen number of threads."""

import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec

from resine.core.errors import ResineError, lacking

_QUIET = "3"


def check_tensorflow() -> None:
    """Say why training cannot run here, before any work is done. This does not load TensorFlow."""
    if find_spec("tensorflow"):
        return
    if (sys.platform, platform.machine()) == ("darwin", "x86_64"):
        raise ResineError(
            "training needs TensorFlow, which is no longer made for Intel Macs; train on another "
            "computer and copy the folder here (on Apple silicon, use an arm64 Python)"
        )
    raise ResineError(lacking("training", "TensorFlow"))


def start_tensorflow(threads: int | None = None) -> None:
    """Call before anything else imports TensorFlow. TF_CPP_MIN_LOG_LEVEL=0 shows its log."""
    quiet = os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", _QUIET) == _QUIET
    os.environ["KERAS_BACKEND"] = "tensorflow"
    if platform.machine().lower() in ("x86_64", "amd64"):
        # TensorFlow leaves oneDNN off on some processors, where it doubles the convolutions' speed.
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    with _without_stderr() if quiet else nullcontext():
        import tensorflow as tf

        tf.config.list_physical_devices()

    tf.get_logger().setLevel("ERROR")
    if threads:
        tf.config.threading.set_intra_op_parallelism_threads(threads)
        tf.config.threading.set_inter_op_parallelism_threads(threads)


@contextmanager
def _without_stderr() -> Iterator[None]:
    """TensorFlow's libraries print notices as they load, before they read the log level."""
    sys.stderr.flush()
    saved, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(nowhere)
