"""Swinging up by looking up what the demonstrations did."""

import numpy as np

from guiderail.agents.blind.agent import Blind
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Training, Use
from guiderail.arrays import Array, Floats, Mask


class NearestActionSettings(Settings):
    neighbours: int = 1
    speed_weight: float = 0.3
    """In the distance, beside the angle's cosine and sine."""
    reading: int | None = None
    """The entry of the observation whose slope tells it the gains. None reports no gains."""
    intercepts: list[list[float]] = []
    slopes: list[list[float]] = []
    """The gains are intercepts + slopes · the action's slope against that reading."""


class NearestAction(Blind):
    """It takes the mean action of the nearest demonstrated states, or of their mirror images."""

    uses = frozenset({Use.DEMONSTRATIONS})
    settings: NearestActionSettings
    SEARCH = {"neighbours": (1, 12), "speed_weight": (0.05, 1.0)}

    def fit(self, training: Training) -> None:
        episodes = training.demonstrations(training.budget.demonstrations)
        seen = np.concatenate([episode.observations[:-1] for episode in episodes])
        self.set_weights({"seen": seen, "actions": np.concatenate([e.actions for e in episodes])})

    def weights(self) -> dict[str, Array]:
        return self._table

    def set_weights(self, weights: dict[str, Array]) -> None:
        from scipy.spatial import KDTree  # SciPy is slow to import

        self._table, self._scale = weights, (1, 1, self.settings.speed_weight)
        seen, actions = weights["seen"] * self._scale, weights["actions"]
        self._tree, self._actions = (
            KDTree(np.r_[seen, seen * (1, -1, -1)]),
            np.r_[actions, -actions],
        )

    def act(self, observations: Floats, starting: Mask) -> Array:
        ranks = range(1, self.settings.neighbours + 1)
        return self._actions[self._tree.query(observations * self._scale, ranks)[1]].mean(axis=1)

    def slope(self, reading: int) -> float:
        """Of the demonstrated action against one reading, where the action is not saturated."""
        actions = self._table["actions"][:, 0]
        free = np.abs(actions) < 1
        return np.polyfit(self._table["seen"][free, reading], actions[free], 1)[0].item()

    def estimate(self) -> dict[str, Array] | None:
        if (settings := self.settings).reading is None:
            return None
        gains = settings.intercepts + np.multiply(settings.slopes, self.slope(settings.reading))
        return {"gains": np.broadcast_to(gains, (self._batch_size, *gains.shape))}
