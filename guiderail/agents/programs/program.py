"""A program of visits, as text that is also valid Python."""

import json
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Self

from guiderail.agents.programs.reading import unroll
from guiderail.envs.inspection.routines import Block, Goal, Loop, Palindrome
from guiderail.files import replacing


class Program:
    """`source` over `execute(goal)`. If `goals` are given, it may name no other."""

    def __init__(self, source: str, goals: Collection[Goal] | None = None) -> None:
        self.source = source
        self.steps = unroll(source, goals)

    @classmethod
    def of(cls, block: Block) -> Self:
        return cls("\n".join(_lines(block)) + "\n")

    def __str__(self) -> str:
        return self.source.rstrip("\n")

    def __repr__(self) -> str:
        return f"Program({self.source!r})"

    def expand(self) -> list[Goal]:
        return [step.goal for step in self.steps]

    def after(self, done: Sequence[Goal] = ()) -> Goal | None:
        """What comes next when the visits `done` have been made; None at the end."""
        goals = self.expand()
        for number, (made, due) in enumerate(zip(done, [*goals, None], strict=False)):
            if made != due:
                wanted = "has ended" if due is None else f"has {due!r}"
                raise ValueError(f"at visit {number} the program {wanted}, not {made!r}")
        return goals[len(done)] if len(done) < len(goals) else None

    def save(self, path: Path | str) -> None:
        with replacing(Path(path)) as draft:
            draft.write_text(self.source, encoding="utf-8")

    @classmethod
    def load(cls, path: Path | str, goals: Collection[Goal] | None = None) -> Self:
        """Read a file of UTF-8 text. Nothing in it is run."""
        return cls(Path(path).read_text(encoding="utf-8-sig"), goals)


def _lines(block: Block, indent: str = "") -> Iterator[str]:
    for statement in block:
        match statement:
            case Loop(laps, body):
                yield f"{indent}for _ in range({laps}):"
                yield from _lines(body, indent + "    ")
            case Palindrome(route):
                yield f"{indent}route = {json.dumps(route, ensure_ascii=False)}"
                yield f"{indent}for goal in route + route[-2::-1]:"
                yield f"{indent}    execute(goal)"
            case goal:
                yield f"{indent}execute({json.dumps(goal, ensure_ascii=False)})"
