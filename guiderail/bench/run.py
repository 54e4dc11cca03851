"""One run: fit an agent within the budget, then score it on both splits."""

import platform
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from functools import partial
from importlib.metadata import distributions, version
from typing import Any, cast

import gymnasium as gym
import numpy as np
from llvmlite.binding import get_host_cpu_name

from guiderail.agents.agent import Agent, Problem
from guiderail.agents.outside import source_digest
from guiderail.agents.settings import stored_form
from guiderail.agents.training import Use
from guiderail.arrays import Array
from guiderail.bench.results import Replay, Result
from guiderail.bench.sealed import BudgetError, Meter, SealedTraining
from guiderail.envs import Env
from guiderail.envs.core.parameters import SPLITS
from guiderail.sources import own_digest
from guiderail.tasks.demonstrations import Episode, record
from guiderail.tasks.evaluation import score
from guiderail.tasks.policy import Policy, Privileged
from guiderail.tasks.probing import sittings
from guiderail.tasks.seeds import Stream, episode_seeds
from guiderail.tasks.task import Task

Progress = Callable[[str, float], None]
"""Hears the name of a run's stage, and the share of it that is done."""

_LIBRARIES = ("guiderail", "mujoco", "gymnasium", "numpy", "torch", "stable-baselines3")


def problem_for(task: Task, seed: int) -> Problem:
    with closing(gym.make(task.env_id, **task.env_options)) as env:
        return Problem(
            task=task.name,
            observation_space=env.observation_space,
            action_space=env.action_space,
            layout=cast(Env, env.unwrapped).simulation.STATE,
            seed=seed,
        )


def fit(agent: Agent, task: Task, progress: Callable[[float], None] = lambda _: None) -> Meter:
    """Let an agent learn from what it declares, and return what it spent."""
    if isinstance(agent, Privileged) and Use.TRUE_STATE not in agent.uses:
        raise BudgetError("the agent has a `watching` method but does not declare true state")
    meter, seed = Meter(task.budget), agent.problem.seed
    agent.fit(SealedTraining(task.for_run(seed), seed, agent.uses, meter, progress))
    return meter


def run(
    agent: Agent,
    name: str,
    task: Task,
    *,
    quick: bool = False,
    progress: Progress = lambda *_: None,
) -> Result:
    """Fit and score a new agent, on one thread. Its problem's seed is the run's."""
    # Before any work: settings that cannot be stored stop it now, and no later edit is recorded.
    settings, versions = stored_form(agent.settings), _versions(name)
    task = (task.quick() if quick else task).for_run(agent.problem.seed)
    started = time.process_time()  # which other work on the machine does not stretch
    meter = fit(agent, task, partial(progress, "fitting"))
    fit_seconds = time.process_time() - started

    seeds = episode_seeds(agent.problem.seed, Stream.EVALUATION, task.episodes)
    splits, probing = {}, list[int]()
    for split in SPLITS:
        options = {"split": split, "threads": 1, **task.env_options}
        heard = partial(progress, split)
        splits[split] = score(agent, task.env_id, seeds, heard, probing.append, **options)

    # One more episode, so that an agent which learns as it acts explains a whole one.
    episode = rehearse(agent, task, agent.problem.seed)
    return Result(
        task=task.name,
        env_id=task.env_id,
        revision=task.revision,
        agent=name,
        seed=agent.problem.seed,
        uses=[use for use in Use if use in agent.uses],
        quick=quick,
        env_steps=meter.steps + sum(probing),
        demonstrations=meter.demonstrations,
        fit_seconds=round(fit_seconds, 2),
        budget=asdict(task.budget),
        settings=settings,
        versions=versions,
        curve=meter.curve(),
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


def _versions(name: str) -> dict[str, str]:
    """With the kind of processor, since training takes another course where rounding differs."""
    machine = {"python": platform.python_version(), "processor": get_host_cpu_name()}
    libraries = {each: version(each) for each in _LIBRARIES if any(distributions(name=each))}
    theirs = {"agent": digest} if (digest := source_digest(name)) else {}
    return machine | libraries | {"source": own_digest()} | theirs


def _briefly(actions: Array) -> list[Any]:
    """With no more digits than the float32 that an environment rounds them to."""
    if actions.ndim == 1:
        return actions.tolist()
    return actions.clip(-1, 1).astype(np.float32).astype(str).astype(float).tolist()


def rehearse(policy: Policy, task: Task, seed: int) -> Episode:
    """Play the run's first evaluation episode on the standard split."""
    seeds = episode_seeds(seed, Stream.EVALUATION, 1)
    sitting = next(sittings(policy, task, seeds, task.env_options))
    return next(record(policy, task.env_id, seeds, **sitting.options))
