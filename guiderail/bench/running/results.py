"""The result of a run, and where it is stored."""

from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, FiniteFloat, model_validator

from guiderail.agents.core.training import Use
from guiderail.agents.tuned import Tuning
from guiderail.envs.core.parameters import SPLITS
from guiderail.files import read_model
from guiderail.tasks.core.counterexample import Actions, stored_options
from guiderail.tasks.core.registry import TASKS
from guiderail.tasks.core.task import Task

SCORES = ("success", "safe_success", "cost", "return")


class Replay(BaseModel, frozen=True):
    """A run's first episode on the standard split, so that it can be recorded without the agent."""

    actions: Actions
    total: FiniteFloat
    """Its return, which tells whether a replay went the same way."""


class Result(BaseModel, frozen=True, ser_json_inf_nan="constants"):
    """One agent on one task under one seed. docs/protocol.md describes each field."""

    format: Literal[1] = 1
    task: str
    env_id: str
    revision: int = 1
    options: dict[str, Any] | None = None
    ranks_on: Literal["safe_success", "structure_skill"] | None = None
    """None in a result from before there was a structure skill."""
    agent: str
    variant: str = ""
    """What sets its settings apart from the agent's defaults."""
    seed: int
    uses: list[Use]
    quick: bool
    env_steps: int
    demonstrations: int
    fit_seconds: float
    budget: dict[str, int]
    settings: dict[str, Any]
    versions: dict[str, str]
    tuning: Tuning | None = None
    curve: list[tuple[int, float]]
    training_cost: float | None = None
    cost_curve: list[tuple[int, float]] = []
    explanation: str
    splits: dict[str, dict[str, Annotated[list[bool | FiniteFloat], Field(min_length=1)]]]
    structure: dict[str, float]
    episode: Replay | None = None

    @property
    def entrant(self) -> str:
        """The name of its row."""
        return f"{self.agent} ({self.variant})" if self.variant else self.agent

    @property
    def env_options(self) -> dict[str, Any]:
        """Release 0.1.0 recorded none. Its tasks chose only what is observed."""
        if self.options is None and self.task in TASKS:
            own = stored_options(TASKS[self.task].env_options)
            return {name: own[name] for name in ("obs_mode", "image_size") if name in own}
        return self.options or {}

    def as_run(self, task: Task) -> Task:
        """Its task, under the options that it ran with."""
        return replace(task, env_options=self.env_options)

    @model_validator(mode="after")
    def _names_no_code(self) -> Self:
        if "simulation" in (self.options or {}):
            raise ValueError("its options may not name a simulation")
        return self

    @model_validator(mode="after")
    def _has_every_score(self) -> Self:
        for split in SPLITS:
            lists = self.splits.get(split, {})
            if not set(SCORES) <= set(lists) or len({len(v) for v in lists.values()}) != 1:
                raise ValueError(f"split {split!r} needs equally long lists of {', '.join(SCORES)}")
        return self


def result_path(
    folder: Path, task: str, agent: str, seed: int, changes: str = "{}", variant: str = ""
) -> Path:
    """`changes` to the task's options, as JSON, and a `variant` each have a folder of their own."""
    task += _suffix(changes) * (changes != "{}")
    agent = agent.replace(":", ".") + _suffix(variant) * bool(variant)
    return folder / task / agent / f"seed-{seed}.json"


def _suffix(text: str) -> str:
    return f"+{sha256(text.encode()).hexdigest()[:8]}"


def checkpoint_path(result: Path) -> Path:
    return result.with_suffix(".checkpoint.npz")


def read_result(path: Path) -> Result:
    return read_model(Result, path, "a result that can be read")


def read_results(folders: list[Path]) -> dict[Path, Result]:
    """Every result under the folders, each once, by its path."""
    paths: dict[Path, Path] = {}
    for folder in folders:
        found = sorted(folder.rglob("seed-*.json"))
        if not found:
            raise ValueError(f"no results (seed-<n>.json) under {folder}")
        paths |= {path.resolve(): path for path in found}
    return {path: read_result(path) for path in paths.values()}
