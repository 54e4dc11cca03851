"""Episodes of the scripted experts, regenerated from seeds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats, Tree, map_arrays, take
from guiderail.tasks import resolve, task_for
from guiderail.tasks.policy import Policy, Privileged
from guiderail.tasks.rollout import check_episodes, play
from guiderail.tasks.seeds import Stream, episode_seeds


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


def demonstrations(
    env_id: str, episodes: int = 20, *, seed: int = 0, **options: Any
) -> list[Episode]:
    """The expert's episodes, on starts that evaluation never uses. None is filtered out.

    `options` go to the environment, such as `control="joint"`.
    """
    return list(demonstrate(env_id, episodes, seed, **options))


def demonstrate(env_id: str, episodes: int, seed: int, **options: Any) -> Iterator[Episode]:
    """`demonstrations`, one at a time."""
    seeds = episode_seeds(seed, Stream.DEMONSTRATIONS, check_episodes(episodes))
    env_id, options = resolve(env_id, seed, **options)
    task = task_for(env_id)
    return record(task.expert, env_id, seeds, batch=task.batch, **options)


def record(
    policy: Policy | Privileged, env_id: str, seeds: Sequence[int], **options: Any
) -> Iterator[Episode]:
    """Any policy's episodes, in the order of their seeds."""
    states: list[Tree] = []
    steps: list[Tree] = []
    for moment in play(policy, env_id, seeds, **options):
        simulation = moment.envs.simulation
        states.append(
            {
                "observations": moment.observations,
                "truth": simulation.truth(),
                "signals": simulation.signals(),
                "margins": simulation.margins(),
            }
        )
        if moment.actions is not None:
            steps.append(
                {
                    "actions": np.array(moment.actions),
                    "rewards": moment.rewards,
                    "costs": moment.info["cost"],
                    "success": moment.info["is_success"],
                    "terminated": moment.terminated,
                    "running": moment.running,
                }
            )
        if moment.last:
            yield from _split(states, steps, seeds[moment.episodes])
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
