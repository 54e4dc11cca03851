"""The environment behind `gym.make`: a batch of one, on one thread."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from guiderail.arrays import Array, Floats, Tree, take
from guiderail.envs.core.base import RENDER_MODES, VIDEO_SIZE, EnvBase
from guiderail.envs.core.simulation import StepOutcome

_ONLY = np.zeros(1, np.intp)


class Env(EnvBase, gym.Env):
    """One environment. Gymnasium's `TimeLimit`, which `gym.make` adds, truncates its episodes."""

    metadata: dict[str, Any] = {"render_modes": RENDER_MODES}

    def __init__(self, simulation: str, render_mode: str | None = None, **options: Any) -> None:
        super().__init__(simulation, render_mode, options, size=1, threads=1)
        self.observation_space = self.simulation.observation_space
        self.action_space = self.simulation.action_space

    # Gymnasium's `np_random` is the simulation's generator, so that saved states include it.
    @property
    def _np_random(self) -> Any:
        return self.simulation.generators[0]

    @_np_random.setter
    def _np_random(self, generator: Any) -> None:
        self.simulation.generators[0] = generator

    @property
    def _np_random_seed(self) -> Any:
        return self.simulation.seeds[0]

    @_np_random_seed.setter
    def _np_random_seed(self, seed: Any) -> None:
        self.simulation.seeds[0] = seed

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Tree, dict[str, Any]]:
        self.simulation.reset(_ONLY, [seed], options)
        self._show()
        return take(self.simulation.sense(), 0), _info(self.simulation.outcome())

    def step(self, action: ArrayLike) -> tuple[Tree, float, bool, bool, dict[str, Any]]:
        simulation = self.simulation
        reward = simulation.step(simulation.check_actions(action, batch=()))
        outcome = simulation.outcome()
        terminated = simulation.terminated(outcome)
        self._show()
        return (
            take(simulation.sense(), 0),
            reward.item(),
            terminated.item(),
            False,
            _info(outcome),
        )

    def render(self) -> Any:
        frames = self._frames()
        return None if frames is None else frames[0]

    def close(self) -> None:
        self._close_viewer()

    def constraint(self) -> tuple[Floats, Floats]:
        """The true A·y = b acting now on the action y. A has no rows if nothing constrains it."""
        rows, targets = self.simulation.constraint()
        return acting_rows(rows[0], targets[0])

    def truth(self) -> dict[str, Any]:
        """The hidden structure, by name."""
        return take(self.simulation.truth(), 0)

    def signals(self) -> dict[str, float]:
        """The named quantities that specifications speak of."""
        return {name: value.item() for name, value in self.simulation.signals().items()}

    def picture(
        self, view: str = "video", image_size: Sequence[int] = VIDEO_SIZE, *, shadows: bool = False
    ) -> dict[str, Array]:
        return take(super().picture(view, image_size, shadows=shadows), 0)


def acting_rows(rows: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """One environment's constraint, without the zero rows that pad a batch."""
    acting = rows.any(axis=1)
    return rows[acting], targets[acting]


def _info(outcome: StepOutcome) -> dict[str, Any]:
    return {
        "margins": {name: margin.item() for name, margin in outcome.margins.items()},
        "cost": outcome.cost.item(),
        "is_success": outcome.success.item(),
    }
