"""Policies that read the true state: the scripted experts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from guiderail.arrays import Array, Mask, Tree
from guiderail.envs.core.simulation import Simulation
from guiderail.policies import Policy, is_single


@runtime_checkable
class Privileged(Protocol):
    """A policy that reads the true state, and so must be told whose."""

    def watching(self, simulation: Simulation) -> Policy: ...


@dataclass(frozen=True)
class Expert:
    """A scripted law from the true state of a `Simulation` to a batch of actions."""

    law: Callable[[Any], Array]
    simulation: Simulation | None = None

    def watching(self, simulation: Simulation) -> "Expert":
        return Expert(self.law, simulation)

    def act(self, simulation: Simulation) -> Array:
        """The law at the state in which the action will take effect, if actions are delayed."""
        if not simulation.action_delay:
            return self.law(simulation)
        now = simulation.get_state()
        space: Any = simulation.action_space
        for _ in range(simulation.action_delay):
            simulation.step(np.zeros((simulation.size, *space.shape), space.dtype))
        actions = np.array(self.law(simulation))
        simulation.set_state(now)
        return actions

    def predict(
        self,
        observation: Tree,
        state: Any = None,
        episode_start: Mask | None = None,
        deterministic: bool = True,
    ) -> tuple[Array, None]:
        """The action for the environment as it is now; `observation` only says if it is a batch."""
        if self.simulation is None:
            raise ValueError("this expert watches no environment: use guiderail.expert(env)")
        actions = self.act(self.simulation)
        single = is_single(observation, self.simulation.observation_space)
        return (actions[0] if single else actions), None
