"""Fit the regression from a stir's readings to the tilt at which `blind` turns back on pour-hard.

python leaderboards/fitting/tilts.py

It prints settings, which `guiderail tune --setting` then tries and logs.
"""

import json
from typing import Any

import gymnasium as gym
import numpy as np
import typer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict

from guiderail.agents.blind.pouring import BlindPourer, BlindPourerSettings
from guiderail.agents.core.problem import problem_for
from guiderail.envs.liquid.simulation import LIQUID
from guiderail.envs.pour.environment import DOSE, GLASS_HEIGHT, MAX_TILT
from guiderail.tasks.core.guessing import FIRST_RUN
from guiderail.tasks.core.seeds import Stream, episode_seeds
from guiderail.tasks.liquids.probing import Probe
from guiderail.tasks.liquids.task import POUR_HARD, STIR_HARD


def record(agent: BlindPourer, seed: int) -> list[float]:
    """The stir's readings, the mm by which the glass is higher than usual, and the best tilt."""
    env: Any = gym.make(POUR_HARD.env_id).unwrapped
    observation, pour = env.reset(seed=seed)[0], env.simulation
    agent.begin(1)
    # The heap above the rim makes up for what still leaves on the way back.
    while pour.poured + pour.outside < (DOSE + pour.room) / 2 and pour.steps < 120:
        observation = env.step(agent.predict(observation)[0])[0]
    liquid = {name: float(env.truth()[name]) for name in LIQUID}
    readings = agent.stir(Probe(gym.make(STIR_HARD.env_id, liquid=liquid), STIR_HARD, seed))
    higher = 1000 * (pour.parameters["glass_height"].item() - GLASS_HEIGHT)
    return [*readings, higher, pour.wanted_tilt.item()]


def main(episodes: int = 120, rate: float = 0.36) -> None:
    """The errors are cross-validated, in rad. A safe tilt has about 0.12 to spare on each side."""
    endless = BlindPourerSettings(rate=rate, stop=MAX_TILT, trust=0.0)
    agent = BlindPourer(problem_for(POUR_HARD, 0), endless)
    seeds = episode_seeds(FIRST_RUN, Stream.VALIDATION, episodes)
    table = np.array([record(agent, seed) for seed in seeds])
    features, tilts = table[:, :-1], table[:, -1]

    def error(columns: list[int]) -> float:
        told = cross_val_predict(LinearRegression(), features[:, columns], tilts, cv=10)
        return round(np.std(told - tilts).item(), 3)

    fitted = LinearRegression().fit(features, tilts)
    stop, *regression, per_height = (float(f"{c:.4g}") for c in (fitted.intercept_, *fitted.coef_))
    entry = {
        "episodes": episodes,
        "glass": error([4]),
        "and the lean at a crawl": error([0, 4]),
        "and at both rates": error([0, 1, 4]),
        "and pivot_position at both rates": error([0, 1, 2, 3, 4]),
        "settings": {"rate": rate, "trust": 0.0, "stop": stop, "per_height": per_height}
        | {"regression": regression},
    }
    print(json.dumps(entry))


if __name__ == "__main__":
    typer.run(main)
