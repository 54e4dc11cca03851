"""The cart-pole by linear regression on a coarse picture."""

from typing import Any, cast

import numpy as np
from scipy.ndimage import grey_closing, maximum_filter1d

from guiderail.agents.blind.agent import Blind
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Training, Use
from guiderail.arrays import Array, Floats, Mask, Tree, map_arrays, take

_WIDE = 0.7  # m, a little more than the cart


class BlindBalancerSettings(Settings):
    view: float = 5.4
    """m across the picture, by which a set-point becomes a slide."""
    crop: float = 2.45
    """m from the middle, beyond which the picture is pooled apart and is not slid."""
    narrow: int = 4
    """Pixels. In the first picture, nothing narrower is taken for background."""
    dead_band: float = 0.0
    floor: float = 0.0
    """Shares of the wall's brightness: the least change, and the least darkness, that count."""
    persistence: float = 0.9
    threshold: float = 0.1
    reach: int = 4
    """Pixels from a column whose fading sum of changes is over that share of the largest."""
    bands: int = 4
    frames: int = 4
    past_actions: int = 0
    first_steps: int = 100
    """Of each demonstration. Once the expert has settled, the rest teaches little."""
    clean_share: float = 1.0
    """Of those steps: it learns from the ones whose bands look most as usual."""
    log10_ridge: float = -5.0
    gain: float = 1.0


class BlindBalancer(Blind):
    """It divides out the background, slides the picture sideways by the set-point, pools it into a
    few bands, and regresses the demonstrated actions on the last few such pictures."""

    uses = frozenset({Use.DEMONSTRATIONS, Use.MODEL})
    settings: BlindBalancerSettings
    _recent: Floats
    _before: Floats
    SEARCH = {
        "narrow": (2, 7),
        "dead_band": (0.0, 0.15),
        "floor": (0.0, 0.3),
        "persistence": (0.5, 1.0),
        "threshold": (0.01, 0.5),
        "reach": (1, 7),
        "bands": (3, 9),
        "frames": (2, 16),
        "past_actions": (0, 4),
        "first_steps": (40, 400),
        "clean_share": (0.03, 1.0),
        "log10_ridge": (-7.0, -1.0),
        "gain": (0.6, 2.0),
    }

    def fit(self, training: Training) -> None:
        settings, episodes = self.settings, training.demonstrations(training.budget.demonstrations)
        lengths, rows = np.array([len(episode.actions) for episode in episodes]), []
        self.begin(len(episodes))
        for step in range(min(settings.first_steps, lengths.max())):
            now = list(zip(episodes, np.minimum(step, lengths - 1), strict=True))
            seen = map_arrays(lambda *a: np.array(a), *(take(e.observations, t) for e, t in now))
            actions = np.array([episode.actions[t, 0] for episode, t in now])
            inputs = self._inputs(seen, np.full(len(now), step == 0))
            rows.append(np.c_[inputs, actions][step < lengths])
            self._before = _pushed(actions, self._before)
        table = np.vstack(rows)
        # Clutter shows as one band out of line with its neighbours.
        pictures = table[:, : settings.frames * settings.bands].reshape(
            len(table), -1, settings.bands
        )
        kinks = np.diff(pictures, 2)
        odd = np.abs(kinks - np.median(kinks, axis=0)).max(axis=(1, 2))
        x, y = np.hsplit(table[odd <= np.quantile(odd, settings.clean_share)], [-1])
        gram = x.T @ x
        penalty = 10**settings.log10_ridge * gram.diagonal() + 1e-9
        self._coefficients = np.linalg.solve(gram + np.diag(penalty), x.T @ y)

    def begin(self, batch_size: int) -> None:
        settings, space = self.settings, cast(Any, self.problem.observation_space)
        self._recent = np.zeros((batch_size, settings.frames, settings.bands))
        self._before = np.zeros((batch_size, settings.past_actions))
        height, width, _ = space["image"].shape
        self._background, self._last = np.ones((2, batch_size, height, width), np.float32)
        self._motion = np.zeros((batch_size, width), np.float32)

    def act(self, observations: Tree, starting: Mask) -> Array:
        inputs = self._inputs(observations, starting)
        actions = (self.settings.gain * inputs @ self._coefficients).clip(-1, 1)
        self._before = _pushed(actions[:, 0], self._before)
        return actions.astype(np.float32)

    def _foreground(self, light: Floats, starting: Mask) -> Floats:
        """How much darker each pixel is than it has been, near the columns that lately changed."""
        settings, (_, height, width) = self.settings, light.shape
        if starting.any():
            spans = settings.narrow, round(_WIDE / settings.view * width)
            parts = zip(np.hsplit(light[starting], [2 * height // 3]), spans, strict=True)
            self._background[starting] = np.hstack([grey_closing(a, (1, 1, k)) for a, k in parts])
            self._last[starting], self._motion[starting] = light[starting], 0
        changed = (np.abs(light - self._last) - settings.dead_band).clip(0)
        np.copyto(self._last, light, where=changed > 0)
        self._motion = settings.persistence * self._motion + changed.sum(axis=1)
        moving = self._motion >= settings.threshold * self._motion.max(axis=1, keepdims=True)
        near = maximum_filter1d(moving, 2 * settings.reach + 1)[:, None]
        self._background = np.maximum(self._background * near, light)
        darkness = (1 - light / self._background - settings.floor).clip(0)
        return darkness * self._motion.any(axis=1)[:, None, None]

    def _inputs(self, observations: Tree, starting: Mask) -> Floats:
        """The task is mirror-symmetric, so pooling weighs the right side against the left."""
        settings, set_point = self.settings, observations["proprioception"]
        light = np.square(observations["image"], dtype=np.float32) @ np.ones(3, np.float32) + 1
        light /= np.median(light[:, ::3, ::3], axis=(1, 2), keepdims=True)
        _, height, width = light.shape
        across = settings.view * ((np.arange(width) + 0.5) / width - 0.5)
        middle = np.abs(across) < settings.crop
        margins = (1 - light[:, -height // 3 :]).sum(axis=1) * ~middle
        edges = margins @ np.c_[np.sign(across), across]

        places = np.linspace(0, settings.bands - 1, height) - np.arange(settings.bands)[:, None]
        bands = (1 - np.abs(places)).clip(0) @ self._foreground(light, starting)
        bands /= bands.sum(axis=2, keepdims=True) + 1e-3  # so that paint does not matter
        pictures = (bands * (across - set_point)[:, None]).sum(axis=2)
        # Nothing shows until something has moved.
        fresh = starting | ~self._recent[:, 0].any(axis=1)
        self._recent = _pushed(pictures, self._recent)
        self._recent[fresh], self._before[starting] = pictures[fresh, None], 0
        changes = np.diff(self._recent, axis=1).reshape(len(light), -1)
        inputs = np.hstack([pictures, changes, self._before, edges, set_point])
        return inputs * pictures.any(axis=1, keepdims=True)

    def weights(self) -> dict[str, Array]:
        return {"coefficients": self._coefficients}

    def set_weights(self, weights: dict[str, Array]) -> None:
        self._coefficients = weights["coefficients"]


def _pushed(newest: Floats, recent: Floats) -> Floats:
    return np.hstack([newest[:, None], recent])[:, :-1]
