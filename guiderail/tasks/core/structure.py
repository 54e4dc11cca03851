"""Setting an agent's `estimate()` beside the environment's `truth()`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.policies import belief_of
from guiderail.tasks.core.rollout import TimeStep


@dataclass(frozen=True)
class StructureScore:
    """`measure(estimate, truth)` gives one score per episode, for all the episodes at once.

    An agent earns it only if its estimate has every key that is named here.
    """

    measure: Callable[[Mapping[str, Any], Mapping[str, Any]], Floats]
    at_end: tuple[str, ...] = ()
    """Read when an episode ends: (episodes, ...). The truth has all its other keys that way too."""
    each_step: tuple[str, ...] = ()
    """Read for each state that the agent acts on: a list of one (steps, ...) array per episode."""
    context: tuple[str, ...] = ()
    """Further keys that the truth has for each step, and that an estimate need not have."""
    guided: bool = False
    """Whether the agent watches noisy demonstrations for it, and its own actions are ignored. An
    agent that is scored on each step of its own episodes could keep to easy states."""
    stand_ins: Mapping[str, str] = field(default_factory=dict)
    """For some of those keys, another that is read if the estimate lacks the first."""
    replaces: str | None = None
    """An earlier score that flatters. Results keep it, and boards leave it out."""

    @property
    def keys(self) -> set[str]:
        return {*self.at_end, *self.each_step}


def with_stand_ins(
    belief: Mapping[str, Array], scores: Mapping[str, StructureScore]
) -> dict[str, Array]:
    """An estimate, with the keys that it lacks and that others of its keys stand in for."""
    pairs = (pair for score in scores.values() for pair in score.stand_ins.items())
    return {key: belief[other] for key, other in pairs if other in belief} | dict(belief)


def levenshtein(first: Sequence[Any] | Array, second: Sequence[Any] | Array) -> int:
    """The fewest insertions, deletions and replacements that turn one into the other."""
    others, places = np.asarray(second), np.arange(len(second) + 1)
    row = places
    for item in first:
        row = np.r_[row[0] + 1, np.minimum(row[1:] + 1, row[:-1] + (others != item))]
        row = np.minimum.accumulate(row - places) + places
    return int(row[-1])


class StructureScorer:
    """Collects, from the time steps of a rollout, what some scores need."""

    def __init__(self, policy: Any, scores: Mapping[str, StructureScore]) -> None:
        self._policy = policy
        self._scores = scores
        self._traced = {key for score in scores.values() for key in score.each_step}
        self._context = {key for score in scores.values() for key in score.context}
        self._kept = {key for score in scores.values() for key in score.at_end}
        self.believed: set[str] = set()
        """The keys that the policy's estimate has had, and those that they stand in for."""
        self._estimate: dict[str, list[Array]] = {}
        self._truth: dict[str, list[Array]] = {}

    def update(self, timestep: TimeStep) -> None:
        if not self._scores:
            return
        if timestep.actions is None:
            self._steps: list[tuple[dict[str, Array], dict[str, Array]]] = []
            self._ends: dict[int, tuple[int, dict[str, Array], dict[str, Array]]] = {}
            self._acted_on = timestep.envs.truth()
            return
        if not (self._traced or timestep.ending.any()) or not (belief := belief_of(self._policy)):
            return
        belief = with_stand_ins(belief, self._scores)
        self.believed |= belief.keys()
        truth = timestep.envs.truth()
        # The agent has not yet seen this step, so its belief is about the one before.
        traced = self._traced & belief.keys()
        true = {k: self._acted_on[k] for k in traced | self._context}
        self._steps.append(({k: np.array(belief[k]) for k in traced}, true))
        self._acted_on = truth
        for row in np.flatnonzero(timestep.ending).tolist():
            believed = {k: np.array(belief[k][row]) for k in self._kept & belief.keys()}
            self._ends[row] = (len(self._steps), believed, {k: truth[k][row] for k in truth})
        if timestep.last:
            self._close_batch()

    def _close_batch(self) -> None:
        for side, collected in enumerate((self._estimate, self._truth)):
            traces = {
                key: np.stack([step[side][key] for step in self._steps], axis=1)
                for key in self._steps[0][side]
            }
            for row, (length, *last) in sorted(self._ends.items()):
                episode = last[side] | {key: trace[row, :length] for key, trace in traces.items()}
                for key, value in episode.items():
                    collected.setdefault(key, []).append(value)

    def collected(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The estimate and the truth, as a score's `measure` takes them."""
        estimate, truth = (
            {k: v if k in self._traced | self._context else np.array(v) for k, v in side.items()}
            for side in (self._estimate, self._truth)
        )
        return estimate, truth

    def scores(self) -> dict[str, Floats]:
        estimate, truth = self.collected()
        return {
            name: score.measure(estimate, truth)
            for name, score in self._scores.items()
            if score.keys <= estimate.keys()
        }
