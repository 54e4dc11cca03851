"""PPO behind the shield, in training and in evaluation."""

from contextlib import closing
from copy import copy
from typing import Any

import gymnasium as gym

from guiderail.agents.baselines.ppo import PPO, PPOSettings
from guiderail.agents.core.agent import Agent
from guiderail.agents.core.search import Log
from guiderail.agents.core.training import Use
from guiderail.agents.safety.backups import BACKUPS, Backup
from guiderail.agents.safety.shield import check_conditions, shield
from guiderail.arrays import Array, Mask, Tree
from guiderail.envs.core.simulation import Simulation
from guiderail.tasks import task_named
from guiderail.tasks.core.task import Task


class ShieldedSettings(PPOSettings):
    cost_penalty: float = 0.0
    correction_penalty: float = 0.0
    """Reward lost per unit of correction. Without it, nothing teaches a policy to do without."""


class _TrainingShield(gym.vector.VectorWrapper):
    """For the runner's environments, which tell the truth through their info."""

    def __init__(self, envs: gym.vector.VectorEnv, backup: Backup, penalty: float) -> None:
        super().__init__(envs)
        self._backup, self._penalty = backup, penalty

    def reset(self, **kwargs: Any) -> tuple[Tree, dict[str, Any]]:
        observations, info = self.env.reset(**kwargs)
        self._truth = info.pop("truth")
        return observations, info

    def step(self, actions: Array) -> tuple[Tree, Array, Array, Array, dict[str, Any]]:
        safe = shield(self._backup, self._truth, actions)
        observations, rewards, terminated, truncated, info = self.env.step(safe.actions)
        self._truth = info.pop("truth")
        return observations, rewards - self._penalty * safe.correction, terminated, truncated, info


class ShieldedPPO(PPO):
    uses = frozenset({Use.REWARD, Use.MODEL, Use.COST, Use.TRUE_STATE})
    TUNED_AS = "ppo-shielded"
    FORMERLY = ("ShieldedVisualPPO",)
    SEARCH = {name: span for name, span in PPO.SEARCH.items() if "penalty" not in name} | {
        "correction_penalty": Log(0.1, 10.0)
    }
    settings: ShieldedSettings
    _simulation: Simulation | None = None

    @classmethod
    def check_suits(cls, task: Task) -> None:
        super().check_suits(task)
        with closing(gym.make(task.env_id, **task.env_options)) as env:
            check_conditions(env.get_wrapper_attr("simulation"))

    @property
    def _backup(self) -> Backup:
        return BACKUPS[task_named(self.problem.task).env_id]

    def _wrap(self, envs: gym.vector.VectorEnv) -> gym.vector.VectorEnv:
        return _TrainingShield(envs, self._backup, self.settings.correction_penalty)

    def watching(self, simulation: Simulation) -> Agent:
        check_conditions(simulation)
        watcher = copy(self)
        watcher._simulation, watcher._batch_size = simulation, 0
        return watcher

    def act(self, observations: Tree, starting: Mask) -> Array:
        if self._simulation is None:
            raise ValueError("the shield reads true state: call watching(env.unwrapped.simulation)")
        proposed = super().act(observations, starting)
        return shield(self._backup, self._simulation.truth(), proposed).actions

    def explain(self) -> str:
        return (
            f"{super().explain()}\n"
            "A shield, which alone reads the true state, moves any action that could lead to a "
            "broken limit."
        )
