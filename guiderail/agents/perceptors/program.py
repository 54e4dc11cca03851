"""ρ(σ): running a user's program, one copy for each episode."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces

from guiderail.arrays import Array, Floats, Mask

Program: TypeAlias = Callable[..., Any]
"""`program(symbols)`, or `program(symbols, told)` if the observation holds more than an image."""


class ProgramError(ValueError):
    """A program raised, or returned something that is not an action."""


class Programs:
    """An object gets a deep copy for each episode, which is its memory. A function is shared."""

    def __init__(self, program: Program, names: Sequence[str], space: spaces.Space) -> None:
        if not callable(program):
            raise ValueError(f"the program must be callable, got {program!r}")
        if not isinstance(space, spaces.Box | spaces.Discrete):
            raise ValueError(f"actions must be a Box or Discrete, not {space}")
        self._program, self._names, self._space = program, names, space
        self._copies: dict[int, Program] = {}

    def __call__(self, symbols: Array, told: Floats, starting: Mask) -> Array:
        for row in np.flatnonzero(starting).tolist():
            self._copies[row] = deepcopy(self._program)
        actions = []
        # Programs get copies, so that what one overwrites is not lost from an error's message.
        inputs = zip(symbols.copy(), *[told.copy()] * bool(told.size), strict=True)
        for row, given in enumerate(inputs):
            try:
                actions.append(self._copies[row](*given))
            except Exception as error:
                raise self._error(f"raised {error!r}", symbols[row], told[row]) from error
        if (batch := self._as_actions(actions)) is None:
            row = next(i for i, each in enumerate(actions) if self._as_actions([each]) is None)
            complaint = f"returned {actions[row]!r}, which is not in {self._space},"
            raise self._error(complaint, symbols[row], told[row])
        return batch

    def _as_actions(self, given: list[Any]) -> Array | None:
        space: Any = self._space
        try:
            actions = np.array([np.reshape(each, space.shape) for each in given])
            actions = actions.astype(space.dtype, casting="same_kind")
        except (TypeError, ValueError):
            return None
        if isinstance(space, spaces.Box):
            low, high = space.low, space.high
        else:
            low, high = space.start, space.start + space.n - 1
        return (
            actions if (np.isfinite(actions) & (low <= actions) & (actions <= high)).all() else None
        )

    def _error(self, complaint: str, symbols: Array, told: Floats) -> ProgramError:
        named = ", ".join(
            f"{name}={value:g}" for name, value in zip(self._names, symbols, strict=True)
        )
        rest = f", having been told {told.tolist()}" if told.size else ""
        return ProgramError(f"the program {complaint} on the symbols {named}{rest}")
