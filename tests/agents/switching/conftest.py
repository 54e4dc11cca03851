from types import SimpleNamespace

import numpy as np
import pytest

PERIOD, WINDOW = 0.1, 5


def zones(seed, noise=0.0, limit=np.inf, steps=150, episodes=8, tails=None):
    """Three random P laws on a plane that is cut into three wedges; states are scattered."""
    rng = np.random.default_rng(seed)
    gains, goals = rng.uniform(-3, 3, (3, 2, 2)) + 4 * np.eye(2), rng.uniform(-1, 1, (3, 2))
    states = rng.normal(size=(episodes, steps, 2))
    modes = np.digitize(np.arctan2(states[..., 1], states[..., 0]), (-1.0, 1.5))
    actions = np.einsum("etas,ets->eta", gains[modes], goals[modes] - states)
    shape = actions.shape
    actions += noise * (rng.standard_t(tails, shape) if tails else rng.normal(size=shape))
    actions = actions.clip(-limit, limit)
    return SimpleNamespace(states=states, actions=actions, modes=modes, gains=gains, goals=goals)


def errand(seed, episodes=12):
    """A lagging, jostled point fetches a target under one PID law, then goes home under another.

    It is written in the paper's form, with errors from the goal and a loop over the past.
    """
    rng = np.random.default_rng(seed)
    gains = np.array([[[2.0, 1.2], [0.6, 0.3], [0.2, 0.4]], [[0.8, 1.5], [0.2, 0.5], [0.3, 0.1]]])
    data = SimpleNamespace(states=[], actions=[], seen=[], targets=[], modes=[], gains=gains)
    data.period, data.window = PERIOD, WINDOW
    for _ in range(episodes):
        target, past = rng.uniform(1, 2, 2), [rng.uniform(-0.5, 0.5, 2)] * (WINDOW + 1)
        velocity, mode, rows = np.zeros(2), 0, []
        for _ in range(rng.integers(50, 70)):
            x = past[-1]
            mode |= np.linalg.norm(x - target) < 0.2
            goal, (kp, ki, kd) = (target, np.zeros(2))[mode], gains[mode]
            integral = sum(goal - past[-1 - lag] for lag in range(1, WINDOW + 1)) * PERIOD
            action = kp * (goal - x) + ki * integral - kd * (x - past[-2]) / PERIOD
            rows.append((x, action, [mode, *x], target, mode))
            velocity += 0.5 * (action - velocity) + 0.05 * rng.normal(size=2)
            past.append(x + PERIOD * velocity)
        for name, column in zip(vars(data), zip(*rows, strict=True), strict=False):
            getattr(data, name).append(np.array(column))
    return data


@pytest.fixture(scope="session")
def make():
    return SimpleNamespace(zones=zones, errand=errand)
