"""Compilation of the per-reading loops."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy.typing as npt
import platformdirs

Record: TypeAlias = Any
"""One element of a structured array. Compiled code reads and writes its fields as attributes."""

Array: TypeAlias = npt.NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Numba checks only a function's own file before it reuses machine code, so after an upgrade a
# caller could go on running the old rule of a callee. A folder per state of the source prevents it.
_source = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
numba.config.CACHE_DIR = str(
    Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("slopewatch"))
    / hashlib.sha256(_source).hexdigest()[:16]
)
_loop = partial(numba.njit, cache=True, nogil=True, error_model="numpy")


def compiled(function: Function) -> Function:
    """Compile a loop that Python calls, and keep its machine code for the next start."""
    return cast(Function, _loop(function))


def summing(function: Function) -> Function:
    """As `compiled`, but sums may be reordered to add several terms at once. NaN stays NaN."""
    return cast(Function, _loop(function, fastmath={"reassoc", "contract"}))


def inner(function: Function) -> Function:
    """Compile a function that only compiled code calls. Leaving out the wrapper compiles faster."""
    return cast(Function, numba.extending.register_jitable(error_model="numpy")(function))
