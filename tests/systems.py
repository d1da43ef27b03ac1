"""Marks for the tests that need something of the system. `.ci/run` allows none to skip."""

import os
import shutil
import subprocess

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


def _can_isolate_network():
    command = ["unshare", "--map-root-user", "--net", "true"]
    return shutil.which("unshare") and subprocess.run(command, capture_output=True).returncode == 0


posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX's signals, pipes or limits")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")
needs_unshare = pytest.mark.skipif(
    not _can_isolate_network(), reason="needs unshare, and the right to make a network namespace"
)
