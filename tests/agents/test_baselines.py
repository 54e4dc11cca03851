import pickle
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
import torch

import guiderail
from guiderail import Budget
from guiderail.agents import agent_class, agents_for
from guiderail.agents.baselines.history import FrameStack, History, HistorySettings
from guiderail.agents.baselines.reinforcement import CostPenalty
from guiderail.agents.core.checkpoint import read_checkpoint
from guiderail.agents.core.problem import problem_for
from guiderail.bench.running.counter import BudgetCounter
from guiderail.bench.running.restricted import RestrictedTraining
from guiderail.bench.running.run import fit
from guiderail.tasks import TASKS

pytestmark = pytest.mark.slow


WIPE = "guiderail/Wipe-v0"


@pytest.mark.parametrize("name", ["ppo", "sac", "ppo-projected"])
def test_the_exported_network_acts_as_sb3s_model_does(name, wipe, problem):
    task, agent = wipe.quick(), agent_class(name, "wipe")(problem)
    counter = BudgetCounter(task.budget)
    model, venv = agent.train(RestrictedTraining(task, 0, agent.uses, counter, lambda _: None))
    assert 0 < counter.steps <= task.budget.steps
    assert model._n_updates > 0
    features = venv.get_original_obs()
    expected, _ = model.predict(venv.normalize_obs(features), deterministic=True)
    ours = agent.network(torch.from_numpy(features)).clamp(-1, 1).detach()
    np.testing.assert_allclose(ours, expected, atol=1e-4)


@pytest.mark.parametrize("name", ["cartpole", "go-to-pose", "collect-wood"])
def test_the_exported_network_from_pixels_acts_as_sb3s_model_does(name):
    task = TASKS[name].quick()
    agent, counter = agent_class("ppo", name)(problem_for(task, 0)), BudgetCounter(task.budget)
    before = agent.extractor.encoder.first.weight.clone()
    model = agent.train(RestrictedTraining(task, 0, agent.uses, counter, lambda _: None))
    assert not torch.equal(before, agent.extractor.encoder.first.weight)
    observations = gym.make_vec(task.env_id, 20, **task.env_options).reset(seed=0)[0]
    stack = agent.frames(20).push(observations, None, np.ones(20, bool))
    expected = model.predict(stack, deterministic=True)[0]
    np.testing.assert_allclose(agent.predict(observations)[0], expected, atol=1e-5)


def test_the_kept_actor_of_sac_from_pixels_acts_as_sb3s_model_does():
    task = replace(TASKS["cartpole"], budget=Budget(steps=2_200))
    agent, counter = agent_class("sac", task)(problem_for(task, 0)), BudgetCounter(task.budget)
    model = agent.train(RestrictedTraining(task, 0, agent.uses, counter, lambda _: None))
    assert model._n_updates > 0
    observations = gym.make_vec(task.env_id, 20, **task.env_options).reset(seed=0)[0]
    stack = agent.frames(20).push(observations, None, np.ones(20, bool))
    expected = model.predict(stack, deterministic=True)[0]
    np.testing.assert_allclose(agent.predict(observations)[0], expected, atol=1e-5)


# One task of each family, unless an agent has only the other.
TWINS = {
    "wipe-curved": "wipe",
    "go-to-pose": "collect-wood",
    "pour": "stir",
    "suitcase": "pendulum",
}
ROWS = [
    (t, a)
    for t in TASKS
    for a in agents_for(t)
    if (t not in TWINS or a not in agents_for(TWINS[t])) and (t, a) != ("collect-wood", "sac")
    if TASKS[t].level == "basic"
]
ROWS += [(t, "blind") for t in TASKS if (t, "blind") not in ROWS]
MOST = {"simulations": 8, "particles": 200, "pours": 2, "epochs": 2, "updates": 10}


@pytest.mark.usefixtures("small_worlds")
@pytest.mark.parametrize(("task", "name"), ROWS)
def test_every_agent_fits_repeatably_saves_loads_and_explains(task, name, tmp_path):
    kind, task = agent_class(name, task), TASKS[task]
    problem, settings = problem_for(task, 0), kind.default_settings(task.name)
    settings = settings.model_copy(update={k: min(v, MOST[k]) for k, v in settings if k in MOST})
    first, second = kind(problem, settings), kind(problem, settings)
    for agent in (first, second):
        fit(agent, task.quick())
    first.save(tmp_path / "agent.npz")
    loaded = kind.load(tmp_path / "agent.npz", problem)
    options, count = task.env_options | {"max_episode_steps": 60}, min(2, task.batch)
    returns = [
        guiderail.evaluate(each, task.env_id, count, **options)["return"]
        for each in (second, loaded)
    ]
    np.testing.assert_array_equal(*returns)
    assert 0 < len(loaded.explain().splitlines()) < 25


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    np.savez(tmp_path / "inside.npz", **{"header.json": np.array(Trap(), object)})
    (tmp_path / "bare.npz").write_bytes(pickle.dumps(Trap()))
    (tmp_path / "empty.npz").touch()
    (tmp_path / "cut.npz").write_bytes((tmp_path / "inside.npz").read_bytes()[:50])
    for name in ("inside", "bare", "empty", "cut"):
        with pytest.raises(ValueError, match="not a Guiderail checkpoint"):
            read_checkpoint(tmp_path / f"{name}.npz")
    assert not (tmp_path / "sprung").exists()


def test_another_agents_checkpoint_is_refused(problem, tmp_path):
    agent_class("zero", "wipe")(problem).save(tmp_path / "zero.npz")
    with pytest.raises(ValueError, match="holds Zero"):
        agent_class("bc", "wipe").load(tmp_path / "zero.npz", problem)


def test_history_never_joins_two_episodes(problem):
    settings = HistorySettings(inputs=("tool_position",), history=2, past_actions=True)
    plain, inner = (
        gym.make_vec(WIPE, 1, autoreset_mode="SameStep", max_episode_steps=2) for _ in "ab"
    )
    stacked, where = (
        FrameStack(inner, History(problem, settings, 1)),
        problem.layout["tool_position"],
    )
    start = plain.reset(seed=0)[0][0, where]
    np.testing.assert_array_equal(stacked.reset(seed=0)[0][0], [*start, 0, 0, 0] * 2)

    up, left = np.float32([[0, 0, 1]]), np.float32([[0, 1, 0]])
    middle = plain.step(up)[0][0, where]
    np.testing.assert_array_equal(stacked.step(up)[0][0], [*start, 0, 0, 0, *middle, *up[0]])
    (again, *_, info), (features, *_, stacked_info) = plain.step(left), stacked.step(left)
    end = info["final_obs"][0][where]
    np.testing.assert_array_equal(stacked_info["final_obs"][0], [*middle, *up[0], *end, *left[0]])
    np.testing.assert_array_equal(features[0], [*again[0, where], 0, 0, 0] * 2)


def test_the_cost_of_an_episodes_last_step_is_penalised():
    plain, inner = (
        gym.make_vec(WIPE, 1, autoreset_mode="SameStep", max_episode_steps=5) for _ in "ab"
    )
    totals = []
    for envs in (plain, CostPenalty(inner, 10.0)):
        envs.reset(seed=0)
        totals.append([envs.step(np.array([[0, 0, -1]]))[1][0] for _ in range(5)])
    assert totals[0][-1] - totals[1][-1] == pytest.approx(10)
