from dataclasses import replace

import numpy as np
import pytest

from guiderail import Budget
from guiderail.agents.blind.cartpole import BlindBalancer
from guiderail.agents.core.problem import problem_for
from guiderail.bench.running.run import fit
from guiderail.tasks import TASKS
from guiderail.tasks.core.evaluation import score


@pytest.mark.slow
def test_a_slid_picture_reaches_new_set_points_in_other_light_and_after_a_reload(tmp_path):
    task = replace(TASKS["cartpole"], budget=Budget(steps=0, demonstrations=20))
    agent = BlindBalancer(problem := problem_for(task, 0))
    fit(agent, task)
    agent.save(tmp_path / "blind.npz")
    options = {"split": "shifted", "appearance": {"light": 0.6}, "threads": 1}
    fitted, loaded = (
        score(each, task, range(4), **options)
        for each in (agent, BlindBalancer.load(tmp_path / "blind.npz", problem))
    )
    assert fitted["safe_success"].all()
    np.testing.assert_array_equal(fitted["return"], loaded["return"])
    assert agent.estimate() is None
