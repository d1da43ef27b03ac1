"""Compiling without the work whose result no one uses, which is about a third of it.

Numba optimises each subroutine and turns it into machine code, and then does both again in every
kernel that calls it. Here only the kernels get that treatment, and only once.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary

_WRAPPER, _ENVIRONMENT = "_ZN7cpython", "_ZN08NumbaEnv"  # how Numba's names for them begin
_OPTIMIZATION_LEVEL = 2  # Level 3 makes our kernels no faster.


@contextmanager
def optimizing_once(codegen: Any) -> Iterator[None]:
    """Hold Numba's compiler lock around this, so that other people's code compiles as usual."""
    usual, codegen._library_class = codegen._library_class, _Library
    try:
        yield
    finally:
        codegen._library_class = usual


class _Library(JITCodeLibrary):
    _is_subroutine = False

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        if any(function.name.startswith(_WRAPPER) for function in self._final_module.functions):
            passes, builder = self._codegen._module_pass_manager(opt=_OPTIMIZATION_LEVEL)
            passes.run(self._final_module, builder)
        else:
            self._is_subroutine = True

    def _finalize_final_module(self) -> None:
        if self._is_subroutine:
            # Its callers link the code. The engine gets only the variables that Numba will set.
            self._finalized = True
            variables = self._get_module_for_linking().global_variables
            kept = (str(each) for each in variables if each.name.startswith(_ENVIRONMENT))
            self._final_module = binding.parse_assembly("\n".join(kept))
        super()._finalize_final_module()
