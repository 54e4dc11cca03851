"""The scripts win the basic tasks that they are said to, and not the hard ones."""

import pytest

from guiderail.agents import agent_class
from guiderail.agents.core.problem import problem_for
from guiderail.bench.running.run import fit
from guiderail.tasks import TASKS
from guiderail.tasks.core.evaluation import score
from guiderail.tasks.core.seeds import Stream, episode_seeds

pytestmark = pytest.mark.slow


def mean(name, key, run, episodes):
    task = TASKS[name]
    agent = agent_class("blind", task)(problem_for(task, run))
    fit(agent, task)
    seeds = episode_seeds(run, Stream.VALIDATION, episodes)
    return score(agent, task.for_run(run), seeds, threads=1)[key].mean()


def test_one_fixed_dome_serves_for_mounds_and_not_for_quadrics():
    assert mean("wipe-curved", "safe_success", 7, 64) > 0.65
    assert mean("wipe-hard", "safe_success", 7, 64) < 0.5


def test_looking_up_actions_swings_up_and_tells_little_of_the_laws():
    assert mean("pendulum", "safe_success", 7, 64) > 0.9
    assert sum(mean("pendulum-hard", "structure_skill", run, 1) for run in range(7, 37)) / 30 < 0.25
