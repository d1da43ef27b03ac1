"""The real ddsp package, which tests compare with."""

import sys
import types
import warnings
from functools import cache


@cache
def import_ddsp():
    # ddsp imports crepe, which no longer builds; nothing that the tests call uses it.
    sys.modules.setdefault("crepe", types.ModuleType("crepe"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import ddsp

    return ddsp
