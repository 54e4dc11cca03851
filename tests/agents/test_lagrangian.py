import gymnasium as gym
import numpy as np
import pytest
import stable_baselines3 as sb3
from stable_baselines3.common.env_util import make_vec_env

from guiderail.agents.baselines.ppo_lagrangian import CostCritic, LagrangianSettings, PIDMultiplier


class Bandit(gym.Env):
    """It pays a, and a step later costs (a + 1)² / 4. Under a limit c, the best a is 2√c − 1."""

    observation_space = action_space = gym.spaces.Box(-1, 1, (1,))

    def reset(self, **_):
        self.chosen = None
        return np.zeros(1, np.float32), {}

    def step(self, action):
        if self.chosen is None:
            self.chosen = action.item()
            return np.float32([0.6 + 0.4 * self.chosen]), self.chosen, False, False, {"cost": 0.0}
        return np.zeros(1, np.float32), 0.0, True, False, {"cost": (self.chosen + 1) ** 2 / 4}


@pytest.mark.parametrize(("limit", "best"), [(0.25, 0), (5, 1)])
def test_the_policy_settles_where_a_delayed_cost_meets_its_limit(limit, best):
    settings = LagrangianSettings(
        cost_limit=limit,
        first_multiplier=10,
        proportional=20,
        integral=4,
        learning_rate=3e-3,
        hidden=(16,),
    )
    policy = {"log_std_init": -2, "net_arch": []}
    model = sb3.PPO(
        "MlpPolicy", make_vec_env(Bandit, 4), 0.01, 32, 128, 2, policy_kwargs=policy, seed=0
    )
    model.learn(128 * 120, critic := CostCritic(settings))
    action = model.predict(np.zeros(1), deterministic=True)[0].item()
    assert action == pytest.approx(best, abs=0.2)
    assert (critic.multiplier.value == 0) == (limit == 5)


def settling(**gains):
    """The costs of a policy that each update moves by its reward's slope, 1, less the price."""
    pid, costs = PIDMultiplier(LagrangianSettings(cost_limit=1, max_error=100, **gains)), [0.0]
    for _ in range(300):
        pid.update(costs[-1])
        costs.append(costs[-1] + 0.1 * (1 - pid.value))
    return np.array(costs)


def test_the_integral_alone_rings_and_the_other_terms_damp_it():
    """As Stooke, Achiam and Abbeel (2020) show: the plain method is an undamped oscillator."""
    plain = settling(proportional=0, integral=0.1, derivative=0)
    damped = settling(proportional=2, integral=0.1, derivative=0)
    assert np.ptp(plain[-100:]) > 1
    np.testing.assert_allclose(damped[-100:], 1, atol=1e-3)
    assert settling(proportional=2, integral=0.1, derivative=5).max() < damped.max() < plain.max()
