"""Letting a policy handle each of a run's liquids before it is scored on them."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any, cast

import gymnasium as gym
import numpy as np

from guiderail.arrays import Array, Tree
from guiderail.choices import check_choice
from guiderail.envs import Env, VectorEnv
from guiderail.envs.liquid import LIQUIDS, Liquid
from guiderail.envs.liquid.simulation import LIQUID
from guiderail.tasks.core.rollout import rollout_options
from guiderail.tasks.core.seeds import Stream, episode_seeds
from guiderail.tasks.core.task import EvalGroup, Task

PROBE_STEPS = 400
"""The most for one liquid."""
POURED = {
    "standard": tuple(LIQUIDS.values()),
    "shifted": (
        Liquid(viscosity=3.5, density=1300, cohesion=0.07),
        Liquid(viscosity=6.0, density=970, cohesion=0.03),
        Liquid(viscosity=4.0, density=1000, yield_stress=20, cohesion=0.04),
    ),
}
"""By split, the liquids that an evaluation of the basic task meets."""
EPISODES_PER_LIQUID = 2
"""On the hard task. With two, one probe has to serve more than one fill and glass."""
HARD_PROBES = ("stir",)
"""A liquid that is poured on trial is gone, and weighed trials find the tilt by themselves."""


class Probe(gym.Env):
    """An environment that shows its observations, and weighs the vessels when an episode ends.

    Like the runner's training environments, it keeps no attribute that leads to the simulation.
    """

    def __init__(self, env: gym.Env, task: Task, seed: int) -> None:
        self.observation_space, self.action_space = env.observation_space, env.action_space
        self.steps = 0
        self.spills: list[float] = []
        """The share of a cupful that each of its episodes has lost."""

        def reset() -> Tree:
            self.spills.append(0.0)
            [episode_seed] = episode_seeds(seed, Stream.PROBING, 1, draw=len(self.spills))
            return env.reset(seed=episode_seed)[0]

        def step(action: Array) -> tuple[Tree, float, bool, bool, dict[str, Any]]:
            observation, _, terminated, truncated, _ = env.step(action)
            signals = cast(Env, env.unwrapped).signals()
            weighed = {name: signals[signal] for name, signal in task.metrics.items()}
            self.spills[-1] = weighed["spill"]
            info = weighed if terminated or truncated else {}
            return observation, np.nan, terminated, truncated, info

        self._reset, self._step = reset, step

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Tree, dict[str, Any]]:
        """Start again with a full cup. `seed` is ignored: the run's own streams decide."""
        if options:
            raise ValueError("reset options would let the agent choose the liquid")
        return self._reset(), {}

    def step(self, action: Array) -> tuple[Tree, float, bool, bool, dict[str, Any]]:
        if self.steps == PROBE_STEPS:
            raise RuntimeError(f"the {PROBE_STEPS} steps for probing this liquid are spent")
        self.steps += 1
        return self._step(action)


def by_liquid(
    policy: Any, task: Task, seeds: Sequence[int], probes: Sequence[str] = ("stir", "pour")
) -> Iterator[EvalGroup]:
    """A group for each of the split's n liquids: episode i has liquid i mod n.

    They come in an order that the seeds decide, so that their order tells nothing.
    """
    options = task.env_options
    split = check_choice("split", options.get("split", "standard"), POURED)
    liquids = [options["liquid"]] if options.get("liquid") else POURED[split]
    for k in np.random.default_rng(seeds[0]).permutation(min(len(liquids), len(seeds))).tolist():
        group = EvalGroup(slice(k, None, len(liquids)), {**options, "liquid": liquids[k]})
        yield _prepared(policy, task, seeds[k], group, probes)


def by_drawn_liquid(policy: Any, task: Task, seeds: Sequence[int]) -> Iterator[EvalGroup]:
    """Each `EPISODES_PER_LIQUID` in a row share the liquid that the first one's seed draws."""
    options = dict(task.env_options)
    if options.get("liquid"):
        yield from by_liquid(policy, task, seeds, HARD_PROBES)
        return
    if given := task.all_options().get("parameters"):  # or its ranges would draw the liquid anew
        options["parameters"] = {name: each for name, each in given.items() if name not in LIQUID}
    with closing(gym.make_vec(task.env_id, 1, **rollout_options(task.env_options))) as envs:
        for first in range(0, len(seeds), EPISODES_PER_LIQUID):
            envs.reset(seed=seeds[first])
            truth = cast(VectorEnv, envs).truth()
            liquid = Liquid(**{name: truth[name].item() for name in LIQUID})
            episodes = slice(first, first + EPISODES_PER_LIQUID)
            group = EvalGroup(episodes, options | {"liquid": liquid})
            yield _prepared(policy, task, seeds[first], group, HARD_PROBES)


def _prepared(
    policy: Any, task: Task, seed: int, group: EvalGroup, probes: Sequence[str]
) -> EvalGroup:
    if not hasattr(policy, "prepare"):
        return group
    wanted = check_choice(f"probe for {task.name}", getattr(policy, "probe", "stir"), probes)
    probed = task.required("practice", "a probe") if wanted == "stir" else task
    options = group.options
    shared = {name: options[name] for name in ("liquid", "particles", "split") if name in options}
    with closing(gym.make(probed.env_id, **shared)) as env:
        policy.prepare(probe := Probe(env, probed, seed))
    return group._replace(steps=probe.steps, metrics={"probe_spill": float(sum(probe.spills))})
