"""What a reset draws. Each parameter has a row per object: the plan's first, then bystanders."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.arrange import hand
from guiderail.envs.arrange.objects import forms
from guiderail.envs.arrange.plans import HiddenPlan
from guiderail.envs.arranging.words import BLOCKS, COLOURS, CONCEPTS, OBJECTS, SHAPES, SIZES
from guiderail.envs.core.parameters import Parameter

MIDDLE = np.array([0.2, 0.15])
"""m: how far right and back the standard split's objects may start, or as far the other way."""
FACING_GAP = 0.11
"""m from a cup to the place in front of it, which is kept free."""
_BORDER = 0.04  # m: the width of the band round that, where the shifted split's objects start
_ROOM = 0.16  # m between two places, which two big bowls need
_PLACES = OBJECTS + 1  # the last is left empty


@dataclass(frozen=True, kw_only=True)
class Among(Parameter):
    """A whole number below `count` for each object, from its own row of the split's choices."""

    standard: Sequence[Sequence[int]]  # type: ignore[assignment]
    shifted: Sequence[Sequence[int]] | None = None  # type: ignore[assignment]
    count: int
    distinct: bool = False
    shape: tuple[int, ...] = (OBJECTS,)
    dtype: ClassVar[type] = np.int64

    def bounds(self, split: str) -> list[Floats]:
        return [np.zeros(OBJECTS), np.array([float(len(row) > 1) for row in self._rows(split)])]

    def _rows(self, split: str) -> Sequence[Sequence[int]]:
        return self.shifted if split == "shifted" and self.shifted else self.standard

    def values(self, numbers: Floats, split: str) -> Array:
        drawn, free = np.zeros(numbers.shape, int), np.ones((len(numbers), self.count), bool)
        for i, row in enumerate(self._rows(split)):
            counts = (free & np.isin(np.arange(self.count), row)).cumsum(axis=1)
            drawn[:, i] = (counts > numbers[:, i, None] * counts[:, -1:]).argmax(axis=1)
            free[np.arange(len(free)), drawn[:, i]] = not self.distinct
        return drawn

    def objection(self, value: Floats) -> str | None:
        if not np.isin(value, np.arange(self.count)).all():
            return f"must be whole numbers from 0 to {self.count - 1}"
        repeats = self.distinct and not np.diff(np.sort(value)).all()
        return "must all differ" if repeats else None


@dataclass(frozen=True, kw_only=True)
class Spread(Parameter):
    """Places with room between them: in the middle of the table, or if shifted, round it."""

    def values(self, numbers: Floats, split: str) -> Array:
        places = super().values(numbers, split)
        for _ in range(30):
            gaps = places[:, :, None] - places[:, None]
            lengths = np.linalg.norm(gaps, axis=3, keepdims=True)
            pushes = 0.5 * gaps * np.maximum(_ROOM / (lengths + 1e-9) - 1, 0)
            places = (places + pushes.sum(axis=2)).clip(*self.range(split))
            if split == "shifted":
                outness = np.abs(places / MIDDLE).max(axis=2, keepdims=True) + 1e-9
                places *= np.maximum(1 / outness, 1)
        return places


@dataclass(frozen=True, kw_only=True)
class Staged(Parameter):
    """The places for a motion. The mover's is drawn as an offset from the target's."""

    mover: int
    target: int

    def values(self, numbers: Floats, split: str) -> Array:
        places = super().values(numbers, split).copy()
        places[:, self.mover] += places[:, self.target]
        return places


def parameters_for(plan: HiddenPlan) -> dict[str, Parameter]:
    others = OBJECTS - len(plan.cast)
    usual = {name: range(len(words)) for name, words in CONCEPTS.items()}
    shapes = list(map(plan.shapes, plan.cast))
    if plan.by_colour:
        named: list[Sequence[int]] = [[COLOURS.index(colour)] for colour in plan.cast]
        standard = named + [usual["colour"]] * others
        shifted = named + [range(len(usual["colour"]), len(COLOURS))] * others
        bystander = BLOCKS if plan.motion else tuple(usual["shape"])
    else:
        standard, shifted = [usual["colour"]] * OBJECTS, [range(len(COLOURS))] * OBJECTS
        bystander = tuple(shape for shape in usual["shape"] if (shape,) not in shapes)
    return {
        "colours": Among(standard=standard, shifted=shifted, count=len(COLOURS), distinct=True),
        "shapes": Among(standard=[*shapes, *[bystander] * others], count=len(SHAPES)),
        "sizes": Among(
            standard=[*map(plan.sizes, plan.cast), *[usual["size"]] * others], count=len(SIZES)
        ),
        "shades": Parameter(
            standard=((-6, 0.75), (6, 0.95)),
            shifted=((-10, 0.58), (10, 0.72)),
            allowed=((-30, 0.2), (30, 1)),
            shape=(OBJECTS, 2),
        ),
        "places": _places(plan),
        "headings": Parameter(standard=(-np.pi, np.pi), shape=(OBJECTS,)),
        "slots": Among(standard=[range(OBJECTS)] * OBJECTS, count=OBJECTS, distinct=True),
        "whims": Parameter(standard=(0.0, 1.0), shape=(6,)),  # which only the expert reads
    }


def _places(plan: HiddenPlan) -> Parameter:
    allowed, shape, wide = (hand.LOW[:2], hand.HIGH[:2]), (_PLACES, 2), MIDDLE + _BORDER
    if plan.motion is None:
        ranges = {"standard": (-MIDDLE, MIDDLE), "shifted": (-wide, wide)}
        return Spread(**ranges, allowed=allowed, shape=shape)
    mover, target = map(plan.cast.index, plan.steps[-1][::2])
    corners = iter([(x, y) for y in (0.11, -0.11) for x in (-0.25, 0.25)])
    middle = np.array([(0, 0) if i in (mover, target) else next(corners) for i in range(_PLACES)])
    play = np.tile((0.008, 0.06), (_PLACES, 1))
    middle[mover], play[mover], play[target] = plan.motion.start, 0.006, (0.02, 0.07)
    middle[target] = plan.motion.centre, 0
    if len(plan.cast) > 2:  # the target will be put on a third object, which so takes its place
        for rows in (middle, play):
            rows[[target, 1]] = rows[[1, target]]
        target = 1
    ends = (middle - play, middle + play)
    return Staged(standard=ends, allowed=allowed, shape=shape, mover=mover, target=target)


def conflicts(plan: HiddenPlan, values: Mapping[str, Array]) -> dict[str, Mask]:
    places, reach = values["places"], forms(values["shapes"], values["sizes"]).reach
    radii = np.c_[reach, reach[:, -1]]  # the expert may move the last object to the empty place
    first, second = np.triu_indices(_PLACES, 1)
    gaps = np.linalg.norm(places[:, first] - places[:, second], axis=2)
    found = {"two objects touch": (gaps < radii[:, first] + radii[:, second]).any(axis=1)}
    for subject, _, target in (step for step in plan.steps if step.word == "facing"):
        cup, other = plan.cast.index(subject), plan.cast.index(target)
        heading = values["headings"][:, other]
        spot = places[:, other] + FACING_GAP * np.c_[np.cos(heading), np.sin(heading)]
        # With a margin for a placement that is a little off.
        room = np.linalg.norm(places - spot[:, None], axis=2) - radii - reach[:, cup, None] - 0.01
        blocked = (np.delete(room, [cup, other], axis=1) < 0).any(axis=1)
        beyond = (np.abs(spot) > hand.HIGH[:2] - 0.01).any(axis=1)
        found[f"there is no room in front of {target}"] = blocked | beyond
    return found
