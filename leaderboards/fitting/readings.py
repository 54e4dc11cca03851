"""Fit the regression that `blind` reports on stir-hard, and measure what a second speed would add.

python leaderboards/fitting/readings.py

It prints settings, which `guiderail tune --setting` then tries and logs.
"""

import json
from itertools import product
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import typer
from sklearn.linear_model import QuantileRegressor
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from guiderail.agents.blind.stirring import WINDOW, BlindStirrer, BlindStirrerSettings, summary
from guiderail.agents.core.problem import problem_for
from guiderail.arrays import Floats
from guiderail.envs.stir import Stir
from guiderail.tasks.core.guessing import FIRST_RUN
from guiderail.tasks.core.seeds import Stream, episode_seeds
from guiderail.tasks.liquids.task import STIR_HARD

CRAWL = 1.0  # rad/s


def stir_at(env: Any, seed: int, rates: tuple[float, ...]) -> Floats:
    """`blind`'s observations in its window at one rate after another, (rates, steps, 7)."""
    agent, seen = BlindStirrer(problem_for(STIR_HARD, 0)), [env.reset(seed=seed)[0]]
    for rate in rates:
        agent.settings = BlindStirrerSettings(rate=rate, spare=1.0)
        seen += [seen[-1]] * WINDOW[1]
        for step in range(len(seen) - WINDOW[1], len(seen)):
            seen[step] = env.step(agent.predict(seen[step - 1])[0])[0]
    return np.reshape(seen[:-1], (len(rates), WINDOW[1], -1))[:, WINDOW[0] :]


def median_fit(degree: int) -> Any:
    return make_pipeline(PolynomialFeatures(degree, include_bias=False), QuantileRegressor(alpha=0))


def record(episodes: int, rates: tuple[float, ...]) -> dict[str, Any]:
    """Those observations in each validation episode, and log₁₀ of its effective viscosity."""
    env: Any = gym.make(STIR_HARD.env_id).unwrapped  # which stirs on once the colours are mixed
    stirs, truths = [], []
    for seed in episode_seeds(FIRST_RUN, Stream.VALIDATION, episodes):
        stirs.append(stir_at(env, seed, rates))
        truths.append(env.truth()["effective_viscosity"])
    return {"seen": np.array(stirs, float), "decades": np.log10(truths)}


def main(episodes: int = 240, rate: float = 12.0, cache: Path | None = None) -> None:
    """Skills are cross-validated. The stirs are kept in `cache`, an .npz file, or read from it."""
    rates = (rate, CRAWL)
    stirs = np.load(cache) if cache and cache.exists() else record(episodes, rates)
    seen, decades = stirs["seen"], stirs["decades"]
    if cache:
        np.savez(cache, seen=seen, decades=decades)
    readings = {name: summary(seen[..., at]) for name, at in Stir.STATE.slices.items()}

    def skill(features: Floats, degree: int) -> float:
        told = cross_val_predict(median_fit(degree), features, decades, cv=10)
        return 1 - np.abs(told - decades).mean() / np.abs(decades - np.median(decades)).mean()

    single = {
        (name, k, degree): skill(readings[name][:, [k]], degree)
        for name, k, degree in product(readings, range(len(rates)), (1, 2, 3))
    }
    name, k, degree = max(single, key=single.__getitem__)
    fitted = median_fit(degree).fit(readings[name][:, [k]], decades)[-1]
    both = np.hstack([readings["inclination"], readings["pivot_position"]])
    entry = {
        "episodes": len(seen),
        "single": {
            f"{n} at {rates[i]:g}, degree {d}": round(s, 3) for (n, i, d), s in single.items()
        },
        "inclination at both rates": round(skill(readings["inclination"], 2), 3),
        "inclination and pivot_position at both rates": round(skill(both, 2), 3),
        "settings": {
            "rate": rates[k],
            "reading": name,
            "regression": [float(f"{c:.5g}") for c in (*fitted.coef_[::-1], fitted.intercept_)],
        },
    }
    print(json.dumps(entry))


if __name__ == "__main__":
    typer.run(main)
