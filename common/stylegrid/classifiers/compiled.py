"""How every Numba kernel is compiled and cached."""

import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.codegen import get_host_cpu_features

from stylegrid.files import cache_folder

# Kernels allocate nothing, so they go without Numba's runtime, which a quick load does not set up.
# They release the GIL so that a worker's process can take its lease meanwhile.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

ZERO = cast(int, np.int64(0))
"""Starts a count that is passed to a helper. For a plain 0, Numba would compile that twice."""

LANES = 16 if not numba.config.CPU_NAME and "+avx512bw" in get_host_cpu_features() else 8
"""How many 32-bit numbers a kernel takes at once. More than a register holds would be slower."""

# Numba notices a change to a kernel's own file, but not to the helpers that are compiled into it.
_HELPERS = [
    path
    for pattern in ("compiled.py", "decision.py", "folded_data.py", "_kdtree/*.py")
    for path in sorted(Path(__file__).parent.glob(pattern))
]
_HELPERS_STAMP = zlib.crc32(b"".join(path.read_bytes() for path in _HELPERS), LANES)


class _SelfRepairingCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, except that a damaged or unwritable one only costs a compilation."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # Not by `super`, which first imports SciPy and all that compiling needs: half a second.
            if compiled := self._load_overload(signature, context):
                return compiled
        except Exception:
            # Saving reads the index first, so a damaged one must go.
            with suppress(OSError):
                self.flush()
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` at its first call, and keep the machine code for later processes."""
    function.__qualname__ += f"_{_HELPERS_STAMP:x}"
    dispatcher = numba.njit(**_OPTIONS)(function)
    try:
        dispatcher._cache = _SelfRepairingCache(function)
    except RuntimeError:
        # Neither the package nor the home folder is writable.
        numba.config.CACHE_DIR = str(cache_folder() / "kernels")
        with suppress(RuntimeError):
            dispatcher._cache = _SelfRepairingCache(function)
    return cast(Function, dispatcher)


@cache
def _announce_compiling() -> None:
    logging.getLogger(__name__).info("Compiling the classifiers, which takes a little while, once.")


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` into the kernels that call it."""
    return cast(
        Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    )
