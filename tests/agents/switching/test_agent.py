from dataclasses import replace

import pytest

import guiderail
from guiderail.agents import agent_class
from guiderail.agents.core.problem import problem_for
from guiderail.bench.running.run import fit
from guiderail.tasks import task_named


@pytest.mark.parametrize("name", ["pendulum", "suitcase"])
def test_twenty_demonstrations_give_back_the_experts_laws(name):
    task, kind = task_named(name), agent_class("sdn", name)
    settings = kind.default_settings(name).model_copy(update={"updates": 1500})
    agent = kind(problem_for(task, 0), settings)
    fit(agent, replace(task, budget=replace(task.budget, demonstrations=20)))
    scores = guiderail.evaluate(agent, task.env_id, 40)
    assert agent.network.design.modes == {"pendulum": 3, "suitcase": 2}[name]
    assert scores["safe_success"].mean() >= 0.9
    assert scores["mode_accuracy"].mean() >= 0.9
    assert scores["gain_error"].max() <= 0.1
