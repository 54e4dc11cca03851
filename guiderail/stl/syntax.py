"""The tree of a formula, and its text."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias


@dataclass(frozen=True)
class Signal:
    name: str


@dataclass(frozen=True)
class Placeholder:
    """A number that a template leaves open, written `?name`."""

    name: str


@dataclass(frozen=True)
class Absolute:
    operand: "Term"


@dataclass(frozen=True)
class Negative:
    operand: "Term"


@dataclass(frozen=True)
class Arithmetic:
    left: "Term"
    operator: str
    right: "Term"


@dataclass(frozen=True)
class Comparison:
    left: "Term"
    operator: str
    right: "Term"

    @property
    def sides(self) -> tuple["Term", "Term"]:
        """The term that it says is the greater, and the other."""
        return (self.left, self.right) if ">" in self.operator else (self.right, self.left)

    @property
    def strict(self) -> bool:
        return "=" not in self.operator


@dataclass(frozen=True)
class Window:
    """Seconds from now, both ends included."""

    start: float | Placeholder = 0.0
    end: float | Placeholder = math.inf


@dataclass(frozen=True)
class Not:
    operand: "Node"


@dataclass(frozen=True)
class And:
    operands: tuple["Node", ...]


@dataclass(frozen=True)
class Or:
    operands: tuple["Node", ...]


@dataclass(frozen=True)
class Implies:
    premise: "Node"
    conclusion: "Node"


@dataclass(frozen=True)
class Always:
    window: Window
    operand: "Node"


@dataclass(frozen=True)
class Eventually:
    window: Window
    operand: "Node"


@dataclass(frozen=True)
class Until:
    holding: "Node"
    window: Window
    goal: "Node"


Term: TypeAlias = float | Signal | Placeholder | Absolute | Negative | Arithmetic
Node: TypeAlias = Comparison | Not | And | Or | Implies | Always | Eventually | Until


def parts(tree: Any) -> list[Any]:
    """What lies directly below a node, a term or a window."""
    if isinstance(tree, And | Or):
        return list(tree.operands)
    return [] if isinstance(tree, float | str) else list(vars(tree).values())


def walk(tree: Any) -> Iterator[Any]:
    """Everything in a tree, from left to right."""
    yield tree
    for part in parts(tree):
        yield from walk(part)


def names(tree: Any, kind: type[Signal | Placeholder]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(part.name for part in walk(tree) if isinstance(part, kind)))


def clauses(node: Node) -> list[Node]:
    if isinstance(node, And):
        return [clause for operand in node.operands for clause in clauses(operand)]
    return [node]


def filled(tree: Any, values: Mapping[str, float]) -> Any:
    """The tree with numbers in place of the parameters that `values` names."""
    match tree:
        case Placeholder(name) if name in values:
            return float(values[name])
        case float() | str():
            return tree
        case tuple():
            return tuple(filled(part, values) for part in tree)
    return replace(tree, **{field: filled(part, values) for field, part in vars(tree).items()})


_BINDING = {Implies: 1, Or: 2, And: 3, Until: 4, "+": 5, "-": 5, "*": 6, "/": 6}
CLAUSE = _BINDING[And]


def text(tree: Any, within: int = 0) -> str:
    """What parses back to the tree, in brackets if it binds no more tightly than `within`."""
    binding = _BINDING.get(tree.operator if isinstance(tree, Arithmetic) else type(tree), 7)
    written = _bare_text(tree, binding)
    return f"({written})" if binding <= within else written


def _bare_text(tree: Any, binding: int) -> str:
    word = type(tree).__name__.lower()
    match tree:
        case Signal(name):
            return name
        case Placeholder(name):
            return f"?{name}"
        case Absolute(operand):
            return f"abs({text(operand)})"
        case Negative(operand):
            return f"-{text(operand, 6)}"
        case Arithmetic(left, operator, right):
            return f"{text(left, binding - 1)} {operator} {text(right, binding)}"
        case Comparison(left, operator, right):
            return f"{text(left)} {operator} {text(right)}"
        case Window(start, end):
            return "" if tree == Window() else f"[{text(start)},{text(end)}]"
        case Not(operand):
            return f"not({text(operand)})"
        case And(operands) | Or(operands):
            return f" {word} ".join(text(operand, binding) for operand in operands)
        case Implies(premise, conclusion):
            return f"{text(premise, binding)} implies {text(conclusion, binding)}"
        case Always(window, operand) | Eventually(window, operand):
            return f"{word}{text(window)}({text(operand)})"
        case Until(holding, window, goal):
            return f"({text(holding)}) until{text(window)} ({text(goal)})"
    return repr(tree).removesuffix(".0")
