"""Keeping a run from depending on where it runs, or on what ran there before."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits


@contextmanager
def isolated(seed: int) -> Iterator[None]:
    """One thread, and the global generators seeded, for agents that draw from those.

    Afterwards the current folder is the one from before, wherever the agent went.
    """
    with threadpool_limits(1), chdir(Path.cwd()), ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        if "torch" in sys.modules:  # it is slow to import, and an agent that needs it has done so
            from guiderail.agents.nn.torch_settings import seeded

            stack.enter_context(seeded(seed))
        yield
