"""The baselines' encoder for masks: what those show of each object.

Masks come in no order, which an MLP could never learn from twenty scenes. So each object
takes one of six places by its hue, in the network's inputs and in its choice of what to pick.
"""

from dataclasses import replace

import numpy as np
from matplotlib.colors import rgb_to_hsv
from scipy.optimize import linear_sum_assignment

from guiderail.agents.baselines.encoders import Examples, StateEncoder, stacked
from guiderail.agents.baselines.history import HistorySettings, Stacker
from guiderail.agents.core.problem import Problem
from guiderail.agents.core.training import Demonstration
from guiderail.agents.relations.views import SIDE, views_of
from guiderail.arrays import Array, Floats, Ids, Mask, Tree
from guiderail.envs.arrange import hand
from guiderail.envs.arranging.words import OBJECTS
from guiderail.envs.core.actions import unit_box
from guiderail.envs.core.layout import Layout, Reading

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


class _Summaries(Stacker):
    """A `history` of summaries. It remembers the last scenes' hues, by which actions choose."""

    def __init__(self, history: Stacker) -> None:
        self._history, self.space, self.action_space = history, history.space, _ACTIONS

    def push(self, observations: Tree, actions: Array, starting: Mask) -> Floats:
        features, self._hues = summarised(observations)
        return self._history.push(features, actions, starting)

    def preview(self, observations: Tree, actions: Array, rows: Ids) -> Floats:
        return self._history.preview(summarised(observations)[0], actions, rows)

    def decode(self, actions: Array) -> Array:
        return np.hstack([np.take_along_axis(actions, self._hues, axis=1), actions[:, HUES:]])

    def encode(self, actions: Array) -> Array:
        return _by_hue(actions, self._hues)


def _by_hue(actions: Array, hues: Ids) -> Array:
    choices = np.full((len(actions), HUES), -1, np.float32)
    np.put_along_axis(choices, hues, actions[:, :OBJECTS], axis=1)
    return np.hstack([choices, actions[:, OBJECTS:]])


class ObjectEncoder(StateEncoder):
    def __init__(self, problem: Problem, settings: HistorySettings) -> None:
        seen = replace(problem, observation_space=_LAYOUT.space(), layout=_LAYOUT)
        super().__init__(replace(seen, action_space=_ACTIONS), settings)

    def stacker(self, batch_size: int) -> Stacker:
        return _Summaries(super().stacker(batch_size))

    def examples(self, shown: Demonstration) -> Examples:
        """Without its rests, at which a clone would stay for ever; and with each step of a carry
        sent straight to where it ends, which leaves a clone fewer steps in which to drift."""
        features, hues = summarised(shown.observations)
        actions = _by_hue(shown.actions, hues[:-1])
        moving = actions[:, :HUES].max(axis=1) > 0
        releases = np.append(np.flatnonzero(moving & (actions[:, -1] <= 0)), len(actions) - 1)
        ends = actions[releases[np.searchsorted(releases, np.flatnonzero(moving))]]
        return stacked(super().stacker(1), features[:-1][moving], ends), ends

    def describe(self) -> str:
        return f"each mask's place and outline, sorted by hue; {super().describe()}"
