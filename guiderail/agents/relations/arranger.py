"""Carrying out a demonstrated plan in a new scene."""

import json
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from scipy.stats import circmean

from guiderail.agents.core.checkpoint import Stored, nested, under
from guiderail.agents.relations.embedding import Perception, Relations
from guiderail.agents.relations.locating import Locator
from guiderail.agents.relations.planning import infer_plan
from guiderail.agents.weights import arrays_of, set_arrays
from guiderail.arrays import Array, Floats, Ids, Mask, Tree, take
from guiderail.envs.arrange.hand import NOTHING, THERE, Move, carry
from guiderail.envs.arrange.plans import Step, in_words
from guiderail.envs.arranging.words import GOALS, label_of
from guiderail.policies import Batched

_CLEARANCE = 0.08  # m from the base of the highest other object to that of a load
_SIGHTINGS = 15  # of a held object, whose median is the camera's shift
_ALOFT = 0.03  # m, from which nothing but the hand holds an object up
_PRESS = 0.02  # m below the lowest that was shown, since the hand stops on contact


class Arranger(Batched, Stored):
    """A policy for Arrange-v0 from pixels.

    For each of `steps` it has an offset, the subject's pose from the target's, and whether the
    demonstrator then kept hold. A goal's offset turns with its target; "left" and the like do not.
    """

    MARK = "plan.steps"

    def __init__(
        self,
        relations: Relations,
        locator: Locator,
        steps: Sequence[Step],
        offsets: Floats,
        holding: Mask,
        *,
        sighting: bool = True,
    ) -> None:
        self.sighting = sighting
        """Whether it finds the camera from what it holds, or takes it to be where it was."""
        self.relations, self.locator, self.steps = relations, locator, tuple(steps)
        self.offsets, self.holding = offsets, holding
        self.seen: Perception | None = None
        """What it made of the last observations."""

    @classmethod
    def shown(cls, relations: Relations, locator: Locator, demonstrations: Sequence[Tree]) -> Self:
        """From the demonstrations' pictures alone. If they share no plan, it does nothing."""
        plan, offsets, holding = infer_plan(relations, demonstrations), [], []
        for demonstration, changes in zip(demonstrations, plan.evidence, strict=True):
            if not changes:
                continue
            video = getattr(demonstration, "observations", demonstration)
            holding.append([a.move == b.move for a, b in pairwise(changes)] + [False])
            ends = [
                changes[i + 1].frame - 1 if kept else changes[i].move[-1]
                for i, kept in enumerate(holding[-1])
            ]
            # The target is taken from before the subject can hide it.
            before, after = (
                locator.poses(relations.perceive(take(video, frames)))
                for frames in ([change.move[0] for change in changes], ends)
            )
            offsets.append(
                [
                    _offset(after[i, change.subject], before[i, change.target], change.word)
                    for i, change in enumerate(changes)
                ]
            )
        if not offsets:
            return cls(relations, locator, (), np.zeros((0, 4)), np.zeros(0, bool))
        shown, kept = np.array(offsets), np.mean(holding, axis=0) > 0.5
        usual = np.c_[np.median(shown[..., :3], axis=0), circmean(shown[..., 3], axis=0)]
        usual[~kept, 2] = shown[:, ~kept, 2].min(axis=0) - _PRESS
        return cls(relations, locator, plan.steps, usual, kept)

    def __str__(self) -> str:
        return in_words(self.steps) or "The demonstrations share no plan, so it does nothing."

    def _as_batch(self, observation: Tree) -> tuple[Tree, int, bool]:
        if not isinstance(observation, dict) or "image" not in observation:
            raise ValueError('it needs pictures: make the environment with obs_mode="pixels"')
        single = observation["image"].ndim == 3
        batch = take(observation, None) if single else observation
        return batch, len(batch["image"]), single

    def begin(self, batch_size: int) -> None:
        self.due, self._carried = np.zeros(batch_size, int), np.full(batch_size, NOTHING)
        self._poses, self._goals, self._aims = np.zeros((3, batch_size, 4))
        self._offsets = np.full((batch_size, _SIGHTINGS, 3), np.nan)
        """From where a held object was seen to where it had been sent, the latest first."""
        self._heights, self._holding = np.zeros(batch_size), np.zeros(batch_size, bool)

    def act(self, observations: Tree, starting: Mask) -> Array:
        self.seen = seen = self.relations.perceive(observations)
        self.due[starting], self._carried[starting], self._holding[starting] = 0, NOTHING, False
        poses, self._offsets[starting] = self.locator.poses(seen), np.nan
        self._sight(poses, seen.visible)
        shifts = np.pad(
            np.ma.median(np.ma.masked_invalid(self._offsets), 1).filled(0), [(0, 0), (0, 1)]
        )
        for row in np.flatnonzero((self._carried == NOTHING) & bool(self.steps)).tolist():
            self._choose(row, seen, poses[row], shifts[row])
        objects, acting = self._carried.copy(), self._carried != NOTHING
        # Once it is over its goal it only goes down, whatever else it sees.
        there = np.linalg.norm(self._poses[:, :2] - self._aims[:, :2], axis=1) <= THERE
        self._aims[~there] = (self._goals + shifts)[~there]
        self._poses[:], arrived = carry(self._poses, self._aims, self._heights)
        arrived &= acting
        self._holding[:] = acting
        self._holding[arrived] = self.holding[self.due[arrived]]
        self.underway = self.due.copy()
        self.due += arrived
        self._carried[arrived] = NOTHING
        return Move(objects, self._poses, self._holding).actions()

    def _sight(self, poses: Floats, visible: Mask) -> None:
        """What the hand holds is where it was sent, which shows how far the camera has moved."""
        rows = np.flatnonzero(self._holding & (self._carried != NOTHING) & self.sighting)
        rows = rows[visible[rows, self._carried[rows]] & (self._poses[rows, 2] > _ALOFT)]
        self._offsets[rows, 1:] = self._offsets[rows, :-1]
        self._offsets[rows, 0] = (self._poses[rows] - poses[rows, self._carried[rows]])[:, :3]

    def _choose(self, row: int, seen: Perception, poses: Floats, shift: Floats) -> None:
        """Set out on the next step. After the last, go back to the first goal that has not held."""
        slots = self._slots(seen.objects.features[row], seen.visible[row])
        if self.due[row] == len(self.steps):
            undone = [
                number
                for number, (subject, word, target) in enumerate(self.steps)
                if word in GOALS
                and not self.holding[number]
                # What bears a later step is partly hidden, and could not be moved anyway.
                and subject not in (later.target for later in self.steps[number + 1 :])
                and seen.vectors[row, slots[subject], slots[target], label_of(word)[0]] < 0.5
            ]
            if not undone:
                return
            self.due[row] = undone[0]
        subject, word, target = self.steps[self.due[row]]
        self._carried[row] = slot = slots[subject]
        if not self._holding[row]:
            self._poses[row] = poses[slot] + shift
        goal = _turned(self.offsets[self.due[row]], poses[slots[target], 3] * (word in GOALS))
        self._goals[row] = goal + np.r_[poses[slots[target], :3], 0]
        if word != "facing":
            self._goals[row, 3] = self._poses[row, 3]
        self._heights[row] = np.delete(poses, slot, axis=0)[:, 2].max() + shift[2] + _CLEARANCE
        self._aims[row] = self._goals[row] + shift

    def _slots(self, features: Floats, visible: Mask) -> dict[str, Ids]:
        """The object that each of the plan's names fits best, with no two the same."""
        concepts = self.relations.concepts
        apart = {
            word: column
            for concept, entry in concepts.entries.items()
            for word, column in zip(concepts.words[concept], entry.misfits(features).T, strict=True)
        }
        names = (name for step in self.steps for name in step[::2])
        misfits = {name: sum(apart[word] for word in name.split()) for name in names}
        costs = np.where(visible, np.array(list(misfits.values())), 1e3)
        return dict(zip(misfits, linear_sum_assignment(costs)[1], strict=True))

    def arrays(self) -> dict[str, Array]:
        plan = {
            "steps": np.array(json.dumps(self.steps)),
            "offsets": self.offsets,
            "holding": self.holding,
            "sighting": np.array(self.sighting),
        }
        return nested(relations=self.relations.arrays(), locator=arrays_of(self.locator), plan=plan)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        plan = under("plan", arrays)
        with torch.random.fork_rng(devices=[]):
            locator = Locator()
        set_arrays(locator, under("locator", arrays))
        steps = [Step(*step) for step in json.loads(plan["steps"].item())]
        relations = Relations.from_arrays(under("relations", arrays))
        sighting = bool(plan.get("sighting"))  # not in release 0.1.0
        return cls(relations, locator, steps, plan["offsets"], plan["holding"], sighting=sighting)


def _turned(pose: Floats, angle: float) -> Floats:
    place = complex(*pose[:2]) * np.exp(1j * angle)
    return np.array([place.real, place.imag, pose[2], pose[3] + angle])


def _offset(subject: Floats, target: Floats, word: str) -> Floats:
    return _turned(subject - np.r_[target[:3], 0], -target[3] * (word in GOALS))
