"""One run: fit an agent within the budget, then score it on both splits."""

import platform
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from importlib.metadata import distributions, version
from typing import Any

import numpy as np
from llvmlite.binding import get_host_cpu_name

from guiderail.agents.core.agent import Agent
from guiderail.agents.core.settings import stored_form
from guiderail.agents.core.training import Use
from guiderail.arrays import Array
from guiderail.bench.running.counter import BudgetCounter, BudgetError, Listener
from guiderail.bench.running.restricted import RestrictedTraining
from guiderail.bench.running.results import Replay, Result
from guiderail.bench.running.workers import Progress
from guiderail.envs.core.parameters import SPLITS
from guiderail.policies import Policy
from guiderail.sources import own_digest, source_digest
from guiderail.tasks.core.counterexample import stored_options
from guiderail.tasks.core.episodes import Episode, episodes_of
from guiderail.tasks.core.evaluation import score
from guiderail.tasks.core.expert import Privileged
from guiderail.tasks.core.plots import PlotContext
from guiderail.tasks.core.registry import task_digest
from guiderail.tasks.core.seeds import Stream, episode_seeds
from guiderail.tasks.core.task import Task

_LIBRARIES = (
    "guiderail",
    "mujoco",
    "gymnasium",
    "numpy",
    "torch",
    "stable-baselines3",
    "sb3-contrib",
)


def fit(
    agent: Agent,
    task: Task,
    progress: Callable[[float], None] = lambda _: None,
    listener: Listener = lambda *_: None,
) -> BudgetCounter:
    """Let an agent learn from what it declares, and return what it spent."""
    if isinstance(agent, Privileged) and Use.TRUE_STATE not in agent.uses:
        raise BudgetError("the agent has a `watching` method but does not declare true state")
    counter, seed = BudgetCounter(task.budget, listener), agent.problem.seed
    agent.fit(RestrictedTraining(task.for_run(seed), seed, agent.uses, counter, progress))
    return counter


def run(
    agent: Agent,
    name: str,
    task: Task,
    *,
    quick: bool = False,
    progress: Progress = lambda *_: None,
    listener: Listener = lambda *_: None,
) -> Result:
    """Fit and score a new agent, on one thread. Its problem's seed is the run's."""
    # Before any work: settings that cannot be stored stop it now, and no later edit is recorded.
    settings, versions = stored_form(agent.settings), _versions(name, task)
    options = stored_options(task.env_options)
    task = (task.quick() if quick else task).for_run(agent.problem.seed)
    started = time.process_time()  # which other work on the machine does not stretch
    counter = fit(agent, task, partial(progress, "fitting"), listener)
    fit_seconds = time.process_time() - started

    seeds = episode_seeds(agent.problem.seed, Stream.EVALUATION, task.episodes)
    splits, preparing = {}, list[int]()
    for split in SPLITS:
        advance = partial(progress, split)
        splits[split] = score(agent, task, seeds, advance, preparing.append, split=split, threads=1)
        counter.log({f"{split}/{key}": values.mean() for key, values in splits[split].items()})

    # One more episode, so that an agent which learns as it acts explains a whole one.
    episode = first_eval_episode(agent, task, agent.problem.seed)
    return Result(
        task=task.name,
        env_id=task.env_id,
        revision=task.revision,
        options=options,
        ranks_on=task.ranks_on,
        agent=name,
        seed=agent.problem.seed,
        uses=[use for use in Use if use in agent.uses],
        quick=quick,
        env_steps=counter.steps + sum(preparing),
        demonstrations=counter.demonstrations,
        fit_seconds=round(fit_seconds, 2),
        budget=asdict(task.budget),
        settings=settings,
        versions=versions,
        curve=counter.curve(),
        training_cost=counter.cost,
        cost_curve=counter.curve(of_cost=True),
        explanation=_explanation(agent),
        splits={
            split: {
                key: (values if values.dtype == bool else values.round(6)).tolist()
                for key, values in scores.items()
            }
            for split, scores in splits.items()
        },
        structure={
            key: round(splits["standard"][key].mean().item(), 6)
            for key in task.structure
            if key in splits["standard"]
        },
        episode=Replay(actions=_briefly(episode.actions), total=round(episode.rewards.sum(), 6)),
    )


def _explanation(agent: Agent) -> str:
    """A slip in a few lines of text must not cost a finished run."""
    try:
        return str(agent.explain())
    except Exception as error:
        return f"Its explain() raised {type(error).__name__}: {error}"


def _versions(name: str, task: Task) -> dict[str, str]:
    """With the kind of processor, since training takes another course where rounding differs."""
    machine = {"python": platform.python_version(), "processor": get_host_cpu_name()}
    libraries = {each: version(each) for each in _LIBRARIES if any(distributions(name=each))}
    code = {"source": own_digest(), "agent": source_digest(name), "task": task_digest(task)}
    return machine | libraries | {name: digest for name, digest in code.items() if digest}


def _briefly(actions: Array) -> list[Any]:
    """With no more digits than the float32 that an environment rounds them to."""
    if actions.ndim == 1:
        return actions.tolist()
    return actions.clip(-1, 1).astype(np.float32).astype(str).astype(float).tolist()


def first_eval_episode(policy: Policy, task: Task, seed: int) -> Episode:
    """Play the run's first evaluation episode on the standard split."""
    seeds = episode_seeds(seed, Stream.EVALUATION, 1)
    return next(episodes_of(PlotContext(policy, task, "", seeds).rollout(), seeds))
