"""Plans: steps in words, and the talk's motions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from guiderail.choices import check_choice
from guiderail.envs.arranging.words import (
    BLOCKS,
    BOWL,
    CONCEPTS,
    CUP,
    GOALS,
    OBJECTS,
    SHAPES,
    SIZES,
)

NAMINGS = ("colour", "shape")
_PHRASES = {
    "left": "left of",
    "right": "right of",
    "front": "in front of",
    "close": "close to",
    "far": "far from",
    "out": "out of",
    "facing": "to face",
    "away": "away from",
}
_SHAPES = {"on": (BLOCKS, BLOCKS), "in": (BLOCKS, (BOWL,)), "facing": ((CUP,), (CUP,))}
_NAME = rf"(?:the )?((?:(?:{'|'.join(CONCEPTS['size'])}) )?\w+)"
_CLAUSE = re.compile(rf"(?:put |make |turn |move )?{_NAME} (on|in|(?:to )?face|facing) {_NAME}")
_BY_SHAPE = [f"{size} {s}".strip() for s in CONCEPTS["shape"] for size in ("", *CONCEPTS["size"])]
_FORMS = (
    "{0} on {1}, {2} on {0}",
    "{0} in {1}",
    "{0} facing {1}",
    "{0} on {1}, {2} in {3}",
    "{0} facing {1}, {2} on {3}",
)
_LONG_FORMS = (
    "{0} on {1}, {2} on {0}, {3} on {2}",
    "{0} on {1}, {2} on {3}",
    "{0} facing {1}, {2} in {3}",
    *_FORMS[3:],
)


class Step(NamedTuple):
    """Bring it about that `subject` is `word` of `target`."""

    subject: str
    word: str
    target: str


def in_words(steps: Sequence[Step]) -> str:
    """Such as "put blue on red, then green on blue"."""
    clauses, verb = [], None
    for subject, word, target in steps:
        verb, before = {"on": "put", "in": "put", "facing": "turn"}.get(word, "move"), verb
        clauses.append(
            f"{verb} " * (verb != before) + f"{subject} {_PHRASES.get(word, word)} {target}"
        )
    return ", then ".join(clauses)


@dataclass(frozen=True)
class Gesture:
    """A path round, over or onto a target. Places are metres right of it and behind it."""

    start: tuple[float, float]
    legs: tuple[tuple[str, tuple[float, float]], ...]
    """Each word that comes to hold, and the place that the expert makes for meanwhile."""
    over: bool = False
    """Whether it travels higher than the target, and not just clear of the table."""
    centre: float = 0.0
    """Where the target stands, from the table's middle."""


_R = 0.105
_LEFT, _RIGHT, _AT = (-_R, 0.0), (_R, 0.0), (0.0, 0.0)
_WIDE = (0.135, 0.0)  # clear of a bowl
# fmt: off
REPETITIVE = {
    "left-right": Gesture((_R, -_R), (("left", (-_R, -_R)), ("right", (_R, -_R))) * 3),
    "front-behind": Gesture((_R, _R), (("front", (_R, -_R)), ("behind", (_R, _R))) * 3),
    "above-below": Gesture(_RIGHT, (("above", _RIGHT), ("below", _RIGHT)) * 3),
    "close-far": Gesture(_RIGHT, (("far", (0.29, 0.0)), ("close", _RIGHT)) * 3, centre=-0.14),
    "on-off": Gesture(_RIGHT, (("above", _RIGHT), *(("on", _AT), ("off", _RIGHT)) * 3), over=True),
    "in-out": Gesture(_WIDE, (("above", _WIDE), *(("in", _AT), ("out", _WIDE)) * 3), over=True),
}
CHAINED = {
    "c-shape": Gesture(
        (_R, -_R), (("left", (-_R, -_R)), ("behind", (-_R, _R)), ("right", (_R, _R)))
    ),
    "off-on-off": Gesture(_RIGHT, (("above", _RIGHT), ("on", _AT), ("off", _RIGHT)), over=True),
    "jump-over": Gesture(_LEFT, (("above", _LEFT), ("right", _RIGHT)), over=True),
}
# fmt: on
MOTIONS = REPETITIVE | CHAINED


@dataclass(frozen=True)
class HiddenPlan:
    """With no `motion`, every step is a goal that must still hold at the end."""

    steps: tuple[Step, ...]
    motion: Gesture | None = None

    @property
    def cast(self) -> list[str]:
        """The objects that it names, in the order in which it first does."""
        return list(dict.fromkeys(name for step in self.steps for name in step[::2]))

    @property
    def by_colour(self) -> bool:
        """Otherwise it names objects by shape, and perhaps by size."""
        return self.cast[0] in CONCEPTS["colour"]

    @property
    def anchors(self) -> list[int]:
        """Which of the cast are targets alone, and so need never move."""
        subjects = {step.subject for step in self.steps}
        return [number for number, name in enumerate(self.cast) if name not in subjects]

    def sizes(self, actor: str) -> tuple[int, ...]:
        """Those that its name allows."""
        said = [size for size in CONCEPTS["size"] if size in actor.split()]
        return tuple(map(SIZES.index, said or CONCEPTS["size"]))

    def shapes(self, actor: str) -> tuple[int, ...]:
        """Those with which an object can play its parts."""
        needs = [
            set(shapes)
            for step in self.steps
            for name, shapes in zip(step[::2], _SHAPES.get(step.word, ()), strict=False)
            if name == actor
        ]
        needs += [{SHAPES.index(word)} for word in actor.split() if word in SHAPES]
        return tuple(sorted(set.intersection(*needs))) if needs else BLOCKS


def plan_of(option: int | str, naming: str = "colour", long_plans: bool = False) -> HiddenPlan:
    """What the option `plan` asks for: a number, the name of a motion, or a sentence.

    `naming` says what a numbered plan calls its objects, and `long_plans` that it has four.
    """
    check_choice("naming", naming, NAMINGS)
    if not isinstance(long_plans, bool):
        raise ValueError(f"long_plans must be True or False, got {long_plans!r}")
    if isinstance(option, int | np.integer) and option >= 0:
        colours = ["blue", "red", "green", "yellow"]  # the talk's three, and one more
        if option:
            colours = np.random.default_rng(option).permutation(CONCEPTS["colour"]).tolist()
        form = (_LONG_FORMS if long_plans else _FORMS)[option % len(_FORMS)]
        option = form.format(*(colours if naming == "colour" else _names_by_shape(form, option)))
    if not isinstance(option, str):
        raise ValueError(f"plan must be a number from 0 up, or words, got {option!r}")
    text = " ".join(option.lower().split())
    if motion := MOTIONS.get(text):
        # Nothing can be below what stands on the table.
        raising = [Step("red", "on", "green")] * (text == "above-below")
        return HiddenPlan(
            (*raising, *(Step("blue", word, "red") for word, _ in motion.legs)), motion
        )
    clauses = filter(None, map(str.strip, re.split(r"[,;.]|\bthen\b|\band\b", text)))
    return _checked(HiddenPlan(tuple(map(_step, clauses))))


def _names_by_shape(form: str, seed: int) -> list[str]:
    """For each object of a form a shape that suits it, with a size where two share the shape."""
    colours = CONCEPTS["colour"]
    plan, generator = plan_of(form.format(*colours)), np.random.default_rng(seed)
    free = [(shape, size) for shape in CONCEPTS["shape"] for size in CONCEPTS["size"]]
    drawn: list[tuple[str, str]] = []
    for colour in colours[: len(plan.cast)]:
        suited = [k for k in free if SHAPES.index(k[0]) in plan.shapes(colour) and k not in drawn]
        drawn.append(suited[generator.integers(len(suited))])
    shapes = [shape for shape, _ in drawn]
    return [f"{size} {shape}" if shapes.count(shape) > 1 else shape for shape, size in drawn]


def _step(clause: str) -> Step:
    if not (match := _CLAUSE.fullmatch(clause)):
        raise ValueError(
            f'{clause!r} is not a step such as "put blue on red", "put blue in red" or "turn blue '
            f'to face red", nor one of the motions {", ".join(MOTIONS)}'
        )
    names = [*CONCEPTS["colour"], *_BY_SHAPE]
    subject, target = (check_choice("colour or shape", match[i], names) for i in (1, 3))
    return Step(subject, match[2] if match[2] in GOALS else "facing", target)


def _checked(plan: HiddenPlan) -> HiddenPlan:
    if not plan.steps or len(plan.cast) >= OBJECTS:
        raise ValueError(f"a plan must name 2 to {OBJECTS - 1} objects, got {len(plan.cast)}")
    if len({name in _BY_SHAPE for name in plan.cast}) > 1:
        raise ValueError("a plan must name all of its objects by colour, or all by shape")
    for name in plan.cast:
        if (shape := name.split()[-1]) != name and shape in plan.cast:
            raise ValueError(f"{shape} could be the {name}: give both a size")
    for number, (subject, _, target) in enumerate(plan.steps):
        before, problem = plan.steps[:number], None
        if subject == target:
            problem = "names one object twice"
        elif any(subject in step[::2] for step in before):
            problem = f"moves {subject}, which would undo an earlier step"
        elif any(target == step.target or step[:2] == (target, "facing") for step in before):
            problem = f"needs a place by {target} that is taken"
        if problem:
            raise ValueError(f"step {number + 1} of the plan {problem}")
    for name in plan.cast:
        if not plan.shapes(name):
            raise ValueError(
                f"{name} would need two shapes: blocks go on blocks and in bowls, and cups face"
            )
    return plan
