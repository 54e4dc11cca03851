"""The trials of one agent on one task, a line of JSON each, and the best settings beside them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from guiderail.agents.tuned import Tuned, Tuning, tuned_path
from guiderail.files import replacing


class Trial(BaseModel, frozen=True, ser_json_inf_nan="constants"):
    state: Literal["complete", "pruned", "failed"] = "complete"
    objective: float | None = None
    """The mean over its validation episodes, if it got that far."""
    seconds: float
    """Of processor time."""
    trials: int = 1
    """More, where one line sums up a search that ran by other means."""
    scores: dict[str, float] = {}
    stages: dict[str, float] = {}
    """What it had reached at each point where it could be pruned."""
    terms: dict[str, Any] = {}
    """How it was scored. Only trials under the same terms are compared."""
    settings: dict[str, Any]
    reason: str = ""
    """Why it failed."""


@dataclass(frozen=True)
class TrialLog:
    folder: Path
    task: str
    agent: str

    @property
    def settings_path(self) -> Path:
        return tuned_path(self.folder, self.task, self.agent)

    @property
    def path(self) -> Path:
        return self.settings_path.with_suffix(".jsonl")

    def read(self) -> list[Trial]:
        lines = self.path.read_text("utf-8-sig").splitlines() if self.path.exists() else []
        trials = []
        for number, line in enumerate(lines, 1):
            try:
                trials += [Trial.model_validate_json(line)] if line.strip() else []
            except ValidationError:
                raise ValueError(f"line {number} of {self.path} is no trial; delete it") from None
        return trials

    def append(self, trial: Trial) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a", encoding="utf-8") as file:
            file.write(trial.model_dump_json(exclude_defaults=True) + "\n")

    def tuning(self, trials: list[Trial]) -> Tuning:
        seconds = round(sum(each.seconds for each in trials), 1)
        return Tuning(task=self.task, trials=sum(each.trials for each in trials), seconds=seconds)

    def choose(self, settings: dict[str, Any], trials: list[Trial]) -> None:
        chosen = Tuned(tuning=self.tuning(trials), settings=settings)
        with replacing(self.settings_path) as draft:
            draft.write_text(chosen.model_dump_json(indent=1) + "\n", encoding="utf-8")


def best_of(trials: list[Trial]) -> Trial | None:
    complete = (each for each in trials if each.state == "complete")
    return max(complete, key=lambda each: each.objective or 0, default=None)
