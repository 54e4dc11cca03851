"""Runs on disk: which are still to do, storing them, and loading their agents again."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from guiderail.agents.core.agent import Agent
from guiderail.agents.core.problem import problem_for
from guiderail.agents.core.registry import agent_class, check_suits
from guiderail.agents.core.settings import Settings, same_settings, stored_form
from guiderail.bench.running.isolation import isolated
from guiderail.bench.running.loading import check_remembers
from guiderail.bench.running.results import Result, checkpoint_path, read_result, result_path
from guiderail.bench.running.run import run
from guiderail.bench.running.tensorboard import logging_to
from guiderail.bench.running.variants import Variant, validated, variant_of
from guiderail.bench.running.workers import Progress
from guiderail.files import replacing
from guiderail.sources import own_digest, source_digest
from guiderail.tasks.core.counterexample import stored_options
from guiderail.tasks.core.evaluation import UnscoredEstimate
from guiderail.tasks.core.registry import task_digest, task_named
from guiderail.tasks.core.task import Task


class Finished(NamedTuple):
    """All that a run leaves, so that a worker needs no disk of ours."""

    result: Result
    checkpoint: bytes | None
    remark: str = ""
    """Why there is no checkpoint, or no score for an estimate."""


@contextmanager
def _noticing() -> Iterator[list[str]]:
    """Collects the notices of an estimate that earns no score. Other warnings show as usual."""
    notices, show = list[str](), warnings.showwarning

    def sort(message: Warning | str, category: type[Warning], *rest: Any, **more: Any) -> None:
        if category is UnscoredEstimate:
            notices.append(str(message))
        else:
            show(message, category, *rest, **more)

    with warnings.catch_warnings(action="always", category=UnscoredEstimate):
        warnings.showwarning = sort
        yield notices


def _means(stored: dict[str, Any], settings: Settings) -> bool:
    """Whether stored settings are these. An earlier release had fewer, or other names for some."""
    with suppress(ValueError):
        if stored.keys() != stored_form(settings).keys():
            stored = stored_form(validated(settings, stored))
    return same_settings(stored, stored_form(settings))


@dataclass(frozen=True)
class Job:
    """One run, and the folder of runs that it belongs to. It is plain data, to send to a worker."""

    task_name: str
    """Or a user's module:NAME."""
    agent: str
    seed: int
    folder: Path
    quick: bool = False
    changes: str = "{}"
    """To the task's options, as `changed_options` gives them."""
    variant: Variant = field(default_factory=Variant)
    log: Path | None = None
    """The folder of all runs' TensorBoard files."""
    source: str = field(default_factory=own_digest)
    """Which Guiderail asked for it."""

    def __str__(self) -> str:
        variant = f" ({self.variant.name})" * bool(self.variant.name)
        return f"{self.task.name}, {self.agent}{variant}, seed {self.seed}"

    @property
    def task(self) -> Task:
        return task_named(self.task_name).with_options(**json.loads(self.changes))

    @property
    def kind(self) -> type[Agent]:
        return agent_class(self.agent, self.task)

    @property
    def path(self) -> Path:
        return result_path(
            self.folder, self.task.name, self.agent, self.seed, self.changes, self.variant.name
        )

    def varied(self, assignments: list[str] | None, tuned: Path | None) -> "Job":
        """Under `--setting` and `--tuned`, and with the tuning that its settings had."""
        try:
            return replace(self, variant=variant_of(self.agent, self.task, assignments, tuned))
        except ValueError as error:
            raise ValueError(f"for {self.agent} on {self.task.name}, {error}") from None

    def is_done(self) -> bool:
        """Whether this very run is stored. Raises if running it would replace a different one.

        A quick run only shows that an agent works, so a full one may take its place.
        """
        if not self.path.exists():
            return False
        stored, task = read_result(self.path), self.task.quick() if self.quick else self.task
        if stored.quick and not self.quick:
            return False
        settings = self.variant.of(self.kind, task)
        differences = {
            "a full run": stored.quick != self.quick,
            "another run": (stored.task, stored.agent, stored.seed)
            != (task.name, self.agent, self.seed),
            "a run of another version of the environment": stored.env_id != task.env_id,
            "a run of another revision of the task": stored.revision != task.revision,
            "a run from before the task's files changed": (
                stored.versions.get("task") != task_digest(task)
            ),
            "a run with other options": stored.env_options != stored_options(task.env_options),
            "a run with another budget": stored.budget != asdict(task.budget),
            "a run with other settings": not _means(stored.settings, settings),
            "a run from before the agent's file changed, or one that it imports": (
                stored.versions.get("agent") != source_digest(self.agent)
            ),
        }
        for difference in filter(differences.get, differences):
            raise ValueError(f"{self.path} holds {difference}; pass another --out, or --overwrite")
        return True

    def compute(self, progress: Progress = lambda *_: None) -> Finished:
        if own_digest() != self.source:
            raise ValueError(
                f"this worker's Guiderail has other code ({own_digest()}) than the command's "
                f"({self.source}); install the same commit on both"
            )
        kind, task = self.kind, self.task
        log = self.log and self.log / self.path.relative_to(self.folder).with_suffix("")
        with logging_to(log) as listener, isolated(self.seed), TemporaryDirectory() as scratch:
            agent = kind(problem_for(task, self.seed), *self._settings())
            with _noticing() as notices:
                result = run(
                    agent, self.agent, task, quick=self.quick, progress=progress, listener=listener
                )
            about = {"variant": self.variant.name, "tuning": self.variant.tuning}
            result, checkpoint = result.model_copy(update=about), Path(scratch, "agent.npz")
            notice = "".join(f"\nNotice: {each}" for each in notices[:1])
            try:
                agent.save(checkpoint)
                return Finished(result, checkpoint.read_bytes(), notice)
            except Exception as error:  # the scores stand without it
                remark = f"without a checkpoint, as save() raised {type(error).__name__}: {error}"
                return Finished(result, None, remark + notice)

    def _settings(self) -> list[Settings]:
        """None are passed for the defaults: a user's constructor may not take any."""
        return [self.variant.of(self.kind, self.task)] if self.variant.name else []

    def store(self, finished: Finished) -> None:
        """Both files are written before either takes its place, and the result goes last."""
        with replacing(self.path) as result:
            result.write_text(finished.result.model_dump_json() + "\n", encoding="utf-8")
            if finished.checkpoint is None:
                checkpoint_path(self.path).unlink(missing_ok=True)
                return
            with replacing(checkpoint_path(self.path)) as checkpoint:
                checkpoint.write_bytes(finished.checkpoint)

    def fitted_agent(self) -> Agent:
        """The agent from this run's checkpoint, or a new one if it has nothing to fit."""
        kind, problem = self.kind, problem_for(self.task, self.seed)
        checkpoint = checkpoint_path(self.path)
        check_remembers(kind)
        if not kind.learns():
            check_suits(self.agent, self.task)
        if checkpoint.exists():
            return kind.load(checkpoint, problem)
        if kind.learns():
            same = " with the same --set" * (self.changes != "{}")
            same += " with the same settings" * bool(self.variant.name)
            raise ValueError(
                f"{self.agent} has to be fitted first, and there is no {checkpoint}; run "
                f"`guiderail bench {self.task_name} --agent {self.agent}`{same}, or point "
                "--runs at one"
            )
        return kind(problem, *self._settings())
