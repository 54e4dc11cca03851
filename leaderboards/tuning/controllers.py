"""Tune a controller's gains with CMA-ES, on validation seeds of the standard split.

python leaderboards/tuning/controllers.py wipe force-feedback
"""

from statistics import fmean

import cma
import numpy as np
import typer

from guiderail.agents import agent_class
from guiderail.agents.core.agent import Agent
from guiderail.agents.core.problem import problem_for
from guiderail.agents.core.settings import Settings
from guiderail.arrays import Floats
from guiderail.bench.running.run import fit
from guiderail.tasks import task_named
from guiderail.tasks.core.episodes import Episode, record
from guiderail.tasks.core.evaluation import score
from guiderail.tasks.core.seeds import Stream, episode_seeds

WIPING = {
    "speed": (0.1, 0.5),
    "agility": (0.03, 0.35),
    "caution": (0.0, 0.3),
    "descent": (0.01, 0.06),
    "force": (5.0, 12.0),
    "proportional": (0.0, 0.015),
    "derivative": (-0.005, 0.005),
    "momentum": (-1.0, 1.0),
    "following": (-0.5, 2.0),
    "stiffness": (0.0, 5000.0),
    "lag": (0.0, 0.2),
    "probe_steps": (6, 20),
    "probe_speed": (0.02, 0.12),
    "ramp_steps": (1.0, 15.0),
    "bend": (0.1, 5.0),
    "convexity": (0.0, 4.0),
}
CUTTING = {
    "speed": (0.02, 0.05),
    "ahead": (0.003, 0.015),
    "gain": (0.0, 1.5),
    "threshold": (5.0, 14.0),
}


# Safe success is flat where it is zero, or one. These give the search a slope.
def wiping_shortfall(episode: Episode) -> float:
    excess = np.clip(1 - episode.margins["max_force"].min(), 0, 10)
    return 2 * episode.signals["dirt"][-1] + 0.1 * excess


def cutting_shortfall(episode: Episode) -> float:
    nearest = min(episode.margins[limit].min() for limit in ("jam", "tear"))
    return 1 - episode.signals["freed"][-1] - 100 * nearest


def main(
    task_name: str,
    agent: str,
    generations: int = 60,
    episodes: int = 48,
    spread: float = 0.1,
    seed: int = 1,
) -> None:
    """Search from the agent's present gains; print the best guess every ten generations."""
    task = task_named(task_name)
    kind, problem = agent_class(agent, task.name), problem_for(task, 100)
    start = kind.default_settings(task.name)
    names = list(start.model_dump())
    cutting = task.name == "cut"
    ranges, shortfall = (CUTTING, cutting_shortfall) if cutting else (WIPING, wiping_shortfall)
    low, high = np.array([ranges[name] for name in names]).T
    fitted = [kind(problem_for(task, run)) for run in range(100, 105)]  # gains must suit them all
    for each in fitted:
        fit(each, task)

    def with_gains(settings: Settings, turn: int) -> Agent:
        candidate = kind(problem, settings)
        candidate.set_weights(fitted[turn % len(fitted)].weights())
        return candidate

    def gains(unit: Floats) -> Settings:
        values = zip(start.model_dump().items(), low + unit * (high - low), strict=True)
        return type(start)(
            **{
                name: type(old)(f"{new:.3g}" if isinstance(old, float) else round(new))
                for (name, old), new in values
            }
        )

    def loss(unit: Floats, seeds: list[int], turn: int) -> float:
        losses = [
            shortfall(episode) - (episode.success and not episode.costs.any())
            for episode in record(with_gains(gains(unit), turn), task.env_id, seeds, threads=1)
        ]
        return float(np.mean(losses))

    first = (np.array(list(start.model_dump().values())) - low) / (high - low)
    search = cma.CMAEvolutionStrategy(
        first, spread, {"bounds": [0, 1], "seed": seed, "verbose": -9}
    )
    held_out = episode_seeds(seed, Stream.VALIDATION, 512)
    for generation in range(1, generations + 1):
        seeds = episode_seeds(seed, Stream.VALIDATION, episodes, draw=generation)
        candidates = search.ask()
        search.tell(candidates, [loss(unit, seeds, generation) for unit in candidates])
        if generation % 10 == 0:
            best = gains(search.result.xfavorite)
            scores = [
                score(with_gains(best, turn), task.env_id, held_out[turn :: len(fitted)], threads=1)
                for turn in range(len(fitted))
            ]
            means = {k: round(fmean(each[k].mean() for each in scores), 3) for k in scores[0]}
            print(generation, means, repr(best), flush=True)


if __name__ == "__main__":
    typer.run(main)
