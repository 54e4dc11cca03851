"""Plans: steps in words, and the talk's motions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from guiderail.choices import check_choice
from guiderail.envs.arranging.words import BLOCKS, BOWL, CONCEPTS, CUP, GOALS, OBJECTS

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
_CLAUSE = re.compile(r"(?:put |make |turn |move )?(\w+) (on|in|(?:to )?face|facing) (\w+)")
_FORMS = (
    "{0} on {1}, {2} on {0}",
    "{0} in {1}",
    "{0} facing {1}",
    "{0} on {1}, {2} in {3}",
    "{0} facing {1}, {2} on {3}",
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
        """The colours that it names, in the order in which it first does."""
        return list(dict.fromkeys(name for step in self.steps for name in step[::2]))

    def shapes(self, colour: str) -> tuple[int, ...]:
        """Those with which an object can play its parts."""
        needs = [
            set(shapes)
            for step in self.steps
            for name, shapes in zip(step[::2], _SHAPES.get(step.word, ()), strict=False)
            if name == colour
        ]
        return tuple(sorted(set.intersection(*needs))) if needs else BLOCKS


def plan_of(option: int | str) -> HiddenPlan:
    """What the option `plan` asks for: a number, the name of a motion, or a sentence."""
    if isinstance(option, int | np.integer) and option >= 0:
        colours = ["blue", "red", "green"]  # the talk's
        if option:
            colours = np.random.default_rng(option).permutation(CONCEPTS["colour"]).tolist()
        option = _FORMS[option % len(_FORMS)].format(*colours)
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


def _step(clause: str) -> Step:
    if not (match := _CLAUSE.fullmatch(clause)):
        raise ValueError(
            f'{clause!r} is not a step such as "put blue on red", "put blue in red" or "turn blue '
            f'to face red", nor one of the motions {", ".join(MOTIONS)}'
        )
    subject, target = (check_choice("colour", match[i], CONCEPTS["colour"]) for i in (1, 3))
    return Step(subject, match[2] if match[2] in GOALS else "facing", target)


def _checked(plan: HiddenPlan) -> HiddenPlan:
    if not plan.steps or len(plan.cast) >= OBJECTS:
        raise ValueError(f"a plan must name 2 to {OBJECTS - 1} objects, got {len(plan.cast)}")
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
    for colour in plan.cast:
        if not plan.shapes(colour):
            raise ValueError(
                f"{colour} would need two shapes: blocks go on blocks and in bowls, and cups face"
            )
    return plan
