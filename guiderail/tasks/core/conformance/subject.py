"""The task under test, and what the checks do with it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils.env_checker import data_equivalence

from guiderail.arrays import Array, Tree
from guiderail.tasks.core.episodes import Episode, record
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.seeds import Stream, episode_seeds
from guiderail.tasks.core.task import Task


class ConformanceError(AssertionError):
    """A task fails a check."""


class NotApplicable(Exception):
    """The task lacks what a check is about."""


def expect(condition: Any, otherwise: str) -> None:
    if not condition:
        raise ConformanceError(otherwise)


def expect_same(first: Tree, second: Tree, otherwise: str) -> None:
    expect(data_equivalence(first, second, exact=True), otherwise)


def replay(env: Any, actions: Sequence[Array] | Array) -> list[Any]:
    return [env.step(action) for action in actions]


def random_actions(env: Any, steps: int) -> list[Array]:
    env.action_space.seed(0)
    return [env.action_space.sample() for _ in range(steps)]


def opposite(actions: Array) -> Array:
    """Actions that do something else: reversed, or if discrete, the first."""
    return -actions if actions.dtype.kind == "f" else 0 * actions


class Subject:
    """Its environments observe states, unless a check asks for pixels."""

    def __init__(self, task: Task) -> None:
        self.task = task.with_options(obs_mode="state")
        env = self.make()
        self.simulation, self.time_limit = env.unwrapped.simulation, env.spec.max_episode_steps
        self.discrete = isinstance(env.action_space, gym.spaces.Discrete)
        self.cameras = [camera.name for camera in self.simulation.physics.scene.cameras]
        self.obs_modes = ["state", *["pixels"] * ("observation" in self.cameras)]

    def make(self, **options: Any) -> Any:
        return gym.make(self.task.env_id, **{**self.task.env_options, **options})

    def make_vec(self, count: int, **options: Any) -> Any:
        return gym.make_vec(self.task.env_id, count, **{**self.task.env_options, **options})

    def without_conditions(self) -> "Subject":
        """With no delay and no blank reading, for the checks of what the simulation itself does."""
        return Subject(self.task.with_options(sensors=None, action_delay=0))

    def unless_it_departs(self, name: str) -> None:
        if name in self.simulation.DEPARTURES:
            raise NotApplicable(self.simulation.DEPARTURES[name])

    def expect_departures(self, ending: str, readings: set[str], otherwise: str) -> None:
        """These readings, and no others, are declared to depart."""
        declared = {name for name in self.simulation.DEPARTURES if name.endswith(ending)}
        found = {f"{name} {ending}" for name in readings}
        expect(
            found <= declared, f"{otherwise}; mend it, or list in DEPARTURES: {found - declared}"
        )
        expect(declared <= found, f"DEPARTURES lists what holds: {declared - found}")

    @property
    def expert(self) -> Expert:
        if self.task.expert is None:
            raise NotApplicable("the task has no expert")
        return self.task.expert

    def noisy(self, share: float) -> Expert:
        """The expert, with a share of its actions drawn at random; all of them if there is none."""
        space, rng, expert = self.make().action_space, np.random.default_rng(0), self.task.expert
        space.seed(0)

        def law(env: Any) -> Array:
            wanted: Any = expert.act(env) if expert else [None] * env.size
            return np.array(
                [space.sample() if a is None or rng.random() < share else a for a in wanted]
            )

        return Expert(law)

    def episodes(self, count: int, noise: float = 0.0, seed: int = 0) -> list[Episode]:
        seeds, task = episode_seeds(seed, Stream.DEMONSTRATIONS, count), self.task
        return list(
            record(self.noisy(noise), task.env_id, seeds, batch=task.batch, **task.env_options)
        )

    @cached_property
    def episode(self) -> Episode:
        """The longest of a few, since some are over in a step or two."""
        return max(self.episodes(8 if self.discrete else 1), key=len)

    def halfway(self, **options: Any) -> tuple[Any, Array]:
        """An environment halfway to the episode's success or end, and the actions that remain."""
        episode, env = self.episode, self.make(**options)
        env.reset(seed=episode.seed)
        success = [step[4]["is_success"] for step in replay(env, episode.actions)]
        half = [*success, True].index(True) // 2
        env.reset(seed=episode.seed)
        replay(env, episode.actions[:half])
        return env, episode.actions[half:]
