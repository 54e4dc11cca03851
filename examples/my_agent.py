"""Two agents of your own, for the leaderboard's budgets.

cd examples
guiderail bench pendulum --agent my_agent:Neighbours
guiderail bench pendulum --agent my_agent:Advantage --quick
"""

import numpy as np
from scipy.spatial import KDTree
from stable_baselines3 import A2C

from guiderail.agents import Agent, Settings, Training, Use
from guiderail.agents.weights import arrays_of, set_arrays
from guiderail.envs.core.sb3 import SB3Env


class NeighbourSettings(Settings):
    neighbours: int = 3


class Neighbours(Agent):
    """Does what the expert did in the most similar states."""

    uses = frozenset({Use.DEMONSTRATIONS})
    settings: NeighbourSettings

    def fit(self, training: Training) -> None:
        shown = training.demonstrations(training.budget.demonstrations)
        observations = np.concatenate([episode.observations[:-1] for episode in shown])
        actions = np.concatenate([episode.actions for episode in shown])
        self.set_weights({"observations": observations, "actions": actions})

    def act(self, observations: np.ndarray, starting: np.ndarray) -> np.ndarray:
        _, rows = self.tree.query(observations / self.scale, range(1, self.settings.neighbours + 1))
        return np.median(self.memory["actions"][rows], axis=1)

    def explain(self) -> str:
        return f"It remembers {len(self.memory['actions']):,} of the expert's steps."

    def weights(self) -> dict[str, np.ndarray]:
        return self.memory

    def set_weights(self, weights: dict[str, np.ndarray]) -> None:
        self.memory, self.scale = weights, weights["observations"].std(axis=0) + 1e-6
        self.tree = KDTree(weights["observations"] / self.scale)


class Advantage(Agent):
    """Any of Stable-Baselines3's algorithms, here A2C."""

    uses = frozenset({Use.REWARD})
    ENVS, STEPS = 32, 8

    def fit(self, training: Training) -> None:
        envs, budget = SB3Env(training.envs(self.ENVS)), training.budget.steps
        model = A2C("MlpPolicy", envs, n_steps=self.STEPS, seed=self.problem.seed, device="cpu")
        # SB3 finishes the round that it is in, and a step past the budget raises.
        self.policy = model.learn(budget - budget % (self.ENVS * self.STEPS)).policy

    def act(self, observations: np.ndarray, starting: np.ndarray) -> np.ndarray:
        return self.policy.predict(observations, deterministic=True)[0]

    def weights(self) -> dict[str, np.ndarray]:
        return arrays_of(self.policy)

    def set_weights(self, weights: dict[str, np.ndarray]) -> None:
        spaces = self.problem.observation_space, self.problem.action_space
        self.policy = A2C.policy_aliases["MlpPolicy"](*spaces, lambda _: 0.0)
        set_arrays(self.policy, weights)
