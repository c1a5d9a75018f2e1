"""The kernel, compiled. It computes exactly what it does when interpreted, only faster.

numba keeps the machine code beside this package or, if that is read-only, in the user's cache
folder. Where neither can be written, each process compiles afresh.
"""

from collections.abc import Callable
from inspect import getsource, isfunction
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic, register_jitable

from pm_case.engine.kernel import moves, ordering, search, state, tables
from pm_digest import digest

_Function = TypeVar("_Function", bound=Callable[..., Any])
_types: Any = numba.types
_MODULES = (tables, moves, search, ordering)
# The kernel allocates nothing, so it can do without reference counts on its buffers.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


@intrinsic
def _with_pointers(_: object, given: Any) -> Any:
    """Tuples with each buffer in them reduced to its address.

    A buffer is seven words to pass, and each index into it is checked for a sign. With addresses
    there is far less to compile, and to run.
    """

    def bare(kind: Any) -> Any:
        if isinstance(kind, _types.BaseTuple):
            named = getattr(kind, "instance_class", None)
            return _types.BaseTuple.from_types(list(map(bare, kind)), named)
        return _types.CPointer(kind.dtype) if isinstance(kind, _types.Buffer) else kind

    def lower(context: Any, builder: Any, _: object, arguments: Any) -> Any:
        def convert(kind: Any, value: Any) -> Any:
            if isinstance(kind, _types.BaseTuple):
                members = (builder.extract_value(value, at) for at in range(len(kind)))
                return context.make_tuple(builder, bare(kind), list(map(convert, kind, members)))
            if isinstance(kind, _types.Buffer):
                return context.make_array(kind)(context, builder, value).data
            return value

        return convert(given, arguments[0])

    return bare(given)(given), lower


def _entry(function: _Function) -> _Function:
    def entry(*arguments: Any) -> Any:
        return function(*_with_pointers(arguments))  # type: ignore[call-arg]

    # numba files its cache under this name, and would notice a change to this module alone.
    entry.__qualname__ = f"{function.__name__}_{_VERSION}"
    try:
        return cast(_Function, numba.njit(cache=True, **_OPTIONS)(entry))
    except RuntimeError:  # no folder for the cache
        return cast(_Function, numba.njit(**_OPTIONS)(entry))


_VERSION = digest([getsource(module) for module in (state, *_MODULES)])[:12]
for _module in _MODULES:
    for _member in vars(_module).values():
        if isfunction(_member) and _member.__module__ == _module.__name__:
            register_jitable(forceinline=True, **_OPTIONS)(_member)

index_sets = _entry(tables.index_sets)
advance = _entry(search.advance)
place_row = _entry(ordering.place_row)
