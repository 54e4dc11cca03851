"""The block worlds by rote."""

from collections import Counter

import numpy as np
from gymnasium.spaces import flatdim
from scipy.ndimage import gaussian_filter1d

from guiderail.agents.blind.agent import Blind
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Training, Use
from guiderail.arrays import Array, Floats, Mask, Tree, map_arrays, take
from guiderail.envs.blocks.grid import WAIT

_NEIGHBOURS = 64


class NearestPictureSettings(Settings):
    red_floor: float = 1.5
    blue_floor: float = 2.0
    """Multiples of the grass's brightness, below which a pixel counts for nothing."""
    red_weight: float = 0.5
    blur: float = 1.0
    """Pixels."""
    goal_weight: float = 0.05
    heading_weight: float = 0.02
    wood_weight: float = 0.01
    """Of a difference in what it is told, beside a distance of 1 between unlike pictures."""
    bandwidth: float = 0.03
    """The extra distance at which a neighbour's vote has fallen to 1/e."""
    boredom: float = 0.5
    """The share of its votes that an action loses each time it is taken at the same picture."""


class NearestPicture(Blind):
    """It takes a vote among the demonstrated steps whose picture and goal are most like its own,
    with the light divided out, and tries something else where it has been before."""

    uses = frozenset({Use.DEMONSTRATIONS})
    settings: NearestPictureSettings
    SEARCH = {
        "red_floor": (0.0, 2.5),
        "blue_floor": (0.0, 2.8),
        "red_weight": (0.0, 2.0),
        "blur": (0.3, 3.0),
        "goal_weight": (0.0, 0.2),
        "heading_weight": (0.0, 0.1),
        "wood_weight": (0.0, 0.05),
        "bandwidth": (0.003, 0.1),
        "boredom": (0.0, 1.0),
    }

    def fit(self, training: Training) -> None:
        episodes = training.demonstrations(training.budget.demonstrations)
        moves = [np.flatnonzero(episode.actions != WAIT) for episode in episodes]
        seen = [take(e.observations, steps) for e, steps in zip(episodes, moves, strict=True)]
        actions = [e.actions[steps] for e, steps in zip(episodes, moves, strict=True)]
        pictures, told = self._features(map_arrays(lambda *parts: np.concatenate(parts), *seen))
        self.set_weights({"pictures": pictures, "told": told, "actions": np.concatenate(actions)})

    def _features(self, observations: Tree) -> tuple[Floats, Floats]:
        """Pictures of unit length, and the goal and the wood where it is told them."""
        settings, images = self.settings, _images(observations)
        # Red and blue: green tells little on grass.
        planes = images[..., ::2].transpose(0, 3, 1, 2).astype(np.float32, order="C")
        planes /= np.quantile(planes[..., ::3, ::3], 0.3, axis=(2, 3), keepdims=True).clip(1)
        planes -= np.array([settings.red_floor, settings.blue_floor], np.float32)[:, None, None]
        planes[:, 0] *= settings.red_weight
        rows, columns = (
            gaussian_filter1d(np.eye(side, dtype=np.float32), settings.blur, axis=0)[::2]
            for side in images.shape[1:3]
        )
        pictures = (rows @ planes.clip(0) @ columns.T).reshape(len(images), -1)
        pictures /= np.linalg.norm(pictures, axis=1, keepdims=True).clip(1e-6)
        told = np.zeros((len(images), 0), np.float32)
        return pictures, observations["proprioception"] if isinstance(observations, dict) else told

    def begin(self, batch_size: int) -> None:
        self._tried: list[Counter[tuple[int, int]]] = [Counter() for _ in range(batch_size)]

    def act(self, observations: Tree, starting: Mask) -> Array:
        settings, shown = self.settings, self._shown
        pictures, told = self._features(observations)
        distances = 1 - pictures @ shown["pictures"].T
        weights = [
            *[settings.goal_weight] * 2,
            settings.heading_weight,
            *[settings.wood_weight] * 2,
        ]
        for own, theirs, weight in zip(told.T, shown["told"].T, weights, strict=False):
            distances += weight * np.sqrt(np.abs(own[:, None] - theirs))
        count = min(_NEIGHBOURS, distances.shape[1])
        nearest = distances.argpartition(count - 1, axis=1)[:, :count]
        gaps = np.take_along_axis(distances, nearest, axis=1).astype(float)
        says = np.exp((gaps.min(axis=1, keepdims=True) - gaps) / settings.bandwidth)

        actions, choices = [], flatdim(self.problem.action_space)
        for row, image in enumerate(_images(observations)):
            tried, here = self._tried[row], hash(image.tobytes())
            if starting[row]:
                tried.clear()
            votes = np.bincount(shown["actions"][nearest[row]], says[row], choices)
            fresh = [(1 - settings.boredom) ** tried[here, each] for each in range(choices)]
            actions.append(int(np.argmax(votes * fresh)))
            tried[here, actions[-1]] += 1
        return np.array(actions)

    def weights(self) -> dict[str, Array]:
        return self._shown

    def set_weights(self, weights: dict[str, Array]) -> None:
        self._shown = weights


def _images(observations: Tree) -> Array:
    return observations["image"] if isinstance(observations, dict) else observations
