"""The blind script of the inspection tasks."""

import numpy as np
from matplotlib.colors import rgb_to_hsv

from guiderail.agents.blind.agent import Blind
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Demonstration, Training, Use
from guiderail.arrays import Array, Floats, Mask, Tree

# Read off a picture: the objects' hues in degrees, and the table's colour.
_HUES, _TABLE = np.array([2, 129, 223, 53, 282]), np.array([0.27, 0.3, 0.35])
_HUE_WIDTH, _VIVID = 14, 0.55
_SPAN = 3  # steps over which a velocity is taken


class BlindInspectorSettings(Settings):
    lead: float = 1.0
    """How far a pose lies ahead of the demonstrator's, in multiples of its last three steps."""
    rank: int = 10
    """Of the poses' variation between demonstrations. The rest is taken for noise."""
    log_ridge: float = 0.0
    """Base 10, in square pixels."""
    gain: float = 3.0
    """1/s."""
    tolerance: float = 0.03
    """rad, within which it goes on to the next pose."""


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
    """It replays the joint angles at which the demonstrations were rewarded, one after another,
    bent by a ridge regression on the centroids of the first picture's colours."""

    uses = frozenset({Use.DEMONSTRATIONS, Use.REWARD})
    settings: BlindInspectorSettings
    SEARCH = {
        "lead": (0.0, 2.0),
        "rank": (4, 19),
        "log_ridge": (-2.0, 3.0),
        "gain": (1.0, 6.0),
        "tolerance": (0.005, 0.08),
    }

    def fit(self, training: Training) -> None:
        shown = training.demonstrations(training.budget.demonstrations)
        stops = list(map(self._stops, shown))
        whole = [i for i, each in enumerate(stops) if len(each) == max(map(len, stops))]
        seen = centroids(np.array([shown[i].observations["image"][0] for i in whole]))
        poses = np.array([stops[i] for i in whole])
        self._seen, self._poses = seen.mean(axis=0), poses.mean(axis=0)
        x, y = seen - self._seen, (poses - self._poses).reshape(len(whole), -1)
        modes = np.linalg.svd(y, full_matrices=False)[2][: self.settings.rank]
        ridge = 10**self.settings.log_ridge * np.eye(x.shape[1])
        self._slopes = np.linalg.solve(x.T @ x + ridge, x.T @ y @ modes.T @ modes)

    def _stops(self, shown: Demonstration) -> Floats:
        angles = shown.observations["proprioception"]
        paid = np.flatnonzero(np.asarray(shown.rewards) > 0.5) + 1
        return angles[paid] + self.settings.lead * (angles[paid] - angles[(paid - _SPAN).clip(0)])

    def begin(self, batch_size: int) -> None:
        self._paths = np.zeros((batch_size, *self._poses.shape))
        self._next = np.zeros(batch_size, int)

    def act(self, observations: Tree, starting: Mask) -> Array:
        if starting.any():
            bends = (centroids(observations["image"][starting]) - self._seen) @ self._slopes
            self._paths[starting] = self._poses + bends.reshape(len(bends), *self._poses.shape)
            self._next[starting] = 0
        if not len(self._poses):
            return np.zeros_like(observations["proprioception"])
        errors = self._paths[np.arange(len(starting)), self._next] - observations["proprioception"]
        there = np.abs(errors).max(axis=1) < self.settings.tolerance
        self._next[:] = np.minimum(self._next + there, len(self._poses) - 1)
        actions = self.settings.gain * errors / self.problem.action_scale
        return (actions / np.abs(actions).max(axis=1, keepdims=True).clip(1)).astype(np.float32)

    def weights(self) -> dict[str, Array]:
        return {"seen": self._seen, "poses": self._poses, "slopes": self._slopes}

    def set_weights(self, weights: dict[str, Array]) -> None:
        self._seen, self._poses, self._slopes = (weights[k] for k in ("seen", "poses", "slopes"))
