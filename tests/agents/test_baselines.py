import pickle
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy

import guiderail
from guiderail import Budget
from guiderail.agents import AGENTS, agent_class, agents_for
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


@pytest.mark.parametrize(
    ("task", "name", "changes"),
    [
        ("wipe", "ppo", {"action_gain": (0.5, 0.5, 0.2), "changes": True, "clock": True}),
        ("wipe", "ppo-recurrent", {}),
        ("wipe", "sac", {}),
        ("wipe", "sac", {"crossq": True}),
        ("cartpole", "ppo", {}),
        ("cartpole", "ppo-recurrent", {"encoder": "keypoints"}),
        ("cartpole", "sac", {"batch_size": 16}),
        ("go-to-pose", "ppo", {}),
        ("collect-wood", "ppo-recurrent", {}),
    ],
)
def test_the_kept_network_acts_as_sb3s_model_does(task, name, changes):
    task, kind = replace(TASKS[task], budget=Budget(steps=2_400)), agent_class(name, task)
    settings = kind.default_settings(task.name).model_copy(update=changes | {"budget_share": 1})
    agent, counter = kind(problem_for(task, 0), settings), BudgetCounter(task.budget)
    before = {key: array.copy() for key, array in agent.weights().items()}
    model, venv = agent.train(RestrictedTraining(task, 0, agent.uses, counter, lambda _: None))
    assert model._n_updates > 0
    unchanged = [key for key, array in agent.weights().items() if (array == before[key]).all()]
    assert not {key for key in unchanged if "weight" in key} - {"skip.weight"}

    envs = gym.make_vec(task.env_id, 5, **task.env_options)
    observations, stacker, state = envs.reset(seed=0)[0], agent.encoder.stacker(5), None
    actions = np.zeros(envs.action_space.shape)
    for step in range(6):
        starting = np.array([True] * 5 if step == 0 else [step == 3] + [False] * 4)
        inputs = venv.normalize_obs(stacker.push(observations, actions, starting))
        expected, state = model.predict(inputs, state, starting, deterministic=True)
        actions = agent.predict(observations, episode_start=starting)[0]
        np.testing.assert_allclose(actions, agent.gain * expected, atol=1e-4)
        observations = envs.step(actions)[0]


def test_one_call_of_the_lstm_gives_what_sb3_contribs_loop_does(problem):
    agent = agent_class("ppo-recurrent", "wipe")(problem)
    task = replace(TASKS["wipe"].with_options(max_episode_steps=23), budget=Budget(steps=512))
    counter = BudgetCounter(task.budget)
    model, _ = agent.train(RestrictedTraining(task, 0, agent.uses, counter, lambda _: None))
    for batch in model.rollout_buffer.get(50):
        given = batch.observations, batch.lstm_states.pi, batch.episode_starts
        ours = model.policy._process_sequence(*given, model.policy.lstm_actor)[0]
        theirs = RecurrentActorCriticPolicy._process_sequence(*given, model.policy.lstm_actor)[0]
        assert batch.episode_starts.any()
        torch.testing.assert_close(ours, torch.hstack([theirs, batch.observations]))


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
    if (t not in TWINS or a not in agents_for(TWINS[t]))
    and not (t == "collect-wood" and agent_class(a, t).CONTINUOUS)
    if TASKS[t].level == "basic" and t not in AGENTS[a].omitted
]
ROWS += [(t, "blind") for t in TASKS if (t, "blind") not in ROWS]
MOST = {"simulations": 8, "particles": 200, "pours": 2, "epochs": 2, "updates": 10, "rounds": 3}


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


def test_changes_are_differences_of_readings_and_the_clock_restarts(problem):
    settings = HistorySettings(inputs=("force",), history=3, changes=True, clock=True)
    history, rows = History(problem, settings, 1), []
    for force, starting in ((1, True), (3, False), (7, False), (5, True)):
        observations = np.full((1, *problem.observation_space.shape), force, np.float32)
        rows += history.push(observations, np.zeros((1, 3)), np.array([starting])).tolist()
    assert rows == [[0, 0, 1, 0], [0, -2, 3, 1], [-2, -4, 7, 2], [0, 0, 5, 0]]


def test_sac_replays_every_step_at_the_latest_price_of_its_cost():
    task = replace(TASKS["wipe"], budget=Budget(steps=1_600))  # all of them random
    kind, rewards = agent_class("sac", task), []
    for growth, price in ((1, 0), (1, 1), (30, 0.1)):
        changes = {"envs": 8, "budget_share": 1, "cost_penalty": price, "penalty_growth": growth}
        settings = kind.default_settings("wipe").model_copy(update=changes)
        agent, counter = kind(problem_for(task, 0), settings), BudgetCounter(task.budget)
        model, _ = agent.train(RestrictedTraining(task, 0, agent.uses, counter, lambda _: None))
        rewards.append(model.replay_buffer.rewards)
    costs = rewards[0] - rewards[1]
    assert costs.sum() > 100
    np.testing.assert_allclose(rewards[2], rewards[0] - 3 * costs, atol=1e-3)
