"""The benchmark's `sdn`: the library, told which readings are the state and which the context."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from guiderail.agents.core.agent import Agent
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Training, Use
from guiderail.agents.switching.controller import Controller
from guiderail.agents.switching.description import describe
from guiderail.agents.switching.learning import learn_switching
from guiderail.agents.switching.network import SwitchingDensityNetwork
from guiderail.arrays import Array, Floats, Mask
from guiderail.envs import suitcase
from guiderail.envs.core import arm


@dataclass(frozen=True, kw_only=True)
class Plant:
    """What an environment's page says of the thing that is controlled."""

    state: Callable[[Floats], Floats]
    states: tuple[str, ...]
    actions: tuple[str, ...]


_JOINTS = tuple(f"joint{number}" for number in range(1, arm.JOINTS + 1))
_PLANTS = {
    "pendulum": Plant(
        state=lambda seen: np.column_stack([np.arctan2(seen[:, 1], seen[:, 0]), seen[:, 2]]),
        states=("angle", "speed"),
        actions=("torque",),
    ),
    "suitcase": Plant(
        state=lambda seen: seen[:, suitcase.Suitcase.STATE["joint_angles"]],
        states=_JOINTS,
        actions=_JOINTS,
    ),
}


class SwitchingSettings(Settings):
    gate: tuple[str, ...] | None = None
    """The slices of the observation that the gate reads; None for all."""
    context: tuple[str, ...] = ()
    """The slices that goals depend on, as they were at the start of the episode."""
    modes: int | None = None
    law: str = "P"
    window: int = 10
    diagonal: bool = False
    goal_degree: int = 2
    training: str = "likelihood"
    updates: int = 4000


class Switching(Agent):
    uses = frozenset({Use.DEMONSTRATIONS})
    TUNED_AS = "sdn"
    SEARCH = {"window": (5, 20), "goal_degree": (1, 3)}
    settings: SwitchingSettings
    network: SwitchingDensityNetwork

    @property
    def _plant(self) -> Plant:
        return _PLANTS[self.problem.task.removesuffix("-hard")]

    def _gate_inputs(self, observations: Floats) -> Floats:
        return observations[:, self.problem.layout.columns(self.settings.gate)]

    def _context(self, observations: Floats) -> Floats:
        return observations[:, self.problem.layout.columns(self.settings.context)]

    def fit(self, training: Training) -> None:
        plant, episodes = self._plant, training.demonstrations(training.budget.demonstrations)
        scale: Any = self.problem.action_scale
        seen = [episode.observations[:-1] for episode in episodes]
        context = [self._context(each[:1]).repeat(len(each), axis=0) for each in seen]
        self.network = learn_switching(
            [plant.state(each) for each in seen],
            [scale * episode.actions for episode in episodes],
            [self._gate_inputs(each) for each in seen],
            context=context if self.settings.context else None,
            period=self.problem.control_period,
            limits=(-scale, scale),
            seed=self.problem.seed,
            **self.settings.model_dump(exclude={"gate", "context"}),
        )

    def begin(self, batch_size: int) -> None:
        self._controller = Controller(self.network)
        self._first_context = np.zeros((batch_size, *self.network.design.context_shape))

    def act(self, observations: Floats, starting: Mask) -> Array:
        self._first_context[starting] = self._context(observations[starting])
        inputs = self._plant.state(observations), self._gate_inputs(observations)
        actions, self._modes = self._controller(*inputs, self._first_context, starting=starting)
        return (actions / self.problem.action_scale).astype(np.float32)

    def estimate(self) -> dict[str, Array]:
        if self.problem.task == "suitcase-hard":  # whose expert has no gains to compare with
            return {"mode": self._modes}
        design, learned = self.network.design, self.network.gains()
        if self._plant is _PLANTS["pendulum"]:
            gains = learned["P"][:, 0]
        else:
            none = np.zeros((design.modes, arm.JOINTS, arm.JOINTS))
            gains = np.stack([learned.get(term, none).diagonal(0, 1, 2) for term in "PID"], axis=1)
        return {
            "mode": self._modes,
            "gains": np.broadcast_to(gains, (len(self._modes), *gains.shape)),
            "goals": self.network.goals(self._first_context),
        }

    def explain(self) -> str:
        observations = self.problem.layout.names(self.settings.gate)
        return describe(self.network, self._plant.states, self._plant.actions, observations)

    def weights(self) -> dict[str, Array]:
        return self.network.arrays()

    def set_weights(self, weights: dict[str, Array]) -> None:
        self.network = SwitchingDensityNetwork.from_arrays(weights)
