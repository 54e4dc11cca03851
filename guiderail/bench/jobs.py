"""Runs on disk: which are still to do, storing them, and loading their agents again."""

from dataclasses import asdict, dataclass
from pathlib import Path

from guiderail.agents import agent_class
from guiderail.agents.agent import Agent
from guiderail.bench.results import checkpoint_path, read_result, result_path, write_result
from guiderail.bench.run import Progress, problem_for, run
from guiderail.tasks.task import Task


@dataclass(frozen=True)
class Job:
    """One run, and the folder of runs that it belongs to."""

    task: Task
    agent: str
    seed: int
    folder: Path
    quick: bool = False

    @property
    def path(self) -> Path:
        return result_path(self.folder, self.task.name, self.agent, self.seed)

    def is_done(self) -> bool:
        """Whether this very run is stored. Raises if running it would replace a different one.

        A quick run only shows that an agent works, so a full one may take its place.
        """
        if not self.path.exists():
            return False
        stored = read_result(self.path)
        if stored.quick and not self.quick:
            return False
        budget = asdict((self.task.quick() if self.quick else self.task).budget)
        settings = agent_class(self.agent, self.task.name).default_settings(self.task.name)
        wanted = (self.task.env_id, self.quick, budget, settings.model_dump(mode="json"))
        if (stored.env_id, stored.quick, stored.budget, stored.settings) != wanted:
            kind = "a full run" if self.quick and not stored.quick else "a run with other settings"
            raise ValueError(f"{self.path} holds {kind}; pass another --out, or --overwrite")
        return True

    def execute(self, progress: Progress) -> None:
        # Find out before an hour of training, not after, that the folder cannot be made.
        self.path.parent.mkdir(parents=True, exist_ok=True)
        agent = agent_class(self.agent, self.task.name)(problem_for(self.task, self.seed))
        result = run(agent, self.agent, self.task, quick=self.quick, progress=progress)
        agent.save(checkpoint_path(self.path))
        write_result(result, self.path)

    def fitted_agent(self) -> Agent:
        """The agent from this run's checkpoint, or a new one if it has nothing to fit."""
        kind, problem = agent_class(self.agent, self.task.name), problem_for(self.task, self.seed)
        checkpoint = checkpoint_path(self.path)
        if checkpoint.exists():
            return kind.load(checkpoint, problem)
        if kind.learns():
            raise ValueError(
                f"{self.agent} has to be fitted first, and there is no {checkpoint}; run "
                f"`guiderail bench {self.task.name} --agent {self.agent}`, or point --runs at one"
            )
        return kind(problem)
