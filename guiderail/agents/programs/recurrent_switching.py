"""The switching density network that `program` is compared with, which sees and remembers."""

from typing import cast

import numpy as np
import torch
from torch import Tensor

from guiderail.agents.baselines.bc import BehaviourCloning
from guiderail.agents.baselines.encoders import Examples
from guiderail.agents.core.checkpoint import nested, under
from guiderail.agents.core.training import Demonstration
from guiderail.agents.nn.torch_settings import seeded
from guiderail.agents.programs.agent import steps_of
from guiderail.agents.switching import SwitchingDensityNetwork, find_laws, refit_laws
from guiderail.arrays import Array, Mask, Tree, map_arrays
from guiderail.text import aligned


class RecurrentSwitching(BehaviourCloning):
    """The recurrent network only picks one of some laws."""

    TUNED_AS = "sdn"
    SEARCH = {name: BehaviourCloning.SEARCH[name] for name in ("learning_rate", "weight_decay")}
    laws: SwitchingDensityNetwork

    def _set_laws(self, laws: SwitchingDensityNetwork) -> None:
        """The gate is sized for them."""
        with seeded(self.problem.seed):
            self.laws, self.network = laws, self._build(self.encoder, laws.design.modes)

    def _means(self, angles: Tensor) -> Tensor:
        return self.laws.means(angles.double()[:, None], angles[:, :0])

    @torch.no_grad()
    def _examples(self, shown: list[Demonstration]) -> list[Examples]:
        """The targets are each law's log-density of each step."""
        steps = (steps_of(each, self.problem)[1:] for each in shown)
        self._shown = angles, velocities = tuple(map(list, zip(*steps, strict=True)))
        scale = cast(float, self.problem.action_scale)
        self._set_laws(
            find_laws(angles, velocities, limits=(-scale, scale), seed=self.problem.seed)
        )
        densities = (
            self.laws.log_density(self._means(torch.tensor(x)), torch.tensor(u).double())
            for x, u in zip(angles, velocities, strict=True)
        )
        inputs = (self.encoder.examples(each)[0] for each in shown)
        return [(seen, each.float().numpy()) for seen, each in zip(inputs, densities, strict=True)]

    def _loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return -(outputs.log_softmax(dim=1) + targets).logsumexp(dim=1).mean()

    @torch.no_grad()
    def _finish(self, episodes: list[Examples]) -> None:
        """Without a gate, a rare law had also taken passing steps of the others."""
        whole = (map_arrays(lambda a: torch.from_numpy(a)[None], seen) for seen, _ in episodes)
        logits = torch.cat([self.network.unroll(inputs)[0][0] for inputs in whole])
        angles, velocities = self._shown
        refit_laws(self.laws, angles, velocities, logits.double().log_softmax(dim=1))

    def act(self, observations: Tree, starting: Mask) -> Array:
        self._angles = torch.tensor(observations["proprioception"])
        return super().act(observations, starting)

    def _read(self, outputs: Tensor) -> Tensor:
        self._modes = outputs.argmax(dim=1)
        velocities = self._means(self._angles)[torch.arange(len(outputs)), self._modes]
        return velocities / torch.tensor(self.problem.action_scale * self.gain)

    def estimate(self) -> dict[str, Array]:
        goals = self.laws.goals()
        return {
            "mode": self._modes.numpy(),
            "goals": np.broadcast_to(goals, (len(self._modes), *goals.shape)),
        }

    def weights(self) -> dict[str, Array]:
        return nested(gate=super().weights(), laws=self.laws.arrays())

    def set_weights(self, weights: dict[str, Array]) -> None:
        self._set_laws(SwitchingDensityNetwork.from_arrays(under("laws", weights)))
        super().set_weights(under("gate", weights))

    def explain(self) -> str:
        gains = np.median(self.laws.gains()["P"].diagonal(0, 1, 2), axis=1)
        rows = [
            [str(mode), f"{gain:.1f}", *(f"{angle:z.2f}" for angle in goal)]
            for mode, (gain, goal) in enumerate(zip(gains, self.laws.goals(), strict=True))
        ]
        header = ["mode", "median gain", *(f"joint{k}" for k in range(1, len(rows[0]) - 1))]
        lines = [self.describe_network(), "It picks one of these laws, gain·(goal − angle):"]
        return "\n".join([*lines, *aligned([header, *rows])])
