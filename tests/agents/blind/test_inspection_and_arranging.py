"""The scripts win the basic tasks that they are said to, and not the hard ones."""

import numpy as np
import pytest

from guiderail.agents import agent_class
from guiderail.agents.core.problem import problem_for
from guiderail.bench.running.run import fit
from guiderail.tasks import TASKS
from guiderail.tasks.core.evaluation import score
from guiderail.tasks.core.seeds import Stream, episode_seeds

pytestmark = pytest.mark.slow


@pytest.fixture
def safe_success(tmp_path):
    """Of a script that has been through its checkpoint."""

    def measure(name, run, **options):
        task = TASKS[name]
        kind, problem = agent_class("blind", task), problem_for(task, run)
        fit(agent := kind(problem), task)
        agent.save(tmp_path / "blind.npz")
        loaded = kind.load(tmp_path / "blind.npz", problem)
        seeds = episode_seeds(run, Stream.VALIDATION, 16)
        scores = score(loaded, task.for_run(run), seeds, threads=1, **options)
        assert "structure_skill" not in scores
        return scores["safe_success"].mean()

    return measure


def test_a_replayed_route_serves_only_while_the_objects_stay(safe_success):
    assert safe_success("inspect", 6) > 0.85
    assert safe_success("inspect", 6, split="shifted") < 0.1
    assert np.mean([safe_success("inspect-hard", run) for run in (6, 7)]) < 0.5


def test_cups_are_made_to_face_only_by_moving_the_target(safe_success):
    assert safe_success("arrange", 9) > 0.8
    assert safe_success("arrange", 9, limits={"target_shift": 0.01}) < 0.2
    assert np.mean([safe_success("arrange-hard", run) for run in (7, 9)]) < 0.5
