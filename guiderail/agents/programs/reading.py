"""Reading a program's text. It is parsed and unrolled here, and Python never runs it."""

import ast
from collections.abc import Collection
from typing import Any, NamedTuple, NoReturn

from guiderail.envs.inspection.routines import Goal

MAX_CHARACTERS = MAX_STEPS = 100_000
_STATEMENTS = "a program has execute(goal), for loops, and names for goals or lists of them"
_LISTS = "lists are written out, or made with +, *, slices, range() and reversed()"


class ProgramError(ValueError):
    """Says which line of a program is wrong, and why."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(line, reason)
        self.line, self.reason = line, reason

    def __str__(self) -> str:
        return f"line {self.line}: {self.reason}"


class Visit(NamedTuple):
    goal: Goal
    line: int
    """Of its `execute`, counted from one."""


class _Mention(NamedTuple):
    """A number or a name, and the line that it was written on."""

    value: Goal
    line: int


def unroll(source: str, goals: Collection[Goal] | None = None) -> list[Visit]:
    """Every `execute` in order. If `goals` are given, only those are known, in any letter case."""
    if len(source) > MAX_CHARACTERS:
        raise ValueError(f"a program may have {MAX_CHARACTERS:,} characters, not {len(source):,}")
    reader = _Reader(goals)
    try:
        reader.run(ast.parse(source).body)
    except SyntaxError as error:
        raise ProgramError(error.lineno or 1, error.msg) from None
    except (RecursionError, MemoryError):
        raise ValueError("the program is nested too deeply") from None
    if not reader.steps:
        raise ValueError("the program never calls execute(goal)")
    return reader.steps


def _refuse(node: ast.stmt | ast.expr, reason: str) -> NoReturn:
    text = ast.unparse(node).splitlines()[0]
    raise ProgramError(node.lineno, f"cannot use `{text[:60]}`: {reason}")


def _folded(goal: Goal) -> Goal:
    return goal.casefold() if isinstance(goal, str) else goal


class _Reader:
    def __init__(self, goals: Collection[Goal] | None) -> None:
        self.steps: list[Visit] = []
        self._goals = None if goals is None else {_folded(goal): goal for goal in goals}
        self._names: dict[str, Any] = {}
        self._work = 0

    def run(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self._spend(statement, 1)
            match statement:
                case ast.Expr(ast.Call(ast.Name("execute"), [argument], [])):
                    self.steps.append(Visit(self._goal(argument), statement.lineno))
                case ast.Assign([ast.Name(name)], value):
                    self._assign(statement, name, self._value(value))
                case ast.For(ast.Name(name), items, body, []):
                    # Otherwise a mistake in its body would go unseen.
                    for item in self._list(items) or _refuse(items, "this loop never runs"):
                        self._assign(statement, name, item)
                        self.run(body)
                case ast.Pass() | ast.Expr(ast.Constant(str())):
                    pass
                case _:
                    _refuse(statement, _STATEMENTS)
            if len(self.steps) > MAX_STEPS:
                _refuse(statement, f"the program has over {MAX_STEPS:,} steps")

    def _assign(self, statement: ast.stmt, name: str, value: Any) -> None:
        if name in ("execute", "range", "reversed"):
            _refuse(statement, f"the name {name} is taken")
        self._names[name] = value

    def _spend(self, node: ast.stmt | ast.expr, work: int) -> None:
        self._work += max(work, 1)
        if self._work > 10 * MAX_STEPS:
            _refuse(node, f"the program is too long; it may have {MAX_STEPS:,} steps")

    def _goal(self, node: ast.expr) -> Goal:
        if not isinstance(mention := self._value(node), _Mention):
            _refuse(node, "execute takes one goal; loop over a list")
        if self._goals is None:
            return mention.value
        if _folded(mention.value) not in self._goals:
            known = ", ".join(map(repr, self._goals.values()))
            raise ProgramError(mention.line, f"unknown goal {mention.value!r}; choose from {known}")
        return self._goals[_folded(mention.value)]

    def _list(self, node: ast.expr) -> list[Any]:
        if not isinstance(items := self._value(node), list):
            _refuse(node, "a list is needed here")
        self._spend(node, len(items))
        return items

    def _number(self, node: ast.expr) -> int:
        match self._value(node):
            case _Mention(int(number)):
                return number
        _refuse(node, "a whole number is needed here")

    def _value(self, node: ast.expr) -> Any:
        self._spend(node, 1)
        match node:
            case ast.Constant(int() | str() as value) if not isinstance(value, bool):
                return _Mention(value, node.lineno)
            case ast.UnaryOp(ast.USub(), operand):
                return _Mention(-self._number(operand), node.lineno)
            case ast.Name(name) if name in self._names:
                return self._names[name]
            case ast.Name():
                _refuse(node, "nothing has that name; a goal's name goes in quotes")
            case ast.List(items) | ast.Tuple(items):
                return [self._value(item) for item in items]
            case ast.BinOp(left, ast.Add(), right):
                return self._list(left) + self._list(right)
            case ast.BinOp(left, ast.Mult(), right):
                listed, times = self._list(left), max(self._number(right), 0)
                self._spend(node, (len(listed) + 1) * times)
                return listed * times
            case ast.Subscript(value, ast.Slice(lower, upper, step)):
                ends: Any = [end and self._number(end) for end in (lower, upper, step)]
                if ends[2] == 0:
                    _refuse(node, "a slice's step cannot be zero")
                return self._list(value)[slice(*ends)]
            case ast.Subscript(value, index):
                listed, place = self._list(value), self._number(index)
                if not -len(listed) <= place < len(listed):
                    _refuse(node, f"the list has {len(listed)} entries")
                return listed[place]
            case ast.Call(ast.Name("range"), [count], []):
                self._spend(node, times := self._number(count))
                return [_Mention(number, node.lineno) for number in range(times)]
            case ast.Call(ast.Name("reversed"), [argument], []):
                return self._list(argument)[::-1]
        _refuse(node, _LISTS)
