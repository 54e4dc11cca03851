"""The one loop that plays episodes: evaluation, demonstrations and videos all read it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, cast

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from guiderail.arrays import Array, Floats, Mask, Tree
from guiderail.envs import VectorEnv
from guiderail.tasks.core.adapting import adapt

MAX_EPISODES = 1_000_000
BATCH = 128


@dataclass(frozen=True, kw_only=True)
class TimeStep:
    """A batch of episodes just after a reset or a step. Arrays have the batch axis first."""

    envs: VectorEnv
    episodes: slice
    """Which of the seeds this batch plays."""
    observations: Tree
    info: dict[str, Any]
    running: Mask
    """The episodes that this step belongs to; the rest ended earlier."""
    actions: Array | None
    """What led here, or None after the reset."""
    rewards: Floats
    terminated: Mask
    truncated: Mask

    @property
    def ending(self) -> Mask:
        return self.running & (self.terminated | self.truncated)

    @property
    def last(self) -> bool:
        """Whether the batch's last episodes end here."""
        return bool((self.ending == self.running).all())


def check_episodes(episodes: int) -> int:
    if not 1 <= episodes <= MAX_EPISODES:
        raise ValueError(f"episodes must be from 1 to {MAX_EPISODES:,}, got {episodes}")
    return episodes


def rollout_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Without `autoreset_mode`: no episode here follows another, so it could only hide an end."""
    for name in options.keys() & {"num_envs", "vectorization_mode", "vector_kwargs", "wrappers"}:
        raise ValueError(f"{name} is no option of the environment: Guiderail makes its own batches")
    return {name: value for name, value in options.items() if name != "autoreset_mode"}


def rollout(
    policy: Any,
    env_id: str,
    seeds: Sequence[int],
    batch: int = BATCH,
    pins: Mapping[str, ArrayLike] | None = None,
    **options: Any,
) -> Iterator[TimeStep]:
    """Play one episode per seed, `batch` at a time. `options` go to `gym.make_vec`.

    `pins` are reset options, each with one value per seed.
    """
    policy, options = adapt(policy), rollout_options(options)
    batch = policy.max_batch or batch
    for first in range(0, len(seeds), batch):
        episodes = slice(first, min(first + batch, len(seeds)))
        size = episodes.stop - first
        with closing(cast(VectorEnv, gym.make_vec(env_id, size, **options))) as envs:
            actor = policy.attach(envs.simulation)
            pinned = {name: np.asarray(values)[episodes] for name, values in (pins or {}).items()}
            observations, info = envs.reset(seed=seeds[episodes], options=pinned)
            running, starting = np.ones(size, bool), np.ones(size, bool)
            terminated = truncated = np.zeros(size, bool)
            actions, rewards, state = None, cast(Floats, np.zeros(size)), None
            while True:
                yield TimeStep(
                    envs=envs,
                    episodes=episodes,
                    observations=observations,
                    info=info,
                    running=running,
                    actions=actions,
                    rewards=rewards,
                    terminated=terminated,
                    truncated=truncated,
                )
                ended = terminated | truncated
                running = running & ~ended
                if not running.any():
                    break
                actions, state = actor.predict(
                    observations, state=state, episode_start=starting, deterministic=True
                )
                observations, rewards, terminated, truncated, info = envs.step(actions)
                starting = ended  # those that had ended have now been reset
