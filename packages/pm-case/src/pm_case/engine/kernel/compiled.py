"""The kernel, compiled. It computes exactly what it does when interpreted, only faster.

numba keeps the machine code beside this package or, if that is read-only, in the user's cache
folder. Where neither can be written, each process compiles afresh.
"""

from collections.abc import Callable
from inspect import isfunction
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from pm_case.engine.kernel import moves, search, tables

_Function = TypeVar("_Function", bound=Callable[..., Any])
# The kernel allocates nothing, so it can do without reference counts on its buffers.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def _entry(function: _Function) -> _Function:
    try:
        return cast(_Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder for the cache
        return cast(_Function, numba.njit(**_OPTIONS)(function))


for _module in (tables, moves, search):
    for _member in vars(_module).values():
        if isfunction(_member) and _member.__module__ == _module.__name__:
            register_jitable(forceinline=True, **_OPTIONS)(_member)

index_sets = _entry(tables.index_sets)
advance = _entry(search.advance)
place_row = _entry(search.place_row)
