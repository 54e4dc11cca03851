"""The blind script of the inspection tasks."""

from typing import Any

import numpy as np
from matplotlib.colors import rgb_to_hsv

from guiderail.agents.blind.agent import Blind
from guiderail.agents.core.problem import Problem
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Demonstration, Training, Use
from guiderail.arrays import Array, Floats, Mask, Tree
from guiderail.envs.core.arm import downward_pose, downward_tool_position
from guiderail.envs.inspection.environment import tool_length

# Read off a picture: the objects' hues in degrees, and the table's colour.
_HUES, _TABLE = np.array([2, 129, 223, 53, 282]), np.array([0.27, 0.3, 0.35])
_HUE_WIDTH, _VIVID = 14, 0.55
_SPAN = 3  # steps over which a velocity is taken


class BlindInspectorSettings(Settings):
    lead: float = 0.2
    """How far a waypoint lies ahead of the demonstrator's, in multiples of its last three steps."""
    rank: int = 10
    """Of the waypoints' variation between demonstrations. The rest is taken for noise."""
    log_ridge: float = 0.0
    """Base 10, in square pixels."""
    gain: float = 3.0
    """1/s."""
    tolerance: float = 0.03
    """rad, within which it goes on to the next waypoint."""


def centroids(images: Array) -> Floats:
    """Where each hue and the table are in pictures whose white is balanced on the table."""
    height, width = images.shape[1:3]
    table = np.median(images[:, 2 * height // 3 :], axis=(1, 2), keepdims=True).clip(1)
    hue, saturation, value = np.moveaxis(rgb_to_hsv((images / table * _TABLE).clip(0, 1)), 3, 0)
    near = np.abs((360 * hue[..., None] - _HUES + 180) % 360 - 180) < _HUE_WIDTH
    vivid = saturation > _VIVID
    dark = (1.5 - value / _TABLE.max()).clip(0, 0.4) + 0.4 * vivid
    blobs = np.concatenate([near * vivid[..., None], dark.clip(0, 0.4)[..., None]], axis=3)
    offsets = np.indices((height, width)) - np.array([height, width])[:, None, None] / 2
    sums = np.einsum("nyxk,cyx->nck", blobs, offsets)
    return (sums / blobs.sum(axis=(1, 2)).clip(1e-6)[:, None]).reshape(len(images), -1)


class BlindInspector(Blind):
    """It replays the waypoints at which the demonstrations were rewarded, one after another,
    bent by a ridge regression on the centroids of the first picture's colours."""

    uses = frozenset({Use.DEMONSTRATIONS, Use.REWARD, Use.MODEL})
    settings: BlindInspectorSettings
    SEARCH = {
        "lead": (-0.2, 0.8),
        "rank": (4, 19),
        "log_ridge": (-2.0, 3.0),
        "gain": (1.0, 6.0),
        "tolerance": (0.005, 0.08),
    }

    def __init__(self, problem: Problem, settings: Any = None) -> None:
        super().__init__(problem, settings)
        self._length = tool_length()

    def fit(self, training: Training) -> None:
        shown = training.demonstrations(training.budget.demonstrations)
        stops = list(map(self._stops, shown))
        whole = [i for i, each in enumerate(stops) if len(each) == max(map(len, stops))]
        seen = centroids(np.array([shown[i].observations["image"][0] for i in whole]))
        route = np.array([stops[i] for i in whole])
        self._seen, self._route = seen.mean(axis=0), route.mean(axis=0)
        # The demonstrations all stop at one height, so only x and y bend.
        x, y = seen - self._seen, ((route - self._route) * (1, 1, 0)).reshape(len(whole), -1)
        modes = np.linalg.svd(y, full_matrices=False)[2][: self.settings.rank]
        ridge = 10**self.settings.log_ridge * np.eye(x.shape[1])
        self._slopes = np.linalg.solve(x.T @ x + ridge, x.T @ y @ modes.T @ modes)

    def _stops(self, shown: Demonstration) -> Floats:
        """In the tool's space, where they are nearer to linear in pixels than in the joints'."""
        path = downward_tool_position(shown.observations["proprioception"], self._length)
        paid = np.flatnonzero(np.asarray(shown.rewards) > 0.5) + 1
        ahead = path[np.minimum(paid + 1, len(path) - 1)]
        return ahead + self.settings.lead * (path[paid] - path[(paid - _SPAN).clip(0)])

    def begin(self, batch_size: int) -> None:
        self._routes = np.zeros((batch_size, *self._route.shape))
        self._next = np.zeros(batch_size, int)

    def act(self, observations: Tree, starting: Mask) -> Array:
        if not len(self._route):
            return np.zeros_like(observations["proprioception"])
        if starting.any():
            bends = (centroids(observations["image"][starting]) - self._seen) @ self._slopes
            self._routes[starting] = self._route + bends.reshape(len(bends), -1, 3)
            self._next[starting] = 0
        poses = downward_pose(self._routes[np.arange(len(starting)), self._next], self._length)
        errors = poses - observations["proprioception"]
        there = np.abs(errors).max(axis=1) < self.settings.tolerance
        self._next[:] = np.minimum(self._next + there, len(self._route) - 1)
        actions = self.settings.gain * errors / self.problem.action_scale
        return (actions / np.abs(actions).max(axis=1, keepdims=True).clip(1)).astype(np.float32)

    def weights(self) -> dict[str, Array]:
        return {"seen": self._seen, "route": self._route, "slopes": self._slopes}

    def set_weights(self, weights: dict[str, Array]) -> None:
        self._seen, self._route, self._slopes = (weights[k] for k in ("seen", "route", "slopes"))
