"""The one way in for a policy: an object with `predict`, a function, or an SB3 model."""

from collections.abc import Callable
from inspect import signature
from typing import Any

import numpy as np
from gymnasium import spaces

from guiderail.arrays import Array, Tree, take
from guiderail.envs.core.simulation import Simulation
from guiderail.policies import Batched, Policy, belief_of
from guiderail.tasks.core.expert import Privileged


class Adapted:
    """A policy as a rollout drives it, with the given one's `estimate` and other hooks."""

    max_batch: int | None = None
    """The episodes that it plays at once, if it cannot take any number."""

    def __init__(self, given: Any) -> None:
        self.given = given

    def __getattr__(self, name: str) -> Any:
        if name not in ("estimate", "overruled", "prepare", "probe"):
            raise AttributeError(name)
        return getattr(self.given, name)

    def attach(self, simulation: Simulation) -> Policy:
        """What acts in a new batch of episodes."""
        self._begin(simulation)
        return self.given.watching(simulation) if isinstance(self.given, Privileged) else self.given

    def _begin(self, simulation: Simulation) -> None:
        check_spaces(getattr(self.given, "problem", self.given), simulation)
        if not isinstance(self.given, Batched) and _takes_nothing(
            getattr(self.given, "reset", None)
        ):
            self.given.reset()


class OneByOne(Adapted):
    """A function from one observation to one action, as in a Gymnasium loop.

    It may remember, so its episodes are played one after another. A method's `reset` and
    `estimate` are those of its object.
    """

    max_batch = 1

    def __init__(self, function: Callable[[Tree], Any]) -> None:
        super().__init__(getattr(function, "__self__", function))
        self._function = function

    def attach(self, simulation: Simulation) -> Policy:
        self._begin(simulation)
        return self

    def predict(self, observation: Tree, *_: Any, **__: Any) -> tuple[Array, None]:
        return np.asarray(self._function(take(observation, 0)))[None], None

    def overruled(self, actions: Array) -> None:
        if hasattr(self.given, "overruled"):
            self.given.overruled(actions[0])

    def estimate(self) -> dict[str, Array]:
        return {name: np.asarray(value)[None] for name, value in belief_of(self.given).items()}


def adapt(given: Any) -> Adapted:
    if hasattr(type(given), "pretrained_policy"):
        given = given.pretrained_policy
    if isinstance(given, Adapted):
        return given
    if hasattr(given, "get_vec_normalize_env"):
        from guiderail.tasks.core.sb3_models import adapt_model  # SB3 is slow to import

        return adapt_model(given)
    if hasattr(given, "predict") or isinstance(given, Privileged):
        return Adapted(given)
    if callable(given):
        return OneByOne(given)
    raise ValueError(f"a policy must have SB3's predict(), or be a function; got {given!r}")


def check_spaces(policy: Any, simulation: Simulation) -> None:
    """Refuse a policy that says it is for other spaces than the simulation's."""
    for name in ("observation_space", "action_space"):
        theirs, ours = getattr(policy, name, None), getattr(simulation, name)
        if isinstance(theirs, spaces.Space) and not _matches(theirs, ours):
            raise ValueError(
                f"the policy's {name} is {theirs}, and the environment's is {ours}. Pass the "
                "options that it was trained with, such as obs_mode; and give a loaded SB3 model "
                "its wrappers again, with env="
            )


def _matches(theirs: spaces.Space, ours: spaces.Space) -> bool:
    if isinstance(theirs, spaces.Dict) and isinstance(ours, spaces.Dict):
        return set(theirs) == set(ours) and all(_matches(theirs[key], ours[key]) for key in ours)
    if isinstance(ours, spaces.Box) and ours.dtype == np.uint8 and len(ours.shape) == 3:
        # SB3's policies take images with the channels first, and turn ours by themselves.
        return theirs in (ours, spaces.Box(0, 255, (ours.shape[2], *ours.shape[:2]), np.uint8))
    return theirs == ours


def _takes_nothing(function: Any) -> bool:
    try:
        signature(function).bind()
    except TypeError:
        return False
    return True
