"""A recurrent student, by DAgger (Ross, Gordon and Bagnell, 2011).

The student plays, and the teacher, which reads the true state, says what it would have done at
each step. So the student also learns to mend its own mistakes, which no demonstration shows.
"""

import math
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt
from torch import Tensor

from guiderail.agents.baselines.encoders import Examples, joined
from guiderail.agents.baselines.imitation import ImitationSettings, Imitator
from guiderail.agents.core.search import Log
from guiderail.agents.core.training import Training, Use
from guiderail.agents.nn.loop import train
from guiderail.agents.nn.torch_settings import seeded
from guiderail.arrays import Array, Tree, map_arrays, take

_MOST_BYTES = 1_000_000_000  # of inputs that are kept
_MOST_PASSES = 8


class StudentSettings(ImitationSettings):
    hidden: tuple[PositiveInt, ...] = (128,)
    batch_size: PositiveInt = 1024
    huber: NonNegativeFloat = 0.02
    memory: NonNegativeInt | None = 96
    stretch: PositiveInt = 64
    envs: PositiveInt = 128
    rounds: PositiveInt = 24
    """Of playing and then learning. Together they take `budget_share` of the budget."""
    budget_share: float = Field(1.0, gt=0, le=1)
    guided_rounds: PositiveInt = 2
    """The first, in which the teacher plays."""
    kept_rounds: PositiveInt = 12
    """The latest, from which it learns."""
    updates: PositiveInt = 200
    """After each round, unless that would be more than eight passes over what it has kept."""
    pace: float = Field(1.0, gt=0, le=1)
    """The share of the teacher's continuous actions that it learns. A teacher is as fast as its
    knowledge allows, which may be too fast for a student that has yet to find things out."""
    action_noise: NonNegativeFloat = 0.02
    """The spread of the noise on what is played in training, as a share of `action_gain`."""


class TeacherStudent(Imitator):
    uses = frozenset({Use.TEACHER})
    TUNED_AS = "teacher-student"
    CONTINUOUS_ONLY = ("huber", "action_noise", "pace")
    SEARCH = {
        "learning_rate": Log(1e-3, 1e-2),
        "weight_decay": Log(1e-3, 0.3),
        "huber": Log(3e-3, 0.3),
        "action_noise": Log(3e-3, 0.2),
        "pace": (0.6, 1.0),
        "history": (1, 3),
        "past_actions": [False, True],
        "changes": [False, True],
    }
    settings: StudentSettings

    def fit(self, training: Training) -> None:
        settings = self.settings
        steps = max(int(settings.budget_share * training.budget.steps), 1)
        rounds = min(settings.rounds, max(steps // settings.stretch, 1))
        count = min(settings.envs, max(steps // (rounds * settings.stretch), 1))
        lessons = self._lessons(training.envs(count), steps // (rounds * count))
        kept: deque[list[Examples]] = deque(maxlen=settings.kept_rounds)

        def losses(done: float) -> Iterator[Tensor]:
            ended, unfinished = next(lessons)
            if not done:
                self._adapt(ended + unfinished)
            kept.append(ended)
            while len(kept) > 1 and sum(map(_size, kept)) > _MOST_BYTES:
                kept.popleft()
            episodes = [each for earlier in kept for each in earlier] + unfinished
            most = _MOST_PASSES * sum(len(targets) for _, targets in episodes) / settings.batch_size
            return islice(self._losses(episodes), min(settings.updates, math.ceil(most)))

        with seeded(self.problem.seed):
            train(self._optimiser(fused=True), rounds, losses, training.progress, clip=1.0)

    def _lessons(
        self, envs: gym.vector.VectorEnv, length: int
    ) -> Iterator[tuple[list[Examples], list[Examples]]]:
        """For each round of `length` steps, the episodes that ended and those that go on."""
        settings, random = self.settings, np.random.default_rng(self.problem.seed)
        pace = 1 if self.discrete else settings.pace
        self.begin(envs.num_envs)
        stacker, actions, starting = self._stacker, self._actions, np.ones(envs.num_envs, bool)
        (observations, info), begun = envs.reset(), [list[Examples]() for _ in starting]
        for number in range(settings.rounds):
            steps = []
            for _ in range(length):
                inputs = stacker.push(observations, actions, starting)
                actions = taught = stacker.encode(info["teacher"] * pace)
                if number >= settings.guided_rounds - 1:  # so that its memory is ready in time
                    with torch.no_grad():
                        own = self.choose(map_arrays(torch.from_numpy, inputs), starting)
                    actions = own if number >= settings.guided_rounds else taught
                if not self.discrete:
                    noise = random.normal(0, settings.action_noise, actions.shape)
                    actions = self.scaled(actions / self.gain + noise)
                observations, _, terminated, truncated, info = envs.step(stacker.decode(actions))
                starting = terminated | truncated
                steps.append({"inputs": inputs, "targets": self._targets(taught), "end": starting})
            played = map_arrays(lambda *each: np.stack(each, axis=1), *steps)
            ended = [e for n, own in enumerate(begun) for e in _cut(take(played, n), own)]
            yield ended, [_whole(pieces) for pieces in begun if pieces]


def _cut(played: dict[str, Any], begun: list[Examples]) -> Iterator[Examples]:
    """The episodes that end in one environment's steps. `begun` holds the pieces of the next."""
    ends = np.flatnonzero(played["end"]) + 1
    for start, stop in zip([0, *ends], [*ends, len(played["end"])], strict=True):
        if start < stop:
            begun.append((take(played["inputs"], np.s_[start:stop]), played["targets"][start:stop]))
            if played["end"][stop - 1]:
                yield _whole(begun)
                begun.clear()


def _whole(pieces: list[Examples]) -> tuple[Tree, Array]:
    return joined([inputs for inputs, _ in pieces]), joined([targets for _, targets in pieces])


def _size(episodes: list[Examples]) -> int:
    trees = (inputs for inputs, _ in episodes)
    return sum((each["frames"] if isinstance(each, dict) else each).nbytes for each in trees)
