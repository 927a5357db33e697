"""`@compiled`: numba where it is installed, and the same source as plain Python where it is not.

WORM_COMPILE=0, which `payback` sets for a short job, runs it plain with numba installed.
"""

import functools
import logging
import os
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from worm_common.compiling.cache import SOURCES
from worm_common.compiling.payback import SWITCH
from worm_common.compiling.plain_python import round_as_compiled

Function = TypeVar("Function", bound=Callable[..., Any])

JIT = (
    find_spec("numba") is not None
    and os.environ.get(SWITCH) != "0"
    and os.environ.get("NUMBA_DISABLE_JIT", "0") == "0"
)


def compiled(function: Function) -> Function:
    """Compile `function` on its first call and keep the machine code for later processes."""
    return _jit(function)


def inlined(function: Function) -> Function:
    """Like `compiled`, but merged into its callers.

    For the innermost loops, and for functions that take functions, which numba cannot cache.
    """
    return _jit(function, inline="always")


def kernel(function: Function) -> Function:
    """Like `compiled`, for code that allocates nothing: calls then skip the reference counts.

    Its entry point from Python is much of the time to compile, so other kernels call it without.
    """
    if not JIT:
        return _jit(function)
    from numba.extending import overload

    options: Any = {"_nrt": False, "no_cfunc_wrapper": True}
    dispatcher = _jit(function, **options)
    call: Any = functools.wraps(function)(lambda *arguments: dispatcher(*arguments))
    call.dispatcher, call.py_func = dispatcher, function
    overload(call, options | {"error_model": "numpy"}, strict=False)(lambda *arguments: function)
    return call


def precompile(function: Callable[..., Any], *arguments: Any) -> Callable[..., Any]:
    """Get a kernel ready for these arguments without running it, so that no call stalls.

    Return it for arguments of just these types, without the slow check of them.
    """
    dispatcher = getattr(function, "dispatcher", None)
    if dispatcher is None:
        return function
    return dispatcher.compile(tuple(map(dispatcher.typeof_pyval, arguments)))


def uncompiled(function: Function) -> Function:
    """Return the Python source of a compiled function, which can call any Python object."""
    return getattr(function, "py_func", function)


def _jit(function: Function, **options: Any) -> Function:
    if not JIT:
        round_as_compiled(function)
        return function
    import numba

    from worm_common.compiling.machine_code import cache_for

    _announce_compilation()
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    dispatcher._cache = cache_for(function)
    return dispatcher


@functools.cache
def _announce_compilation() -> None:
    from numba.core import event

    class Announcer(event.Listener):
        announced = False

        def on_start(self, event: Any) -> None:
            source = Path(event.data["dispatcher"].py_func.__code__.co_filename)
            if not self.announced and source.is_relative_to(SOURCES):
                self.announced = True
                logging.getLogger(__name__).warning("Compiling; later runs start at once.")

        def on_end(self, event: Any) -> None:
            """Required by numba."""

    event.register("numba:compile", Announcer())
