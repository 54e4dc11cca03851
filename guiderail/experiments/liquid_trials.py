"""The measurements behind `guiderail reproduce liquids`."""

from contextlib import closing
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from guiderail.agents import agent_class
from guiderail.agents.core.problem import problem_for
from guiderail.agents.liquids import Calibration, Pour, Recording, calibrate, simulate_stir, stir
from guiderail.agents.liquids.calibration import COARSE_PARTICLES
from guiderail.agents.liquids.inference import FEWEST_SIMULATIONS, SIMULATIONS
from guiderail.agents.liquids.pouring import Pourer
from guiderail.arrays import Array, Floats
from guiderail.bench.running.run import fit
from guiderail.envs.liquid import LIQUIDS, Liquid, validation
from guiderail.envs.liquid.filling import FEWEST_PARTICLES
from guiderail.envs.liquid.simulation import PARTICLES
from guiderail.experiments.leaks import shake
from guiderail.tasks.core.evaluation import evaluate
from guiderail.tasks.liquids.task import POUR, STIR

METHODS = ("stir-to-pour", "pour-to-pour", "uncalibrated", "expert")


class Effort(NamedTuple):
    particles: int = PARTICLES
    coarse: int = COARSE_PARTICLES
    simulations: int = SIMULATIONS
    across: int = 11
    """Particles across the column of the dam break."""
    viscosities: tuple[float, ...] = (0.001, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 1.0, 3.0, 10.0)
    """Pa·s, to be measured."""
    syrups: int = 15
    """Newtonian liquids to be calibrated, from 0.1 to 10 Pa·s."""
    speeds: tuple[float, ...] = (0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1.0, 1.05, 1.1)
    distances: tuple[float, ...] = (0.01, 0.02, 0.03)
    episodes: int = POUR.episodes
    shakes: int = 100


FULL = Effort()
QUICK = Effort(
    FEWEST_PARTICLES,
    FEWEST_PARTICLES,
    FEWEST_SIMULATIONS,
    4,
    (0.001, 1.0),
    1,
    (0.9,),
    (0.02,),
    3,
    1,
)


class Stirred(NamedTuple):
    liquid: Liquid
    recording: Recording
    calibration: Calibration
    modelled: Floats


def stirred(liquid: Liquid, seed: int, effort: Effort) -> Stirred:
    with closing(gym.make(STIR.env_id, liquid=liquid, particles=effort.particles)) as env:
        recording = stir(env, seed=seed)
    found = calibrate(recording, simulations=effort.simulations, particles=effort.coarse, seed=seed)
    return Stirred(liquid, recording, found, simulate_stir(found.liquid, recording, effort.coarse))


def by_method(name: str, effort: Effort) -> dict[str, Array]:
    """The standard split of the leaderboard's first run."""
    agent = agent_class(name, POUR.name)(problem_for(POUR, seed=0))
    if effort == QUICK:
        less = {"simulations": effort.simulations, "particles": effort.coarse, "pours": 2}
        settings = agent.settings.model_dump()
        agent.settings = agent.settings.model_copy(update={k: less[k] for k in settings})
    fit(agent, POUR)
    return evaluate(agent, POUR.env_id, effort.episodes, particles=effort.particles, threads=1)


class _OnePour:
    def __init__(self, pour: Pour) -> None:
        self._pour, self._pourer = pour, Pourer(POUR.batch)

    def predict(
        self,
        observation: Floats,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
    ) -> tuple[Array, None]:
        return self._pourer.act(self._pour, observation, episode_start), None


def by_pour(pour: Pour, effort: Effort) -> dict[str, Array]:
    """One episode of each of the three liquids."""
    return evaluate(_OnePour(pour), POUR.env_id, 3, particles=effort.particles, threads=1)


def syrups(count: int) -> list[Liquid]:
    """Even in the logarithm of viscosity, with a density and a cohesion that no agent is told."""
    others = np.random.default_rng(0).uniform((950, 0.03), (1300, 0.072), (count, 2))
    return [
        Liquid(viscosity=viscosity, density=density, cohesion=cohesion)
        for viscosity, (density, cohesion) in zip(np.geomspace(10, 0.1, count), others, strict=True)
    ]


def trials(effort: Effort) -> dict[tuple, partial]:
    """By kind and case. The longest come first, so that the cores finish together."""
    n, water = effort.particles, LIQUIDS["water"]
    pours = [Pour(*each) for each in product(effort.speeds, effort.distances)]
    return {
        **{("method", name): partial(by_method, name, effort) for name in METHODS},
        **{("named", name): partial(stirred, each, 0, effort) for name, each in LIQUIDS.items()},
        **{
            ("syrup", k): partial(stirred, liquid, 1 + k, effort)
            for k, liquid in enumerate(syrups(effort.syrups))
        },
        **{("pour", pour): partial(by_pour, pour, effort) for pour in pours},
        **{
            (task.name + " leaks", seed): partial(shake, task.env_id, seed, particles=n)
            for task, seed in product((STIR, POUR), range(effort.shakes))
        },
        **{
            ("viscosity", mu): partial(validation.measured_viscosity, Liquid(viscosity=mu), n)
            for mu in effort.viscosities
        },
        **{("rest", name): partial(validation.at_rest, each, n) for name, each in LIQUIDS.items()},
        **{
            ("heap", name): partial(validation.heap, LIQUIDS[name], n)
            for name in ("glycerin", "gel")
        },
        ("dam break", 0): partial(validation.dam_break, effort.across),
        ("sloshing", 0): partial(validation.sloshing, n),
        ("cohesion", 0): partial(validation.measured_cohesion, water),
    }
