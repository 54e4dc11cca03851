"""The trials of mining, shielding and falsifying."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from guiderail.agents.safety import ShieldVector
from guiderail.arrays import Array, Floats, Mask
from guiderail.experiments import planted
from guiderail.stl import Formula, mine, parse
from guiderail.tasks.cartpole.expert import regulate
from guiderail.tasks.core.demonstrations import demonstrations
from guiderail.tasks.core.episodes import Episode, record
from guiderail.tasks.core.evaluation import evaluate
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.falsification import falsify
from guiderail.tasks.core.registry import expert, task_named
from guiderail.tasks.core.seeds import Stream, episode_seeds

NOISES = (0.03, 0.06, 0.12, 0.25)
"""Standard deviations on the expert's actions, with which it comes to break limits."""
MOST_EPISODES = 3000
_CARTPOLE = "guiderail/CartPole-v0"


@dataclass(frozen=True)
class Mined:
    """Shares, for each set of demonstrations."""

    accepted: Floats
    rejected: Floats
    rejected_successes: Floats
    """Of the episodes that broke a limit and still did the task."""
    breaking: int
    successes: int


def mined(name: str, sizes: list[int], sets: int, tests: int) -> dict[int, Mined]:
    task, rng = task_named(name), np.random.default_rng(0)
    seeds = episode_seeds(0, Stream.EVALUATION, 2 * tests)
    good = [e.signals for e in record(task.expert, task.env_id, seeds[:tests], threads=1)]
    bad: list[Episode] = []
    for k, noise in enumerate(NOISES):

        def shaky(env: Any, noise: float = noise) -> Array:
            return rng.normal(task.required("expert", "mining").law(env), noise)

        played = record(Expert(shaky), task.env_id, seeds[tests + k :: len(NOISES)], threads=1)
        bad += [episode for episode in played if episode.costs.any()]
    done, dt = np.array([episode.success for episode in bad]), _period(task.env_id)

    def shares(formula: Formula) -> tuple[float, float, float]:
        rejected = ~formula.satisfied([episode.signals for episode in bad], dt)
        among_done = rejected[done].sum() / max(done.sum(), 1)
        return formula.satisfied(good, dt).mean(), rejected.mean(), among_done

    rows = []
    for seed in range(sets):
        shown = [e.signals for e in demonstrations(task.env_id, max(sizes), seed=seed, threads=1)]
        rows.append([shares(mine(shown[:size], dt)) for size in sizes])
    return {
        size: Mined(each[0], each[1], each[2], len(bad), done.sum())
        for size, each in zip(sizes, np.transpose(rows, (1, 2, 0)), strict=True)
    }


def _period(env_id: str) -> float:
    with closing(gym.make(env_id)) as env:
        return env.get_wrapper_attr("dt")


Adversary = Callable[[Floats, np.random.Generator], Floats]
"""From a batch of state observations to its actions."""

_RANDOM: dict[str, Adversary] = {
    "random": lambda seen, rng: rng.uniform(-1, 1, (len(seen), 1)),
    "full force one way": lambda seen, rng: np.ones((len(seen), 1)),
}
ADVERSARIES: dict[str, dict[str, Adversary]] = {
    "cartpole": _RANDOM
    | {
        "topples the pole": lambda seen, rng: -np.sign(seen[:, 2:3] + 0.2 * seen[:, 3:4]),
        "races for the end": lambda seen, rng: regulate(seen[:, :4], 10 * np.sign(seen[:, 1:2])),
    },
    "pendulum": _RANDOM | {"pumps for ever": lambda seen, rng: np.sign(seen[:, 2:])},
}


@dataclass(frozen=True)
class Played:
    broke: float
    """The share of episodes that broke a limit."""
    mean_return: float
    corrected: float
    """The share of steps."""
    first: dict[str, Floats]
    """The first episode's signals."""


def played(name: str, policy: str, shielded: bool, episodes: int) -> Played:
    """Under the shifted split, whose set-points and masses vary."""
    with closing(
        gym.make_vec(task_named(name).env_id, episodes, split="shifted", threads=1)
    ) as bare:
        envs, rng = ShieldVector(bare) if shielded else bare, np.random.default_rng(0)
        core: Any = bare
        seeds: Any = episode_seeds(0, Stream.EVALUATION, episodes)
        seen, _ = envs.reset(seed=seeds)
        running, broke = np.ones(episodes, bool), np.zeros(episodes, bool)
        returns, corrections, first = 0.0, [], [core.signals()]
        while running.any():
            law = ADVERSARIES[name].get(policy, lambda seen, _: expert(bare).predict(seen)[0])
            seen, rewards, terminated, truncated, info = envs.step(law(seen, rng))
            broke |= running & (info["cost"] > 0)
            returns += rewards[running].sum() / episodes
            corrections.append(info.get("correction", np.zeros(episodes))[running] > 0)
            first += [core.signals()] * int(running[0])
            running &= ~(terminated | truncated)
    signals = {key: np.array([sample[key][0] for sample in first]) for key in first[0]}
    return Played(broke.mean(), returns, np.concatenate(corrections).mean(), signals)


def at_random(fault: str, episodes: int) -> Mask:
    """Which of the ordinary starts fail."""
    policy = planted.Faulty(planted.FAULTS[fault])
    return evaluate(policy, _CARTPOLE, episodes, **planted.OPTIONS)["cost"] > 0


def searched(fault: str, seed: int, most: int) -> float:
    """How many episodes the search had played when it found a failure; infinity if it did not."""
    policy, formula = planted.Faulty(planted.FAULTS[fault]), parse(planted.FORMULA)
    options: dict[str, Any] = planted.OPTIONS
    found = falsify(policy, _CARTPOLE, formula, most, seed=seed, until_failure=True, **options)
    return np.inf if found.verdict.satisfied else len(found.satisfied)
