"""The real ddsp and Praat, which tests compare with. A test skips where one has no wheel."""

import sys
import types
import warnings
from functools import cache

import pytest


@cache
def import_ddsp():
    # ddsp imports crepe, which no longer builds; nothing that the tests call uses it.
    sys.modules.setdefault("crepe", types.ModuleType("crepe"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return pytest.importorskip("ddsp")


def import_praat():
    return pytest.importorskip("parselmouth")
