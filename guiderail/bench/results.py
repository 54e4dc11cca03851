"""The result of a run, and where it is stored."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, FiniteFloat, ValidationError, model_validator

from guiderail.agents.training import Use
from guiderail.envs.core.parameters import SPLITS
from guiderail.files import replacing

SCORES = ("success", "safe_success", "cost", "return")


class Result(BaseModel, frozen=True):
    """One agent on one task under one seed. docs/protocol.md describes each field."""

    format: Literal[1] = 1
    task: str
    env_id: str
    agent: str
    seed: int
    uses: list[Use]
    quick: bool
    env_steps: int
    demonstrations: int
    fit_seconds: float
    budget: dict[str, int]
    settings: dict[str, Any]
    versions: dict[str, str]
    curve: list[tuple[int, float]]
    explanation: str
    splits: dict[str, dict[str, Annotated[list[bool | FiniteFloat], Field(min_length=1)]]]
    structure: dict[str, float]

    @model_validator(mode="after")
    def _has_every_score(self) -> Self:
        for split in SPLITS:
            lists = self.splits.get(split, {})
            if not set(SCORES) <= set(lists) or len({len(v) for v in lists.values()}) != 1:
                raise ValueError(f"split {split!r} needs equally long lists of {', '.join(SCORES)}")
        return self


def result_path(folder: Path, task: str, agent: str, seed: int) -> Path:
    return folder / task / agent / f"seed-{seed}.json"


def checkpoint_path(result: Path) -> Path:
    return result.with_suffix(".checkpoint.npz")


def write_result(result: Result, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(result.model_dump_json() + "\n", encoding="utf-8")


def read_result(path: Path) -> Result:
    try:
        return Result.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"{part}: " for part in first["loc"])
        raise ValueError(
            f"{path} is not a result that can be read: {where}{first['msg']}"
        ) from None


def read_results(folders: list[Path]) -> dict[Path, Result]:
    """Every result under the folders, each once, by its path."""
    paths: dict[Path, Path] = {}
    for folder in folders:
        found = sorted(folder.rglob("seed-*.json"))
        if not found:
            raise ValueError(f"no results (seed-<n>.json) under {folder}")
        paths |= {path.resolve(): path for path in found}
    return {path: read_result(path) for path in paths.values()}
