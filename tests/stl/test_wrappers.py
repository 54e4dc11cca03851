import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

import guiderail
from guiderail.stl import Specified, SpecifiedVector, parse

ENV = "guiderail/CartPole-v0"
FORMULA = parse("always(abs(angle) <= 0.23) and eventually[0.1,0.4](velocity > 0.2)")


def push(observations):
    """Fails in several ways, and never draws a random number."""
    return np.sin(300 * observations[..., :1])


def episodes(use, seed, count):
    """For each: its rewards, its costs, and its signals."""
    env = Specified(gym.make(ENV, max_episode_steps=30), FORMULA, use)
    for number in range(count):
        observation, ended = env.reset(seed=None if number else seed)[0], False
        samples, steps = [env.unwrapped.signals()], []
        while not ended:
            observation, reward, terminated, truncated, info = env.step(push(observation))
            samples.append(env.unwrapped.signals())
            steps.append((reward, info["cost"], info["robustness"]))
            ended = terminated or truncated
        yield np.array(steps), {name: [sample[name] for sample in samples] for name in samples[0]}


def test_an_episodes_cost_says_whether_it_failed_and_its_return_is_its_robustness():
    failures = []
    for (costed, signals), (paid, _) in zip(
        *(episodes(u, 0, 30) for u in ("cost", "reward")), strict=True
    ):
        failures.append(not FORMULA.satisfied(signals, 0.02))
        assert costed[:, 1].sum() == failures[-1]
        assert (costed[:, 0] == 1).all()
        assert paid[:, 0].sum() == pytest.approx(FORMULA.robustness(signals, 0.02))
    assert 3 < sum(failures) < 27


@pytest.mark.parametrize("use", ["cost", "reward"])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_batch_pays_and_charges_as_single_environments_do(use, mode):
    bare = gym.make_vec(ENV, 3, max_episode_steps=30, autoreset_mode=mode)
    envs, seen = SpecifiedVector(bare, FORMULA, use), [[], [], []]
    observations, idle = envs.reset(seed=5)[0], np.zeros(3, bool)
    for _ in range(130):
        observations, rewards, terminated, truncated, info = envs.step(push(observations))
        ended = terminated | truncated
        for i in np.flatnonzero(~idle):
            own = info.get("final_info", info) if ended[i] else info
            seen[i].append((rewards[i], own["cost"][i], own["robustness"][i]))
        assert not (rewards[idle].any() or info["cost"][idle].any())
        if mode is AutoresetMode.DISABLED and ended.any():
            observations = envs.reset(options={"reset_mask": ended})[0]
        idle = ended & (mode is AutoresetMode.NEXT_STEP)
    for i in range(3):
        alone = np.vstack([steps for steps, _ in episodes(use, 5 + i, 4)])
        np.testing.assert_allclose(seen[i][: len(alone)], alone, atol=1e-12)


def test_stable_baselines_sees_the_cost_of_a_final_step():
    venv = guiderail.make_sb3_env(
        ENV,
        2,
        max_episode_steps=2,
        wrap=lambda envs: SpecifiedVector(envs, "eventually(angle > 1)"),
    )
    venv.reset()
    assert [venv.step(np.zeros((2, 1)))[3][0]["cost"] for _ in range(4)] == [0, 1, 0, 1]


def test_any_environment_can_be_given_signals():
    def signals(env):
        return {"speed": abs(env.unwrapped.state[1])}

    env = Specified(gym.make("Pendulum-v1"), "always(speed < 2)", signals=signals)
    env.reset(seed=1)
    steps = [env.step([2.0]) for _ in range(40)]
    first = np.argmax([abs(step[0][2]) >= 2 for step in steps])
    assert np.flatnonzero([step[4]["cost"] for step in steps]).tolist() == [first]


def test_mistakes_are_named_at_once():
    with pytest.raises(ValueError, match="known ones are position"):
        Specified(gym.make(ENV), "always(angel < 1)").reset()
    with pytest.raises(ValueError, match="pass signals="):
        Specified(gym.make("Pendulum-v1"), "x < 1").reset()
    with pytest.raises(ValueError, match="choose from cost, reward"):
        Specified(gym.make(ENV), FORMULA, "penalty")
