"""A fork copies a MuJoCo batch but not its threads, and the copy would wait for them for ever."""

import ctypes
import os
from typing import Any, NoReturn
from weakref import WeakSet

import mujoco
from mujoco.batch import Batch

_THREADED: WeakSet[Any] = WeakSet()


def fork_safe_batch(model: mujoco.MjModel, size: int, threads: int) -> Batch:
    """With several threads, it raises in a forked child."""
    batch = Batch(model, size, threads)
    if batch.nthread > 1:
        _THREADED.add(batch)
    return batch


class _Inherited:
    def __getattr__(self, name: str) -> NoReturn:
        raise RuntimeError(
            "a forked child cannot use a batch that has several threads: make it in the child, "
            "use a copy.deepcopy of it there, or pass threads=1"
        )


def _disable_inherited() -> None:
    for batch in _THREADED:
        # Its destructor joins the threads too, so it must outlive even the interpreter.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(batch))
        batch.__class__ = _Inherited
    _THREADED.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disable_inherited)
