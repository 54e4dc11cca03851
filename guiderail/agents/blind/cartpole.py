"""The cart-pole by linear regression on a coarse picture."""

import numpy as np
from scipy.ndimage import grey_opening

from guiderail.agents.blind.agent import Blind
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Training, Use
from guiderail.arrays import Array, Floats, Mask, Tree, take

_WIDEST = 0.8  # m. The cart is narrower, so whatever is wider is background.


class BlindBalancerSettings(Settings):
    view: float = 5.4
    """m across the picture, by which a set-point becomes a slide."""
    crop: float = 2.45
    """m from the middle, beyond which the picture is pooled apart and is not slid."""
    bands: int = 3
    knots: int = 3
    """The coarse picture's rows, and its columns on each side of the middle."""
    frames: int = 4
    past_actions: int = 0
    first_steps: int = 100
    """Of each demonstration. Once the expert has settled, the rest teaches little."""
    log10_ridge: float = -5.0
    gain: float = 1.0


class BlindBalancer(Blind):
    """It divides out the wall's colour, filters out the background, slides the picture sideways by
    the set-point, and regresses the demonstrated actions on the last few coarse pictures."""

    uses = frozenset({Use.DEMONSTRATIONS, Use.MODEL})
    settings: BlindBalancerSettings
    SEARCH = {
        "crop": (1.5, 2.6),
        "bands": (2, 8),
        "knots": (1, 6),
        "frames": (2, 16),
        "past_actions": (0, 16),
        "first_steps": (40, 500),
        "log10_ridge": (-9.0, -2.0),
        "gain": (0.5, 2.0),
    }
    TUNED = {"cartpole-hard": {"view": 6.75}}

    def fit(self, training: Training) -> None:
        inputs, targets = [], []
        for episode in training.demonstrations(training.budget.demonstrations):
            actions = episode.actions[: self.settings.first_steps]
            pictures, rest = self._features(take(episode.observations, np.s_[: len(actions)]))
            steps = np.arange(len(actions))[:, None]
            recent = pictures[(steps - np.arange(self.settings.frames)).clip(0)]
            before = np.r_[0, actions[:, 0]][(steps - np.arange(self.settings.past_actions)).clip(0)]
            inputs.append(_inputs(recent, before, rest))
            targets.append(actions)
        x, y = np.vstack(inputs), np.vstack(targets)
        gram = x.T @ x
        penalty = 10**self.settings.log10_ridge * gram.diagonal() + 1e-9
        self._coefficients = np.linalg.solve(gram + np.diag(penalty), x.T @ y)

    def _features(self, observations: Tree) -> tuple[Floats, Floats]:
        """The slid middle of the picture; and its unslid edges, with the set-point.

        Each is its right half less its left, since the task is mirror-symmetric.
        """
        settings, set_point = self.settings, observations["proprioception"]
        light = np.square(observations["image"], dtype=np.float32) @ np.ones(3, np.float32)
        height, width = light.shape[1:]
        darkness = 1 - light / np.median(light[:, ::3, ::3], axis=(1, 2), keepdims=True).clip(1)
        across = settings.view * ((np.arange(width) + 0.5) / width - 0.5)
        middle = np.abs(across) < settings.crop
        bands = _hats(np.linspace(0, settings.bands - 1, height), np.arange(settings.bands)).T
        edges = bands @ darkness @ (np.sign(across) * ~middle)

        darkness = darkness.clip(0)
        darkness -= grey_opening(darkness, (1, 1, round(_WIDEST / settings.view * width)))
        profiles = bands @ darkness * middle
        profiles /= profiles.sum(axis=2, keepdims=True) + 1e-3  # so that paint does not matter
        slid = (across - set_point) / settings.view * settings.knots
        knots = np.arange(1, settings.knots + 1)
        pictures = profiles @ (_hats(slid, knots) - _hats(-slid, knots))
        return pictures.reshape(len(light), -1), np.hstack([edges, set_point])

    def begin(self, batch_size: int) -> None:
        settings = self.settings
        self._recent = np.zeros((batch_size, settings.frames, settings.bands * settings.knots))
        self._before = np.zeros((batch_size, settings.past_actions))

    def act(self, observations: Tree, starting: Mask) -> Array:
        pictures, rest = self._features(observations)
        self._recent = np.hstack([pictures[:, None], self._recent[:, :-1]])
        self._recent[starting], self._before[starting] = pictures[starting, None], 0
        inputs = _inputs(self._recent, self._before, rest)
        actions = (self.settings.gain * inputs @ self._coefficients).clip(-1, 1)
        self._before = np.hstack([actions, self._before])[:, :-1]
        return actions.astype(np.float32)

    def weights(self) -> dict[str, Array]:
        return {"coefficients": self._coefficients}

    def set_weights(self, weights: dict[str, Array]) -> None:
        self._coefficients = weights["coefficients"]


def _hats(places: Floats, knots: Array) -> Floats:
    """The weights of bilinear pooling, (..., knots), for knots one unit apart."""
    return (1 - np.abs(places[..., None] - knots)).clip(0)


def _inputs(recent: Floats, before: Floats, rest: Floats) -> Floats:
    """From pictures, (n, frames, size), and actions, each with the newest first."""
    changes = np.diff(recent, axis=1).reshape(len(recent), -1)
    return np.hstack([recent[:, 0], changes, before, rest])
