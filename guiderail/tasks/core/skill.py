"""How much better than a guess an estimate is: 1 − error ÷ the best constant estimate's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final

from guiderail.arrays import Array, Floats

SKILL: Final = "structure_skill"


@dataclass(frozen=True, kw_only=True)
class Skill:
    score: str
    """One of the task's structure scores."""
    standard: float
    shifted: float
    """The mean error of the best constant estimate on each split, over many runs."""
    is_error: bool = True
    """False for an accuracy, a correlation or an F1, whose error is 1 less that."""
    unmoved_by: tuple[str, ...] = ()
    """The environment's own options that leave those errors as they are."""
    best_constant: Callable[[Sequence[Mapping[str, Any]]], dict[str, Array]] | None = None
    """From many runs' truth, each as the score gets it, to that estimate without a batch axis."""

    def error(self, scores: Floats) -> Floats:
        return scores if self.is_error else 1 - scores

    def of(self, scores: Floats, split: str) -> Floats:
        return 1 - self.error(scores) / (self.shifted if split == "shifted" else self.standard)
