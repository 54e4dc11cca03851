"""From text to a tree."""

import math
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args

from guiderail.stl import syntax
from guiderail.stl.syntax import Comparison, Node, Term, Window

MAX_LENGTH, MAX_DEPTH = 10_000, 100
"""Characters in a formula, and operators within each other."""

_GRAMMAR = r"""
?start: implication
?implication: disjunction (_IMPLIES implication)?
?disjunction: conjunction (_OR conjunction)*
?conjunction: until (_AND until)*
?until: unary (_UNTIL window until)?
?unary: _NOT unary -> negation
    | _ALWAYS window unary -> always
    | _EVENTUALLY window unary -> eventually
    | sum (COMPARATOR sum)+ -> comparison
    | "(" implication ")"
window: (OPEN bound "," bound "]")?
?bound: number | parameter | _INF -> infinity

?sum: product | sum (PLUS | MINUS) product -> arithmetic
?product: factor | product (STAR | SLASH) factor -> arithmetic
?factor: number | parameter | "(" sum ")"
    | NAME -> signal
    | MINUS factor -> negative
    | _ABS "(" sum ")" -> absolute
number: NUMBER
parameter: PARAMETER

_IMPLIES: "implies"i
_OR: "or"i
_AND: "and"i
_UNTIL: "until"i
_NOT: "not"i
_ALWAYS: "always"i
_EVENTUALLY: "eventually"i
_ABS: "abs"i
_INF: "inf"i
COMPARATOR: /[<>]=?/
NAME: /[^\W\d]\w*/i
PARAMETER: /\?\w+/
OPEN: "["
PLUS: "+"
MINUS: "-"
STAR: "*"
SLASH: "/"
%import common.NUMBER
%ignore /\s+/
"""
_DESCRIPTIONS = {
    "NAME": "a signal",
    "NUMBER": "a number",
    "COMPARATOR": "one of <, <=, > and >=",
    "RPAR": "')'",
    "RSQB": "']'",
    "COMMA": "','",
    "LPAR": "'('",
    "_AND": "'and'",
    "_OR": "'or'",
    "_IMPLIES": "'implies'",
    "_UNTIL": "'until'",
}


class FormulaError(ValueError):
    """Text that is no formula. `line` and `column` count from one."""

    def __init__(self, problem: str, text: str, position: int) -> None:
        super().__init__(problem, text, position)
        self.line = text.count("\n", 0, position) + 1
        self.column = position - text.rfind("\n", 0, position)

    def __str__(self) -> str:
        problem, text, _ = self.args
        place = f"line {self.line}, " * ("\n" in text) + f"column {self.column}"
        first = max(self.column - 60, 0)
        shown = text.split("\n")[self.line - 1][first : first + 90].replace("\t", " ")
        return f"{place}: {problem}\n  {shown}\n  {'^':>{self.column - first}}"


class _Misplaced(Exception):
    """A problem, and the token that has it."""


@v_args(inline=True)
class _Builder(Transformer):
    implication, until, negation = syntax.Implies, syntax.Until, syntax.Not
    always, eventually, absolute = syntax.Always, syntax.Eventually, syntax.Absolute

    def disjunction(self, *operands: Node) -> Node:
        return syntax.Or(operands)

    def conjunction(self, *operands: Node) -> Node:
        return syntax.And(operands)

    def comparison(self, *chain: Any) -> Node:
        links = zip(chain[::2], map(str, chain[1::2]), chain[2::2], strict=False)
        comparisons = tuple(Comparison(*link) for link in links)
        return syntax.And(comparisons) if comparisons[1:] else comparisons[0]

    def window(self, bracket: Token | None = None, *ends: Any) -> Window:
        if math.inf in ends[:1] or (set(map(type, ends)) == {float} and ends[0] > ends[1]):
            raise _Misplaced("a window must start at a finite time, and not after its end", bracket)
        return Window(*ends)

    def arithmetic(self, left: Term, operator: Token, right: Term) -> Term:
        return syntax.Arithmetic(left, str(operator), right)

    def negative(self, _: Token, operand: Term) -> Term:
        return -operand if isinstance(operand, float) else syntax.Negative(operand)

    def signal(self, name: Token) -> Term:
        return syntax.Signal(str(name))

    def parameter(self, name: Token) -> Term:
        return syntax.Placeholder(name[1:])

    def number(self, digits: Token) -> float:
        if math.isinf(value := float(digits)):
            raise _Misplaced("this number is too large", digits)
        return value

    def infinity(self) -> float:
        return math.inf


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", transformer=_Builder())


def tree_of(text: str) -> Node:
    if len(text) > MAX_LENGTH:
        raise ValueError(f"a formula may have {MAX_LENGTH:,} characters, got {len(text):,}")
    try:
        tree: Any = _parser().parse(text)
    except _Misplaced as error:
        raise FormulaError(error.args[0], text, error.args[1].start_pos) from None
    except UnexpectedInput as error:
        raise _located(error, text) from None
    level = [tree]
    for _ in range(MAX_DEPTH + 2):  # a signal and its name are no operators
        level = [part for each in level for part in syntax.parts(each)]
    if level:
        raise ValueError(f"a formula may nest {MAX_DEPTH} operators, and this one nests more")
    return tree


def _located(error: UnexpectedInput, text: str) -> FormulaError:
    position = error.pos_in_stream or 0
    if not isinstance(error, UnexpectedToken):
        hint = "; comparisons are <, <=, > and >=" * (text[position] in "=!≤≥")
        return FormulaError(f"{text[position]!r} has no meaning here{hint}", text, position)
    found = repr(error.token.value)
    if error.token.type == "$END":
        found, position = "the end", len(text.rstrip())
    wanted = " or ".join(words for kind, words in _DESCRIPTIONS.items() if kind in error.accepts)
    return FormulaError(f"expected {wanted}, found {found}", text, position)
