"""Compiling kernels that call each other across the files of a folder."""

from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

from numba import njit

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


@cache
def _digest(folder: Path) -> str:
    return sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))).hexdigest()


def compiler(**options: Any) -> Callable[[Kernel], Kernel]:
    """`njit` without the GIL, cached on disk for as long as the kernel's whole folder is unchanged.

    Numba itself watches only the kernel's own file, so after an upgrade it could run old callees.
    """

    def decorate(function: Kernel) -> Kernel:
        kernel: Any = njit(cache=True, nogil=True, error_model="numpy", **options)(function)
        kernel._cache._cache_file._source_stamp = _digest(
            Path(function.__code__.co_filename).parent
        )
        return kernel

    return decorate
