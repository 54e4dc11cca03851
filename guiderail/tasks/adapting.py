"""Making a `Policy` of what users have: a plain function, or an SB3 model and its normaliser."""

from collections.abc import Callable
from typing import Any

import numpy as np

from guiderail.arrays import Array, Tree, take
from guiderail.tasks.policy import Policy, Privileged


class OneByOne:
    """A function from one observation to one action, as in a Gymnasium loop.

    It may remember, so its episodes must be played one after another, in batches of one.
    """

    def __init__(self, function: Callable[[Tree], Any]) -> None:
        self._function = function
        if hasattr(function, "estimate"):
            self.estimate = lambda: take(function.estimate(), None)

    def predict(self, observation: Tree, *_: Any, **__: Any) -> tuple[Array, None]:
        return np.asarray(self._function(take(observation, 0)))[None], None


class Normalised:
    """An SB3 model's own `predict` leaves out the `VecNormalize` that it was trained behind."""

    def __init__(self, model: Any) -> None:
        self._model, self._normaliser = model, model.get_vec_normalize_env()

    def predict(self, observation: Tree, *others: Any, **options: Any) -> tuple[Array, Any]:
        return self._model.predict(self._normaliser.normalize_obs(observation), *others, **options)


def as_policy(given: Any) -> Policy | Privileged:
    if getattr(given, "get_vec_normalize_env", lambda: None)():
        return Normalised(given)
    if hasattr(given, "predict") or isinstance(given, Privileged):
        return given
    if callable(given):
        return OneByOne(given)
    raise ValueError(f"a policy must have SB3's predict(), or be a function; got {given!r}")
