"""Search the speed and the reading that `blind` regresses on in stir-hard, and try two speeds.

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

RATES = (1.0, 5.0, 8.5, 12.0, 15.0)  # rad/s, from a crawl to well past the stick's resonance


def stir_at(env: Any, seed: int, rate: float) -> Floats:
    """`blind`'s observations in its window, (steps, 7)."""
    agent = BlindStirrer(problem_for(STIR_HARD, 0), BlindStirrerSettings(rate=rate, spare=1.0))
    seen = [env.reset(seed=seed)[0]]
    while len(seen) < WINDOW[1]:
        seen.append(env.step(agent.predict(seen[-1])[0])[0])
    return np.array(seen[WINDOW[0] :])


def median_fit(degree: int) -> Any:
    return make_pipeline(PolynomialFeatures(degree, include_bias=False), QuantileRegressor(alpha=0))


def record(episodes: int) -> dict[str, Any]:
    """Those in each validation episode at each rate, and log₁₀ of its effective viscosity."""
    env: Any = gym.make(STIR_HARD.env_id).unwrapped  # which stirs on once the colours are mixed
    stirs, truths = [], []
    for seed in episode_seeds(FIRST_RUN, Stream.VALIDATION, episodes):
        stirs.append([stir_at(env, seed, rate) for rate in RATES])
        truths.append(env.truth()["effective_viscosity"])
    return {"seen": np.array(stirs, float), "decades": np.log10(truths)}


def main(episodes: int = 200, cache: Path | None = None) -> None:
    """Skills are cross-validated. The stirs are kept in `cache`, an .npz file, or read from it."""
    stirs = np.load(cache) if cache and cache.exists() else record(episodes)
    seen, decades = stirs["seen"], stirs["decades"]
    if cache:
        np.savez(cache, seen=seen, decades=decades)
    readings = {name: summary(seen[..., at]) for name, at in Stir.STATE.slices.items()}

    def skill(features: Floats, degree: int) -> float:
        told = cross_val_predict(median_fit(degree), features, decades, cv=10)
        return 1 - np.abs(told - decades).mean() / np.abs(decades - np.median(decades)).mean()

    single = {
        (name, k, degree): skill(readings[name][:, [k]], degree)
        for name, k, degree in product(readings, range(len(RATES)), (1, 2, 3))
    }
    name, k, degree = max(single, key=single.__getitem__)
    fitted = median_fit(degree).fit(readings[name][:, [k]], decades)[-1]
    lean, circle = (readings[each][:, [0, k]] for each in ("inclination", "pivot_position"))
    entry = {
        "episodes": len(seen),
        "single": {
            f"{n} at {RATES[i]:g}, degree {d}": round(s, 3) for (n, i, d), s in single.items()
        },
        "inclination at that rate and a crawl": round(skill(lean, 2), 3),
        "with pivot_position too": round(skill(np.hstack([lean, circle]), 2), 3),
        "settings": {
            "rate": RATES[k],
            "reading": name,
            "regression": [float(f"{c:.5g}") for c in (*fitted.coef_[::-1], fitted.intercept_)],
        },
    }
    print(json.dumps(entry))


if __name__ == "__main__":
    typer.run(main)
