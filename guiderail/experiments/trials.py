"""Fitting one of our agents as `bench` does, and its safe success."""

from dataclasses import replace
from typing import Any

from guiderail.agents import Agent, agent_class
from guiderail.agents.core.problem import problem_for
from guiderail.bench.running.run import fit
from guiderail.tasks import task_named
from guiderail.tasks.core.evaluation import score
from guiderail.tasks.core.seeds import Stream, episode_seeds
from guiderail.tasks.core.task import Task

_QUICK_EPISODES, _MOST_EPISODES = 4, 200


def first_run(name: str, quick: bool) -> Task:
    task = task_named(name).for_run(0)
    episodes = _QUICK_EPISODES if quick else min(task.episodes, _MOST_EPISODES)
    return replace(task.quick() if quick else task, episodes=episodes)


def fitted(name: str, task: Task) -> Agent:
    agent = agent_class(name, task)(problem_for(task, 0))
    fit(agent, task)
    return agent


def safe_success(agent: Agent, task: Task, **options: Any) -> float:
    """Per cent, on the standard split."""
    seeds = episode_seeds(0, Stream.EVALUATION, task.episodes)
    unscored = replace(
        task.with_options(**options), structure={}, skill=None, ranks_on="safe_success"
    )
    return 100 * score(agent, unscored, seeds)["safe_success"].mean().item()
