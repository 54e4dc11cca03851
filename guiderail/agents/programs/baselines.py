"""The networks that `program` is compared with. All see and remember through a `Visuomotor`."""

from typing import Any, cast

import numpy as np
import torch
from gymnasium.spaces import flatdim
from torch import Tensor

from guiderail.agents.baselines.mdn import Mixture
from guiderail.agents.core.checkpoint import nested, under
from guiderail.agents.core.problem import Problem
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Training, Use
from guiderail.agents.nn.agent import NeuralAgent
from guiderail.agents.nn.torch_settings import one_thread, seeded
from guiderail.agents.programs.agent import steps_of
from guiderail.agents.programs.visuomotor import Visuomotor
from guiderail.agents.switching import SwitchingDensityNetwork, find_laws, refit_laws
from guiderail.arrays import Array, Floats, Mask, Tree
from guiderail.text import aligned


class RecurrentSettings(Settings):
    hidden: int = 128
    updates: int = 60
    """For each demonstration."""
    learning_rate: float = 1e-2
    stretch: int = 48


class RecurrentMixtureSettings(RecurrentSettings):
    components: int = 5
    min_noise: float = 0.05


class RecurrentCloning(NeuralAgent):
    """The talk's convolutional network, with a memory that can span the whole episode."""

    uses = frozenset({Use.DEMONSTRATIONS})
    TUNED_AS = "bc"
    settings: RecurrentSettings
    network: Visuomotor

    def __init__(self, problem: Problem, settings: Any = None) -> None:
        super().__init__(problem, settings)
        self._joints, self._scale = flatdim(problem.action_space), cast(float, problem.action_scale)
        self._build(self._output_size())

    def _build(self, outputs: int) -> None:
        with seeded(self.problem.seed):
            self.network = Visuomotor(self._joints, outputs, self.settings.hidden)

    def _output_size(self) -> int:
        return self._joints

    def _targets(self, angles: list[Floats], velocities: list[Floats]) -> list[Floats]:
        return velocities

    def _loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return torch.nn.functional.smooth_l1_loss(outputs, targets, beta=0.1)

    def _velocities(self, outputs: Tensor, angles: Tensor) -> Tensor:
        return outputs

    def fit(self, training: Training) -> None:
        shown = training.demonstrations(training.budget.demonstrations)
        episodes = (steps_of(each, self.problem) for each in shown)
        images, angles, velocities = map(list, zip(*episodes, strict=True))
        targets = self._targets(angles, velocities)
        with seeded(self.problem.seed):
            self.network.learn(
                images,
                angles,
                targets,
                self._loss,
                updates=self.settings.updates * len(images),
                rate=self.settings.learning_rate,
                stretch=self.settings.stretch,
                progress=training.progress,
            )
            self._finish(images, angles, velocities)

    def _finish(self, images: list[Array], angles: list[Floats], velocities: list[Floats]) -> None:
        """Whatever else is learned once the network has been."""

    def begin(self, batch_size: int) -> None:
        self._state = self.network.blank(batch_size)

    def act(self, observations: Tree, starting: Mask) -> Array:
        images, angles = (torch.tensor(observations[k]) for k in ("image", "proprioception"))
        self._state[torch.tensor(starting)] = 0
        with torch.no_grad(), one_thread():
            outputs, self._state = self.network(images[:, None], angles[:, None], self._state)
            velocities = self._velocities(outputs[:, 0], angles)
        return (velocities.numpy() / self._scale).clip(-1, 1).astype(np.float32)

    def describe_network(self) -> str:
        count = self.weight_count
        return f"A recurrent network of {count:,} weights sees the images and the joint angles."

    def explain(self) -> str:
        return (
            f"{self.describe_network()}\nIt holds no program and no goals that could be read out."
        )


class RecurrentMixture(RecurrentCloning):
    TUNED_AS = "mdn"
    settings: RecurrentMixtureSettings

    @property
    def _mixture(self) -> Mixture:
        return Mixture(self.settings.components, self.settings.min_noise)

    def _output_size(self) -> int:
        return self._mixture.size(self._joints)

    def _loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return self._mixture.loss(outputs, targets)

    def _velocities(self, outputs: Tensor, angles: Tensor) -> Tensor:
        return self._mixture.heaviest(outputs)[0]

    def explain(self) -> str:
        return f"{self.describe_network()}\n{self._mixture}"


class RecurrentSwitching(RecurrentCloning):
    """A switching density network: the recurrent network only picks one of some laws."""

    laws: SwitchingDensityNetwork

    TUNED_AS = "sdn"
    settings: RecurrentSettings

    def _means(self, angles: Tensor) -> Tensor:
        return self.laws.means(angles.double()[:, None], angles[:, :0])

    @torch.no_grad()
    def _targets(self, angles: list[Floats], velocities: list[Floats]) -> list[Floats]:
        """Each law's log-density of each step. The gate is then sized for those laws."""
        limits = (-self._scale, self._scale)
        self.laws = find_laws(angles, velocities, limits=limits, seed=self.problem.seed)
        self._build(self.laws.design.modes)
        return [
            self.laws.log_density(self._means(torch.tensor(x)), torch.tensor(u).double()).numpy()
            for x, u in zip(angles, velocities, strict=True)
        ]

    def _loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return -(outputs.log_softmax(dim=1) + targets).logsumexp(dim=1).mean()

    @torch.no_grad()
    def _finish(self, images: list[Array], angles: list[Floats], velocities: list[Floats]) -> None:
        """Without a gate, a rare law had also taken passing steps of the others."""
        logits = [
            self.network(torch.tensor(seen)[None], torch.tensor(poses)[None])[0][0]
            for seen, poses in zip(images, angles, strict=True)
        ]
        refit_laws(self.laws, angles, velocities, torch.cat(logits).double().log_softmax(dim=1))

    def _velocities(self, outputs: Tensor, angles: Tensor) -> Tensor:
        self._modes = outputs.argmax(dim=1)
        return self._means(angles)[torch.arange(len(angles)), self._modes]

    def estimate(self) -> dict[str, Array]:
        goals = self.laws.goals()
        return {
            "mode": self._modes.numpy(),
            "goals": np.broadcast_to(goals, (len(self._modes), *goals.shape)),
        }

    def weights(self) -> dict[str, Array]:
        return nested(gate=super().weights(), laws=self.laws.arrays())

    def set_weights(self, weights: dict[str, Array]) -> None:
        self.laws = SwitchingDensityNetwork.from_arrays(under("laws", weights))
        self._build(self.laws.design.modes)
        super().set_weights(under("gate", weights))

    def explain(self) -> str:
        gains = np.median(self.laws.gains()["P"].diagonal(0, 1, 2), axis=1)
        rows = [
            [str(mode), f"{gain:.1f}", *(f"{angle:z.2f}" for angle in goal)]
            for mode, (gain, goal) in enumerate(zip(gains, self.laws.goals(), strict=True))
        ]
        header = ["mode", "median gain", *(f"joint{k}" for k in range(1, self._joints + 1))]
        lines = [self.describe_network(), "It picks one of these laws, gain·(goal − angle):"]
        return "\n".join([*lines, *aligned([header, *rows])])
