"""`bc`, `ppo` and `sac` from masks: the usual networks, on what those show of each object.

Masks come in no order, which an MLP could never learn from twenty scenes. So each object
takes one of six places by its hue, in the network's inputs and in its choice of what to pick.
"""

from dataclasses import replace
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import batch_space
from matplotlib.colors import rgb_to_hsv
from scipy.optimize import linear_sum_assignment

from guiderail.agents.baselines.bc import BehaviourCloning
from guiderail.agents.baselines.history import FrameStack
from guiderail.agents.baselines.network import NetworkAgent
from guiderail.agents.baselines.ppo import PPO
from guiderail.agents.baselines.sac import SAC
from guiderail.agents.core.agent import Agent
from guiderail.agents.core.problem import Problem
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Demonstration, Training
from guiderail.agents.relations.views import SIDE, views_of
from guiderail.arrays import Array, Floats, Ids, Mask, Tree
from guiderail.envs.arrange import hand
from guiderail.envs.arranging.words import OBJECTS
from guiderail.envs.core.actions import unit_box
from guiderail.envs.core.layout import Layout, Reading
from guiderail.tasks.core.task import Task

HUES = 6
_LAYOUT = Layout(places=Reading(3 * HUES, -2.0, 2.0), outlines=Reading(6 * HUES, -2.0, 2.0))
_ACTIONS = unit_box(hand.SIZE - OBJECTS + HUES)
_Y, _X = np.indices((SIDE, SIDE)).reshape(2, -1) / (SIDE / 2) - 1 + 1 / SIDE
_R2 = _X**2 + _Y**2
_MOMENTS = np.column_stack([_X**0, _X**2 - _Y**2, _X * _Y, _R2, _X * _R2, _Y * _R2])


def summarised(scenes: Tree) -> tuple[Floats, Ids]:
    """By hue, each object's place and the moments of its outline; and by slot, its hue."""
    views = views_of(scenes)
    pixels = views.windows.reshape(*views.visible.shape, SIDE**2, -1)
    colours = np.ones(SIDE**2, np.float32) @ pixels[..., :3] / (255 * SIDE**2)
    nearness = np.cos(2 * np.pi * (rgb_to_hsv(colours)[..., :1] - np.arange(HUES) / HUES))
    nearness *= views.visible[..., None]
    hues = np.array([linear_sum_assignment(each, maximize=True)[1] for each in nearness])
    # A missing object is put amid the others, and has no outline.
    places: Array = np.tile([0.0, 0.0, 1.0], (len(hues), HUES, 1))
    outlines, rows = np.zeros((len(hues), HUES, _MOMENTS.shape[1])), np.arange(len(hues))[:, None]
    places[rows, hues] = np.where(views.visible[..., None], views.places, (0, 0, 1))
    outlines[rows, hues] = (pixels[..., 3] > 0) @ _MOMENTS / SIDE**2
    flat = {"places": places.reshape(len(hues), -1), "outlines": outlines.reshape(len(hues), -1)}
    return _LAYOUT.pack(flat), hues


def _by_slot(actions: Array, hues: Ids) -> Array:
    return np.hstack([np.take_along_axis(actions, hues, axis=1), actions[:, HUES:]])


class _Summaries:
    """A stacker that remembers only the last scenes' hues."""

    space = _LAYOUT.space()

    def push(self, observations: Tree, actions: Array, starting: Mask) -> Floats:
        features, self.hues = summarised(observations)
        return features

    def preview(self, observations: Tree, actions: Array, rows: Ids) -> Floats:
        return summarised(observations)[0]


class _Summarised(FrameStack):
    def __init__(self, envs: gym.vector.VectorEnv) -> None:
        self._summaries = _Summaries()
        super().__init__(envs, self._summaries)
        self.single_action_space, self.action_space = _ACTIONS, batch_space(_ACTIONS, self.num_envs)

    def step(self, actions: Array) -> tuple[Floats, Array, Array, Array, dict[str, Any]]:
        return super().step(_by_slot(actions, self._summaries.hues))


class _SummarisedTraining:
    def __init__(self, training: Training) -> None:
        self._training, self.budget = training, training.budget
        self.labelled, self.progress = training.labelled, training.progress

    def envs(self, count: int, **kind: bool) -> gym.vector.VectorEnv:
        return _Summarised(self._training.envs(count, **kind))

    def demonstrations(self, count: int) -> list[Demonstration]:
        return list(map(_summary, self._training.demonstrations(count)))


def _summary(shown: Demonstration) -> Demonstration:
    """Without its rests, at which a clone would stay for ever; and with each step of a carry sent
    straight to where it ends, which leaves a clone fewer steps in which to drift."""
    features, hues = summarised(shown.observations)
    choices = np.full((len(shown.actions), HUES), -1, np.float32)
    np.put_along_axis(choices, hues[:-1], shown.actions[:, :OBJECTS], axis=1)
    moving, actions = choices.max(axis=1) > 0, np.hstack([choices, shown.actions[:, OBJECTS:]])
    releases = np.append(np.flatnonzero(moving & (actions[:, -1] <= 0)), len(actions) - 1)
    ends = releases[np.searchsorted(releases, np.flatnonzero(moving))]
    return replace(shown, observations=features[np.append(moving, True)], actions=actions[ends])


class _OnObjects(Agent):
    INNER: ClassVar[type[NetworkAgent]]
    settings: Any

    def __init__(self, problem: Problem, settings: Any = None) -> None:
        super().__init__(problem, settings)
        seen = replace(problem, observation_space=_LAYOUT.space(), layout=_LAYOUT)
        self.inner = self.INNER(replace(seen, action_space=_ACTIONS), self.settings)

    @classmethod
    def default_settings(cls, task: str) -> Settings:
        return cls.INNER.default_settings(task)

    @classmethod
    def check_suits(cls, task: Task) -> None:
        cls.INNER.check_suits(task)

    def fit(self, training: Training) -> None:
        self.inner.fit(_SummarisedTraining(training))

    def act(self, observations: Tree, starting: Mask) -> Array:
        features, hues = summarised(observations)
        return _by_slot(self.inner.predict(features, episode_start=starting)[0], hues)

    def explain(self) -> str:
        return f"Each mask gives a place and an outline, sorted by hue.\n{self.inner.explain()}"

    def weights(self) -> dict[str, Array]:
        return self.inner.weights()

    def set_weights(self, weights: dict[str, Array]) -> None:
        self.inner.set_weights(weights)


class ObjectCloning(_OnObjects):
    INNER, uses = BehaviourCloning, BehaviourCloning.uses


class ObjectPPO(_OnObjects):
    INNER, uses = PPO, PPO.uses


class ObjectSAC(_OnObjects):
    INNER, uses = SAC, SAC.uses
