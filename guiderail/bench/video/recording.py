"""Rollout videos: an episode's frames under their overlay, for one policy or several."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, starmap, zip_longest
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from guiderail.agents.core.agent import Agent
from guiderail.arrays import Array, take
from guiderail.bench.video.encoding import encode
from guiderail.bench.video.overlay import annotate
from guiderail.envs.core.base import VIDEO_SIZE
from guiderail.policies import Policy, first_belief
from guiderail.tasks.core.counterexample import Counterexample
from guiderail.tasks.core.expert import Privileged
from guiderail.tasks.core.overlay import Listing, Note
from guiderail.tasks.core.rollout import TimeStep, rollout
from guiderail.tasks.core.specification import gauges_of
from guiderail.tasks.core.task import Task

_SMOOTH = 8  # frames a second


def frames(
    policy: Policy | Privileged,
    task: Task,
    timesteps: Iterator[TimeStep],
    title: str,
    progress: Callable[[float], None],
    verdict: str | None = None,
    every: int = 1,
) -> Iterator[Array]:
    """One step in `every` of an episode, annotated. It ends on a second that shows its verdict.

    `progress` is called with the share of the time limit that has passed.
    """
    cost, broken = 0.0, dict[str, None]()
    gauges = gauges_of(task)
    for timestep in timesteps:
        simulation = timestep.envs.simulation
        cost += timestep.info["cost"][0]
        broken |= {name: None for name, margin in simulation.margins().items() if margin[0] < 0}
        if timestep.actions is None:
            acted_on, belief = simulation.truth(), {}
        elif simulation.steps[0] % every and not timestep.last:
            acted_on = simulation.truth()
            continue
        else:
            belief = first_belief(policy)
        shown = [*task.overlay(belief, take(acted_on, 0))] if task.overlay else []
        if timestep.actions is not None and isinstance(policy, Agent):
            shown += policy.video_overlay()
        scene = {
            "frame": timestep.envs.render()[0],
            "title": title,
            "seconds": simulation.steps[0] * simulation.CONTROL_PERIOD,
            "gauges": gauges,
            "signals": take(simulation.signals(), 0),
            "notes": [each for each in shown if isinstance(each, Note)],
            "listing": next((each for each in shown if isinstance(each, Listing)), None),
            "broken": list(broken),
            "cost": cost,
        }
        yield annotate(**scene)
        acted_on, broken = simulation.truth(), {}
        progress(simulation.steps[0] / timestep.envs.max_episode_steps)
    if not timestep.info["is_success"][0]:
        outcome = "out of time" if timestep.truncated[0] else "failed"
    else:
        outcome = "done, but not safely" if cost else "done safely"
    yield from [annotate(**scene, verdict=verdict or outcome)] * _rate(task, every)


def _rate(task: Task, every: int) -> int:
    """Frames a second: real time, or faster if so many are left out that it would stutter."""
    with closing(gym.make(task.env_id, **task.env_options)) as env:
        fps: int = env.metadata["render_fps"]
    return max(round(fps / every), min(fps, _SMOOTH))


def write_video(
    policies: Mapping[str, Policy | Privileged],
    task: Task,
    seeds: Sequence[int],
    path: Path,
    *,
    split: str = "standard",
    width: int = VIDEO_SIZE[1],
    every: int = 1,
    progress: Callable[[float], None] = lambda _: None,
) -> None:
    """Record one episode per seed, with the policies side by side under their titles.

    Each is `width` pixels wide. `progress` is called with the episodes that are done.
    """
    task = task.with_options(split=split, render_mode="rgb_array")

    def episodes(title: str, policy: Policy | Privileged) -> Iterator[Iterator[Array]]:
        played = (
            rollout(policy, task.env_id, [seed], **group.options)
            for group in task.groups(policy, seeds)
            for seed in seeds[group.episodes]
        )
        for done, timesteps in enumerate(played):
            yield frames(policy, task, timesteps, title, partial(advance, done), every=every)

    def advance(done: int, share: float) -> None:
        progress(done + share)

    together = zip(*starmap(episodes, policies.items()), strict=True)
    images = chain.from_iterable(map(_side_by_side, together))
    encode(images, path, _rate(task, every), width, len(policies))


def _side_by_side(panels: Sequence[Iterator[Array]]) -> Iterator[Array]:
    """One that ends early stays on its last frame."""
    shown: Sequence[Any] = [None] * len(panels)
    for new in zip_longest(*panels):
        shown = [old if frame is None else frame for frame, old in zip(new, shown, strict=True)]
        yield np.hstack(shown)


def write_replay(
    case: Counterexample,
    task: Task,
    path: Path,
    *,
    title: str,
    verdict: str,
    progress: Callable[[float], None] = lambda _: None,
) -> None:
    """Record a counterexample."""
    policy = case.playback()
    options: dict[str, Any] = case.options | {"render_mode": "rgb_array"}
    timesteps = rollout(policy, case.env_id, [case.seed], pins=case.pins, **options)
    encode(
        frames(policy, task, timesteps, title, progress, verdict),
        path,
        _rate(task, 1),
        VIDEO_SIZE[1],
    )
