from dataclasses import replace

import numpy as np
import pytest

import guiderail
from guiderail import Budget
from guiderail.agents.blind.blocks import NearestPicture
from guiderail.agents.core.problem import problem_for
from guiderail.arrays import take
from guiderail.bench.running.run import fit
from guiderail.tasks import TASKS


@pytest.mark.parametrize("name", ["go-to-pose", "collect-wood"])
def test_it_repeats_what_it_was_shown_in_dimmer_light_and_after_a_reload(name, tmp_path):
    task = replace(TASKS[name], budget=Budget(steps=0, demonstrations=5))
    agent = NearestPicture(problem := problem_for(task, 0))
    fit(agent, task)
    agent.save(tmp_path / "blind.npz")
    loaded = NearestPicture.load(tmp_path / "blind.npz", problem)
    for episode in guiderail.demonstrations(task, 5, appearance={"light": 0.6}):
        seen = take(episode.observations, np.s_[:-1])
        actions, _ = loaded.predict(seen, episode_start=np.ones(len(episode), bool))
        np.testing.assert_array_equal(actions, episode.actions)
    assert loaded.estimate() is None
