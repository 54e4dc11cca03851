"""A shield: it lets an action through if a backup law could still keep the limits after it.

This is model-predictive shielding (Bastani, 2021), except that an action that fails is moved only
as far as it must be, and not replaced by the backup's.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from guiderail.agents.safety.backups import BACKUPS, Backup
from guiderail.arrays import Array, Floats, Mask, Tree
from guiderail.choices import check_choice
from guiderail.envs.core.actions import continuous
from guiderail.envs.core.simulation import Simulation
from guiderail.stl.wrappers import with_entries

BUFFER = 2e-3
"""In SI units, to every limit: for rounding, and for what still moves at the backup's rest."""
_STRIDES, _HALVINGS = 8, 8  # together they find the boundary to within 0.001


class Shielded(NamedTuple):
    """For each of a batch."""

    actions: Floats
    """(N, 1)."""
    correction: Floats
    """How far the action was moved."""
    recoverable: Mask
    """Whether the guarantee holds. If it does at an episode's first step, it does at all."""

    @property
    def info(self) -> dict[str, Array]:
        return {"correction": self.correction, "recoverable": self.recoverable}


def shield(backup: Backup, truth: Mapping[str, Array], actions: Floats) -> Shielded:
    """The safe actions nearest to `actions`, (N, 1) in [−1, 1]; or the backup's if none is safe."""
    states, wanted = backup.state(truth), actions[:, 0].astype(float)
    chosen, recoverable = wanted.copy(), np.ones(len(wanted), bool)
    if (unsafe := backup.slack(states, wanted) < BUFFER).any():
        chosen[unsafe] = _nearest_safe(backup, states[unsafe], wanted[unsafe])
        recoverable[unsafe] = backup.slack(states[unsafe], chosen[unsafe]) >= 0
    return Shielded(chosen[:, None].astype(np.float32), np.abs(chosen - wanted), recoverable)


def _nearest_safe(backup: Backup, states: Floats, wanted: Floats) -> Floats:
    """The safe actions need not be one interval, so look both towards the backup's and away."""
    fallback = backup.law(states)
    ends = np.r_[fallback, np.where(fallback > wanted, -1.0, 1.0)]
    towards, away = np.split(
        _first_safe(backup, np.r_[states, states], np.r_[wanted, wanted], ends), 2
    )
    towards = np.where(np.isnan(towards), fallback, towards)
    return np.where(np.abs(away - wanted) < np.abs(towards - wanted), away, towards)


def _first_safe(backup: Backup, states: Floats, starts: Floats, ends: Floats) -> Floats:
    """Stride from each start to its end, and bisect the first stride that ends safely. Or NaN."""
    unsafe, safe, rows = starts.copy(), np.full(len(starts), np.nan), np.arange(len(starts))
    for tried in np.linspace(starts, ends, _STRIDES + 1)[1:]:
        passed = backup.slack(states[rows], tried[rows]) >= BUFFER
        found, rows = rows[passed], rows[~passed]
        safe[found], unsafe[rows] = tried[found], tried[rows]
    rows = np.flatnonzero(~np.isnan(safe))
    for _ in range(_HALVINGS):
        tried = (safe + unsafe) / 2
        passed = backup.slack(states[rows], tried[rows]) >= BUFFER
        safe[rows[passed]], unsafe[rows[~passed]] = tried[rows[passed]], tried[rows[~passed]]
    return safe


def check_conditions(simulation: Simulation) -> None:
    """The backups' guarantee is for prompt actions and the declared limits, or wider ones."""
    tighter = [k for k, v in simulation.limits.items() if v < (simulation.LIMITS[k].default or 0)]
    if tighter or simulation.action_delay:
        cause = f"a tighter {tighter[0]}" if tighter else "an action_delay"
        raise ValueError(f"the shield cannot keep its guarantee under {cause}")


def _backup_for(env: Any) -> Backup:
    core = env.unwrapped
    if env.action_space != core.action_space:
        raise ValueError("the shield must have the last word: put it inside any action wrapper")
    backup = BACKUPS[check_choice("shielded environment", core.spec and core.spec.id, BACKUPS)]
    check_conditions(core.simulation)
    return backup


def _at_reset(backup: Backup, core: Any) -> dict[str, Array]:
    """The keys of a step, which recorders such as Minari's need from the first info on."""
    states = backup.state(core.simulation.truth())
    recoverable = backup.slack(states, backup.law(states)) >= 0
    return {"correction": np.zeros(len(states)), "recoverable": recoverable}


class Shield(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Changes each action as little as keeps the limits, on the cart-pole or the pendulum.

    It reads the true state, and adds "correction" and "recoverable" to each info.
    """

    def __init__(self, env: gym.Env) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        self._backup = _backup_for(env)

    def reset(self, **kwargs: Any) -> tuple[Tree, dict[str, Any]]:
        observation, info = self.env.reset(**kwargs)
        entries = _at_reset(self._backup, self.unwrapped)
        return observation, info | {key: values.item() for key, values in entries.items()}

    def step(self, action: Array) -> tuple[Tree, Any, bool, bool, dict[str, Any]]:
        core: Any = self.unwrapped
        safe = shield(self._backup, core.simulation.truth(), continuous(action, (), 1))
        observation, reward, terminated, truncated, info = self.env.step(safe.actions[0])
        info = info | {key: values.item() for key, values in safe.info.items()}
        return observation, reward, terminated, truncated, info


class ShieldVector(gym.vector.VectorWrapper):
    """`Shield` for a vector environment, in any autoreset mode."""

    def __init__(self, envs: gym.vector.VectorEnv) -> None:
        super().__init__(envs)
        self._backup = _backup_for(envs)

    def reset(self, **kwargs: Any) -> tuple[Tree, dict[str, Any]]:
        observations, info = self.env.reset(**kwargs)
        return observations, with_entries(info, _at_reset(self._backup, self.unwrapped))

    def step(self, actions: Array) -> tuple[Tree, Array, Array, Array, dict[str, Any]]:
        core: Any = self.unwrapped
        safe = shield(self._backup, core.truth(), continuous(actions, (self.num_envs,), 1))
        observations, rewards, terminated, truncated, info = self.env.step(safe.actions)
        return observations, rewards, terminated, truncated, with_entries(info, safe.info)
