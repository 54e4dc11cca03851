"""Whole episodes, as a rollout leaves them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats, Tree, map_arrays, take
from guiderail.tasks.core.rollout import TimeStep, rollout


@dataclass(frozen=True, kw_only=True)
class Episode:
    """T steps. `reset(seed=seed)` followed by `actions` replays it exactly."""

    seed: int
    observations: Tree
    """(T + 1, ...), from the reset on; so are `truth`, `signals` and `margins`."""
    actions: Array
    """(T, ...); so are `rewards` and `costs`."""
    rewards: Floats
    costs: Floats
    truth: dict[str, Array]
    signals: dict[str, Floats]
    margins: dict[str, Floats]
    success: bool
    terminated: bool
    """False if time ran out."""

    def __len__(self) -> int:
        return len(self.actions)


def record(policy: Any, env_id: str, seeds: Sequence[int], **options: Any) -> Iterator[Episode]:
    """Any policy's episodes, in the order of their seeds."""
    return episodes_of(rollout(policy, env_id, seeds, **options), seeds)


def episodes_of(timesteps: Iterable[TimeStep], seeds: Sequence[int]) -> Iterator[Episode]:
    states: list[Tree] = []
    steps: list[Tree] = []
    for timestep in timesteps:
        simulation = timestep.envs.simulation
        states.append(
            {
                "observations": timestep.observations,
                "truth": simulation.truth(),
                "signals": simulation.signals(),
                "margins": simulation.margins(),
            }
        )
        if timestep.actions is not None:
            steps.append(
                {
                    "actions": np.array(timestep.actions),
                    "rewards": timestep.rewards,
                    "costs": timestep.info["cost"],
                    "success": timestep.info["is_success"],
                    "terminated": timestep.terminated,
                    "running": timestep.running,
                }
            )
        if timestep.last:
            yield from _split(states, steps, seeds[timestep.episodes])
            states, steps = [], []


def _split(states: list[Tree], steps: list[Tree], seeds: Sequence[int]) -> Iterator[Episode]:
    """Cut a batch's record, which lasts as long as its longest episode, into episodes."""
    all_states, all_steps = (
        map_arrays(lambda *arrays: np.stack(arrays, axis=1), *trees) for trees in (states, steps)
    )
    for i, length in enumerate(all_steps.pop("running").sum(axis=1)):
        own = take(all_steps, np.s_[i, :length])
        last = {flag: own.pop(flag)[-1].item() for flag in ("success", "terminated")}
        yield Episode(seed=seeds[i], **take(all_states, np.s_[i, : length + 1]), **own, **last)
