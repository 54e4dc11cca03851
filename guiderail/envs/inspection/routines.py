"""Programs of visits: loops, palindromes and sequences, and the ones that Inspect-v0 hides."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import numpy as np

Goal: TypeAlias = int | str


@dataclass(frozen=True)
class Loop:
    laps: int
    body: "Block"


@dataclass(frozen=True)
class Palindrome:
    """Along a route and back: a, b, c stands for a, b, c, b, a."""

    route: tuple[Goal, ...]


Block: TypeAlias = tuple[Goal | Loop | Palindrome, ...]
"""Statements, one after another."""

OBJECTS = 5
TALK: Block = (Loop(6, (Palindrome((2, 1, 4, 0, 3)), 3)), 2, 1, 4, 0, 3)
_FEWEST_VISITS, _MOST_VISITS = 12, 40


def expand(block: Block) -> list[Goal]:
    visits: list[Goal] = []
    for statement in block:
        match statement:
            case Loop(laps, body):
                visits += expand(body) * laps
            case Palindrome(route):
                visits += route + route[-2::-1]
            case goal:
                visits.append(goal)
    return visits


def size(block: Block) -> int:
    """A program's length: one for each mention of a goal, each loop and each palindrome."""
    total = len(block)
    for statement in block:
        match statement:
            case Loop(_, body):
                total += size(body)
            case Palindrome(route):
                total += len(route)
    return total


def numbered(number: int) -> Block:
    """The talk's program for 0, and a generated one for any other number.

    That has 12 to 40 visits to three objects or more, never one twice in a row, and at least one
    loop or palindrome. Loops nest two deep at most.
    """
    if number == 0:
        return TALK
    generator = np.random.default_rng(number)
    while True:
        block = _draw_block(generator, generator.permutation(OBJECTS)[: generator.integers(3, 6)])
        visits = expand(block)
        if (
            _FEWEST_VISITS <= len(visits) <= _MOST_VISITS
            and len(set(visits)) >= 3
            and all(a != b for a, b in pairwise(visits))
            and size(block) < len(visits)
        ):
            return block


def _draw_block(generator: np.random.Generator, objects: np.ndarray, depth: int = 0) -> Block:
    block: Block = ()
    for _ in range(generator.integers(1, 4 if depth == 0 else 3)):
        kind, order = generator.random(), tuple(generator.permutation(objects).tolist())
        if kind < (0.45, 0.15, 0.0)[depth]:
            block += (
                Loop(int(generator.integers(2, 6)), _draw_block(generator, objects, depth + 1)),
            )
        elif kind < (0.7, 0.55, 0.3)[depth]:
            block += (Palindrome(order[: generator.integers(3, 6)]),)
        else:
            block += order[: generator.integers(1, 5)]
    return block
