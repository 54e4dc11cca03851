"""Running a trained network in a loop."""

import numpy as np
import torch
from numpy.typing import ArrayLike

from guiderail.agents.nn.torch_settings import one_thread
from guiderail.agents.switching.network import SwitchingDensityNetwork
from guiderail.agents.switching.steps import as_rows
from guiderail.arrays import Floats, Ids


class Controller:
    """A network with the memory that its I and D terms need, for one system or a batch."""

    def __init__(self, network: SwitchingDensityNetwork) -> None:
        self.network = network
        self._states = np.zeros((0, network.design.memory + 1, network.design.state_size))

    def __call__(
        self,
        state: ArrayLike,
        observation: ArrayLike | None = None,
        context: ArrayLike | None = None,
        *,
        starting: ArrayLike = False,
    ) -> tuple[Floats, Ids]:
        """The action and the mode. Pass `starting` with the first state of each later episode."""
        design, batch = self.network.design, np.shape(state)[:-1]
        states = as_rows("state", state, batch, (design.state_size,))
        if observation is None and design.gate_reads_states:
            observation = state
        observations = as_rows("observation", observation, batch, design.observation_shape)
        if context is None and design.context_shape == (0,):
            context = np.zeros((*batch, 0))
        contexts = as_rows("context", context, batch, design.context_shape)

        if len(states) != len(self._states):
            self._states, starting = np.zeros((len(states), *self._states.shape[1:])), True
        fresh = np.broadcast_to(np.asarray(starting, bool), batch).ravel()
        self._states = np.concatenate([self._states[:, 1:], states[:, None]], axis=1)
        self._states[fresh] = states[fresh, None]
        with torch.no_grad(), one_thread():
            inputs = map(torch.tensor, (self._states, observations, contexts))
            actions, modes = self.network.decide(*inputs)
        return actions.numpy().reshape(*batch, -1), modes.numpy().reshape(batch)[()]
