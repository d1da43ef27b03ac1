"""The decorators that compile a function, with one setting for all.

This package and `simd.lanes` use Numba's internals, so pyproject.toml admits only the versions of
Numba that the tests have run on.
"""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from resine.dsp.jit.cache import KernelCache, cache_root
from resine.dsp.jit.linking import optimizing_once

Function = TypeVar("Function", bound=Callable[..., Any])

_SETTINGS: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_UNWRAPPED: dict[str, Any] = _SETTINGS | {"no_cpython_wrapper": True}


def kernel(function: Function) -> Function:
    """Python calls it. It is compiled on first use, and kept on disk if anywhere can be written."""
    compiled: Any = numba.njit(nogil=True, **_SETTINGS)(function)
    load_or_compile, held = compiled.compile, ExitStack()
    if cache_root():
        compiled._cache = KernelCache(function, held)

    def compile(signature: Any) -> Any:
        with global_compiler_lock, held:
            rtsys.initialize(compiled.targetctx)
            with optimizing_once(compiled.targetctx.codegen()):
                return load_or_compile(signature)

    compiled.compile = compile
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """Only compiled code can call it; it becomes part of each kernel that does."""
    return cast(Function, numba.njit(**_UNWRAPPED)(function))


def inlined(function: Function) -> Function:
    """A subroutine that is a step of an inner loop."""
    return cast(Function, numba.njit(forceinline=True, **_UNWRAPPED)(function))
