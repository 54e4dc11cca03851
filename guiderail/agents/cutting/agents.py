"""Three ways to cut along one movement primitive: blind, by a force threshold, and by belief."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from guiderail.agents.core.agent import Agent
from guiderail.agents.core.checkpoint import nested, under
from guiderail.agents.core.problem import Problem
from guiderail.agents.core.search import Space, in_force, within
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Training, Use
from guiderail.agents.cutting import trials
from guiderail.agents.cutting.adapting import (
    ADAPTING_SEARCH,
    AdaptingCutter,
    AdaptingGains,
)
from guiderail.agents.cutting.knife import POSE, TORQUES, Knife
from guiderail.agents.cutting.medium import MediumClassifier
from guiderail.agents.cutting.primitive import MovementPrimitive
from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.core.kinematics import level_force
from guiderail.envs.cut.environment import KNIFE_LENGTH, STATIONS, Cut

_OFFSETS = np.linspace(-0.004, 0.002, 13)  # m
_CUTS_PER_OFFSET, _VEERING_CUTS = 64, 256
_BASES = 12
_FELT = 0.001  # m past the face, from where the edge is taken to be in the fruit


_REPLAYING = {"speed": (0.02, 0.05), "ahead": (0.003, 0.015)}
_CORRECTING = _REPLAYING | {"gain": (0.0, 1.5)}


class ReplaySettings(Settings):
    speed: float = 0.03
    """m/s."""
    ahead: float = 0.006
    """m, at which the knife aims for the path."""


class CorrectionSettings(ReplaySettings):
    gain: float = 0.5
    """rad of heading per unit of P − ½."""


class FollowingSettings(CorrectionSettings):
    adapting: AdaptingGains | None = None
    """With these it filters the boundary and the toughness in each cut, and uses no other gain."""


class ThresholdSettings(CorrectionSettings):
    threshold: float = 8.0
    """N."""


def _evenly_spaced(path: Floats) -> Floats:
    """At a steady speed. Where a demonstration starts from rest, its heading is ill defined."""
    travelled = np.r_[0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()]
    even = np.linspace(0, travelled[-1], len(path))
    return np.column_stack([np.interp(even, travelled, each) for each in path.T])


class _OnAPrimitive(Agent):
    settings: ReplaySettings
    primitive: MovementPrimitive

    def _learn_primitive(self, training: Training) -> None:
        """From the demonstration that is nearest to their mean: each had a boundary of its own."""
        shown = training.demonstrations(training.budget.demonstrations)
        paths = [episode.observations[:, POSE][:, :2] for episode in shown]
        depths = np.array([np.interp(STATIONS, *path.T) for path in paths])
        typical = np.abs(depths - depths.mean(axis=0)).max(axis=1).argmin()
        self.primitive = MovementPrimitive.fit(_evenly_spaced(paths[typical]), _BASES)

    def _new_knife(self, size: int) -> Knife:
        return Knife(
            self.problem,
            self.primitive.rollout(100),
            self.settings.speed,
            self.settings.ahead,
            size,
        )

    def begin(self, batch_size: int) -> None:
        self._knife = self._new_knife(batch_size)

    def estimate(self) -> dict[str, Array]:
        return {"boundary": self._knife.track()}

    def weights(self) -> dict[str, Array]:
        return nested(primitive=vars(self.primitive))

    def set_weights(self, weights: dict[str, Array]) -> None:
        self.primitive = MovementPrimitive(**under("primitive", weights))

    def explain(self) -> str:
        deepest = 1000 * self.primitive.rollout(100)[:, 1].max()
        return (
            f"Follows a movement primitive of {len(self.primitive.weights)} bases, which goes "
            f"{deepest:.1f} mm deep, at {1000 * self.settings.speed:.0f} mm/s."
        )


class Replaying(_OnAPrimitive):
    uses = frozenset({Use.REWARD, Use.COST, Use.DEMONSTRATIONS})
    offset = 0.0

    TUNED_AS = "dmp"
    SEARCH = _REPLAYING
    settings: ReplaySettings

    def fit(self, training: Training) -> None:
        self._learn_primitive(training)
        each = min(_CUTS_PER_OFFSET, training.budget.steps // trials.LONGEST // len(_OFFSETS))
        tried = _OFFSETS.repeat(each)
        cuts = trials.cut_once(
            training.envs(len(tried)), self._new_knife(len(tried)), lambda _: tried
        )
        rates = cuts.succeeded.reshape(len(_OFFSETS), each).mean(axis=1)
        # Each rate is noisy, and the true ones change smoothly.
        self.offset = _OFFSETS[np.convolve(rates, (1, 2, 3, 2, 1), "same").argmax()]

    def act(self, observations: Floats, starting: Mask) -> Array:
        poses = observations[:, POSE]
        return self._knife.act(poses, self._knife.towards(poses, self.offset), starting)

    def weights(self) -> dict[str, Array]:
        return super().weights() | {"offset": np.array(self.offset)}

    def set_weights(self, weights: dict[str, Array]) -> None:
        super().set_weights(weights)
        self.offset = weights["offset"].item()

    def explain(self) -> str:
        side = "peel" if self.offset > 0 else "pulp"
        best = f"{abs(1000 * self.offset):.1f} mm towards the {side}"
        return f"{super().explain()}\nIts best offset in trial cuts was {best}. It feels nothing."


class _Correcting(_OnAPrimitive):
    """Turns from the path towards the pulp, in proportion to P(peel) − ½."""

    settings: CorrectionSettings

    @abstractmethod
    def _in_peel(self, observations: Floats) -> Floats: ...

    def act(self, observations: Floats, starting: Mask) -> Array:
        poses, self._belief = observations[:, POSE], self._in_peel(observations)
        correction = self.settings.gain * (self._belief - 0.5) * (poses[:, 1] > _FELT)
        return self._knife.act(poses, self._knife.parallel(poses) - correction, starting)

    def estimate(self) -> dict[str, Array]:
        return super().estimate() | {"in_peel": self._belief}


class ForceThreshold(_Correcting):
    uses = frozenset({Use.DEMONSTRATIONS, Use.MODEL})
    TUNED_AS = "force-threshold"
    SEARCH = {**_CORRECTING, "threshold": (5.0, 14.0)}
    settings: ThresholdSettings

    def fit(self, training: Training) -> None:
        self._learn_primitive(training)

    def _in_peel(self, observations: Floats) -> Floats:
        angles, heading = observations[:, Cut.STATE["joint_angles"]], observations[:, POSE][:, 2]
        force = level_force(angles, observations[:, TORQUES], KNIFE_LENGTH)
        forward = force[:, 0] * np.sin(heading) + force[:, 1] * np.cos(heading)
        return (forward > self.settings.threshold).astype(float)

    def explain(self) -> str:
        return (
            f"{super().explain()}\nIt steers towards the pulp while the torques say that it pushes "
            f"with over {self.settings.threshold:g} N, and otherwise towards the peel."
        )


class _Classifying(_Correcting):
    """The paper's way, which holds for one toughness."""

    def fit(self, training: Training) -> None:
        self._learn_primitive(training)
        count = min(_VEERING_CUTS, training.budget.steps // trials.LONGEST)
        rng = np.random.default_rng(self.problem.seed)
        readings = trials.labelled_readings(training.envs(count), self._new_knife(count), rng)
        self.classifier = MediumClassifier.fit(*readings[:3], seed=self.problem.seed)
        self._report = (
            f"It learned from {len(readings.cuts)} readings of {len(set(readings.cuts))} trial "
            "cuts that veered until they jammed or tore.\n"
            f"Held out by cut: {MediumClassifier.held_out(*readings)}."
        )

    def _in_peel(self, observations: Floats) -> Floats:
        return self.classifier.probability(observations[:, TORQUES], observations[:, POSE][:, 2])

    def weights(self) -> dict[str, Array]:
        own = {"classifier": self.classifier.weights, "report": np.array(self._report)}
        return super().weights() | own

    def set_weights(self, weights: dict[str, Array]) -> None:
        super().set_weights(weights)
        self.classifier = MediumClassifier(weights["classifier"])
        self._report = str(weights["report"])

    def explain(self) -> str:
        return (
            f"{super().explain()}\nIt steers towards the pulp by the probability that the blade is "
            f"in peel, which it reads from the torques.\n{self._report}"
        )


class EdgeFollower(Agent):
    """By a filter if its settings have `adapting`, or else by a classifier."""

    uses = frozenset({Use.COST, Use.DEMONSTRATIONS, Use.MODEL})
    TUNED_AS = "edge-follower"
    SEARCH = {**_CORRECTING, **within("adapting", ADAPTING_SEARCH)}
    settings: FollowingSettings

    def __init__(self, problem: Problem, settings: Any = None) -> None:
        super().__init__(problem, settings)
        gains = self.settings.adapting
        self._way = (
            AdaptingCutter(problem, gains) if gains else _Classifying(problem, self.settings)
        )

    @classmethod
    def search_space(cls, problem: Problem) -> Space:
        return in_force(cls.SEARCH, cls.default_settings(problem.task), "adapting")

    def fit(self, training: Training) -> None:
        self._way.fit(training)

    def begin(self, batch_size: int) -> None:
        self._way.begin(batch_size)

    def act(self, observations: Floats, starting: Mask) -> Array:
        return self._way.act(observations, starting)

    def estimate(self) -> dict[str, Array]:
        return self._way.estimate()

    def assume(self, estimate: Mapping[str, Array]) -> None:
        self._way.assume(estimate)

    def explain(self) -> str:
        return self._way.explain()

    def weights(self) -> dict[str, Array]:
        return self._way.weights()

    def set_weights(self, weights: dict[str, Array]) -> None:
        self._way.set_weights(weights)
