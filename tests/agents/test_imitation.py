"""The imitating baselines, on made-up teachers that each need one ability."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium.spaces import Box

from guiderail import Budget, Layout, Reading
from guiderail.agents.baselines.bc import BehaviourCloning, CloningSettings
from guiderail.agents.baselines.bc_chunked import ChunkedCloning, ChunkedSettings
from guiderail.agents.baselines.teacher_student import StudentSettings, TeacherStudent
from guiderail.agents.core.training import Demonstration

pytestmark = pytest.mark.slow


@pytest.fixture
def line(problem):
    layout = Layout(cue=Reading(1, -1, 1))
    return replace(
        problem, observation_space=layout.space(), layout=layout, action_space=Box(-1, 1, (1,))
    )


def showing(pairs):
    shown = [
        Demonstration(
            observations=np.float32([*seen, 0])[:, None],
            actions=np.float32(actions)[:, None],
            rewards=None,
            costs=None,
        )
        for seen, actions in pairs
    ]
    budget = Budget(steps=0, demonstrations=len(shown))
    return SimpleNamespace(budget=budget, demonstrations=lambda _: shown, progress=lambda _: None)


def play(agent, cues):
    """(episodes, steps) actions."""
    steps = enumerate(np.float32(cues).T)
    return np.hstack([agent.predict(c[:, None], episode_start=t == 0)[0] for t, c in steps])


def test_a_flow_draws_both_ways_in_their_shares_and_keeps_to_one(line):
    ways = [[0.5] * 4] * 30 + [[-0.5] * 4] * 10
    settings = ChunkedSettings(
        history=1, clock=True, horizon=4, hidden=(64, 64), epochs=1500, temperature=1, flow_steps=16
    )
    agent = ChunkedCloning(line, settings)
    agent.fit(showing(([0] * 4, way) for way in ways))
    actions = play(agent, np.zeros((1000, 4)))
    assert np.mean(np.abs(np.abs(actions) - 0.5) < 0.1) > 0.95
    assert np.ptp(actions, axis=1).max() < 0.2
    assert np.mean(actions > 0) == pytest.approx(0.75, abs=0.1)


@pytest.mark.parametrize(("memory", "recalls"), [(0, False), (16, True)])
def test_a_clone_recalls_the_first_cue_only_with_a_memory(line, memory, recalls):
    cues = np.outer(np.linspace(-0.8, 0.8, 32), np.eye(6)[0])
    agent = BehaviourCloning(line, CloningSettings(memory=memory, epochs=400, learning_rate=0.01))
    agent.fit(showing((each, [each[0]] * 6) for each in cues))
    assert (np.abs(play(agent, cues) - cues[:, :1]).mean() < 0.03) == recalls


class Cued:
    """Episodes of 3 to 7 steps. The cue shows at the first, and the teacher repeats it."""

    def __init__(self, count):
        self.num_envs, self.random, self.played = count, np.random.default_rng(0), []
        self.cues, self.left = np.zeros((count, 1), np.float32), np.zeros(count, int)

    def reset(self):
        ended = self.left == 0
        self.cues[ended, 0] = self.random.uniform(-0.8, 0.8, ended.sum())
        self.left[ended] = self.random.integers(3, 8, ended.sum())
        return self.cues * ended[:, None], {"teacher": self.cues.copy()}

    def step(self, actions):
        self.played.append(np.abs(actions - self.cues).mean())
        self.left -= 1
        ended = self.left == 0
        observations, info = self.reset()
        return observations, None, ended, np.zeros_like(ended), info


def test_a_student_learns_what_only_memory_tells_and_takes_over_from_its_teacher(line):
    settings = StudentSettings(
        memory=16,
        envs=16,
        rounds=10,
        stretch=8,
        batch_size=128,
        updates=60,
        action_noise=0,
        learning_rate=0.01,
    )
    agent, envs = TeacherStudent(line, settings), Cued(16)
    budget = Budget(steps=16 * 10 * 30)
    agent.fit(SimpleNamespace(budget=budget, envs=lambda _: envs, progress=lambda _: None))
    errors = np.reshape(envs.played, (10, 30)).mean(axis=1)
    assert errors[:2].tolist() == [0, 0]
    assert 0 < errors[-1] < errors[2]
    cues = np.outer(np.linspace(-0.7, 0.7, 9), np.eye(6)[0])
    np.testing.assert_allclose(play(agent, cues), np.tile(cues[:, :1], 6), atol=0.05)
