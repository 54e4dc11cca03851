"""An episode that a search found, as a file from which it replays exactly."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator
from pydantic_core import to_jsonable_python

from guiderail.arrays import Array, Mask, Tree
from guiderail.files import read_model, replacing
from guiderail.tasks.core.episodes import Episode, record
from guiderail.tasks.core.registry import task_for

Actions = Annotated[list[int] | list[list[float]], Field(min_length=1)]


def stored_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """As JSON holds them. `threads` changes nothing, and `gym.make` does not take it."""
    kept = {name: value for name, value in options.items() if name != "threads"}
    return dict(to_jsonable_python(kept, fallback=lambda array: np.asarray(array).tolist()))


class Counterexample(BaseModel, frozen=True):
    """`gym.make(env_id, **options)`, then `reset(seed=seed, options=start)`, then the actions."""

    format: Literal[1] = 1
    env_id: str
    options: dict[str, Any]
    seed: int
    start: dict[str, Any]
    actions: Actions
    formula: str

    @model_validator(mode="after")
    def _names_no_code(self) -> Self:
        """Gymnasium would import a module that an id names, and this option names a class."""
        task_for(self.env_id)
        if "simulation" in self.options:
            raise ValueError("its options may not name a simulation")
        return self

    @property
    def pins(self) -> dict[str, Any]:
        return {name: [value] for name, value in self.start.items()}

    def playback(self) -> "Playback":
        return Playback(np.array(self.actions))

    def replay(self) -> Episode:
        return next(
            record(self.playback(), self.env_id, [self.seed], pins=self.pins, **self.options)
        )

    def save(self, path: Path | str) -> None:
        with replacing(Path(path)) as draft:
            draft.write_text(self.model_dump_json() + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: Path | str) -> Self:
        return read_model(cls, Path(path), "a counterexample")


class Playback:
    """A policy for one episode that repeats its recorded actions."""

    def __init__(self, actions: Array) -> None:
        self._actions = actions

    def predict(
        self,
        observation: Tree,
        state: int | None = None,
        episode_start: Mask | None = None,
        deterministic: bool = True,
    ) -> tuple[Array, int]:
        if (step := state or 0) == len(self._actions):
            raise ValueError("the episode outlasts its recording, so it does not replay")
        return self._actions[step : step + 1], step + 1
