"""Compiling kernels with Numba, and keeping them on disk only for as long as they are right."""

from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numba import njit

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def compiler(**options: Any) -> Callable[[Kernel], Kernel]:
    """`njit` without the GIL, and cached if there is anywhere to write.

    Numba freezes callees and constants into a kernel, but watches only the kernel's own file. It
    names a cache after the function, so here the function's name says what else went into it.
    """
    options |= {"nogil": True, "error_model": "numpy"}

    def decorate(function: Kernel) -> Kernel:
        function.__qualname__ += f"_{_ingredients(function)}"
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # no folder for a cache can be written
            return njit(**options)(function)

    return decorate


compiled = compiler()


def _ingredients(function: Callable[..., Any]) -> str:
    """A digest of the kernel's folder, and of the constants and kernels that its module has so far.

    So a constant or a kernel from another folder must be imported by its name.
    """
    digest = sha256(_sources(Path(function.__code__.co_filename).parent))
    for value in function.__globals__.values():
        if isinstance(value, int | float | np.number | np.ndarray) or _is_numbers(value):
            digest.update(np.asarray(value).tobytes())
        elif hasattr(value, "py_func"):
            digest.update(value.py_func.__qualname__.encode())
    return digest.hexdigest()[:8]


def _is_numbers(value: Any) -> bool:
    return isinstance(value, tuple) and all(isinstance(each, int | float) for each in value)


@cache
def _sources(folder: Path) -> bytes:
    return sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))).digest()
