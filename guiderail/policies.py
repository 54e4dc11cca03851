"""Stable-Baselines3's `predict`, which every policy here speaks."""

from abc import ABC, abstractmethod
from typing import Any, Protocol

import numpy as np

from guiderail.arrays import Array, Mask, Tree, map_arrays


class Policy(Protocol):
    def predict(
        self,
        observation: Tree,
        state: Any = None,
        episode_start: Mask | None = None,
        deterministic: bool = True,
    ) -> tuple[Array, Any]: ...


def belief_of(policy: Any) -> dict[str, Array]:
    """A policy's `estimate()` after it has acted; empty if it has none."""
    return getattr(policy, "estimate", dict)() or {}


def first_belief(policy: Any) -> dict[str, Any]:
    """A copy of that for the first episode of the batch, without the batch axis."""
    return {name: np.array(values[0])[()] for name, values in belief_of(policy).items()}


def is_single(observation: Tree, space: Any) -> bool:
    """Whether an observation lacks the batch axis."""
    if isinstance(observation, dict) != (space.shape is None):
        raise ValueError(f"the observation is not of the kind in {space}; check obs_mode")
    if isinstance(observation, dict):
        key = next(iter(observation))
        return is_single(observation[key], space[key])
    return bool(observation.ndim == len(space.shape))


def as_batch(observation: Tree, space: Any) -> tuple[Tree, int, bool]:
    """Observations with a batch axis, their number, and whether that axis had to be added."""
    single = is_single(observation, space)
    batch = map_arrays(lambda array: array[None], observation) if single else observation
    return batch, len(next(iter(batch.values())) if isinstance(batch, dict) else batch), single


class Batched(ABC):
    """Gives `predict` to a policy that acts on batches, and keeps its memory itself."""

    _batch_size = 0

    @abstractmethod
    def _as_batch(self, observation: Tree) -> tuple[Tree, int, bool]:
        """`as_batch`, in its own observation space."""

    def begin(self, batch_size: int) -> None:  # noqa: B027
        """Make room for whatever is remembered during `batch_size` parallel episodes."""

    @abstractmethod
    def act(self, observations: Tree, starting: Mask) -> Array:
        """Actions for a batch. Forget the past of the rows where an episode is `starting`."""

    def explore(self, observations: Tree, starting: Mask) -> Array:
        """`act`, for a `predict` that is not deterministic."""
        return self.act(observations, starting)

    def predict(
        self,
        observation: Tree,
        state: Any = None,
        episode_start: Mask | None = None,
        deterministic: bool = True,
    ) -> tuple[Array, None]:
        """Act on one observation or a batch. `episode_start` must mark each first observation."""
        batch, size, single = self._as_batch(observation)
        starting = np.full(size, False if episode_start is None else episode_start, bool)
        if size != self._batch_size:
            self._batch_size = size
            self.begin(size)
            starting[:] = True
        actions = (self.act if deterministic else self.explore)(batch, starting)
        return (actions[0] if single else actions), None
