"""A policy's modes and torques over the phase plane, beside the expert's."""

from contextlib import closing
from typing import Any, NamedTuple, cast

import gymnasium as gym
import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.envs import VectorEnv, pendulum
from guiderail.plotting import Canvas, resize
from guiderail.policies import belief_of
from guiderail.tasks.common.modes import MODE_COLORS, colour_scale, legend_keys
from guiderail.tasks.core.expert import Privileged
from guiderail.tasks.core.plots import PlotContext
from guiderail.tasks.core.rollout import rollout
from guiderail.tasks.core.task import Task

_ANGLES, _SPEEDS = np.linspace(-np.pi, np.pi, 161), np.linspace(-8, 8, 121)


class PhasePlane(NamedTuple):
    """Each is (speeds, angles)."""

    torques: Floats
    modes: Array | None
    true_modes: Array


def phase_plane(policy: Any, task: Task) -> PhasePlane:
    """What a policy answers to every state of the pendulum, as the first of an episode."""
    angles, speeds = np.meshgrid(_ANGLES, _SPEEDS)
    options: dict[str, Any] = {**task.env_options, "threads": 1, "sensors": None, "action_delay": 0}
    with closing(cast(VectorEnv, gym.make_vec(task.env_id, angles.size, **options))) as envs:
        start = {"angle": angles.ravel(), "speed": speeds.ravel()}
        observations, _ = envs.reset(options=start)
        actor = policy.watching(envs.simulation) if isinstance(policy, Privileged) else policy
        actions, _ = actor.predict(observations, episode_start=np.ones(angles.size, bool))
        modes = belief_of(policy).get("mode")
        return PhasePlane(
            pendulum.MAX_TORQUE * actions.reshape(angles.shape),
            None if modes is None else modes.reshape(angles.shape),
            envs.truth()["mode"].reshape(angles.shape),
        )


def draw_modes(axes: Any, modes: Array, title: str, names: tuple[str, ...] = ()) -> None:
    _draw_plane(axes, modes % len(MODE_COLORS), title, alpha=0.75, **colour_scale())
    axes.legend(
        handles=legend_keys(modes, names), loc="lower left", fontsize="small", framealpha=0.9
    )


def _draw_plane(axes: Any, values: Array, title: str, **style: Any) -> Any:
    extent = (*_ANGLES[[0, -1]], *_SPEEDS[[0, -1]])
    axes.set(title=title, xlabel="angle from upright, rad", ylabel="speed, rad/s")
    return axes.imshow(values, extent=extent, origin="lower", aspect="auto", **style)


def over_the_phase_plane(figure: Canvas, context: PlotContext) -> None:
    policy, task, name, seeds = context.policy, context.task, context.name, context.seeds
    expert, plane = phase_plane(task.expert, task), phase_plane(policy, task)
    resize(figure, 10, 7.6)
    (true_modes, modes), torques = figure.subplots(2, 2)
    draw_modes(true_modes, plane.true_modes, "The expert's modes", pendulum.MODES)
    if plane.modes is None:
        draw_modes(modes, plane.true_modes, f"Episodes of {name}, over those", pendulum.MODES)
    else:
        draw_modes(modes, plane.modes, f"The modes of {name}, and its episodes")
    seen = np.concatenate(
        [
            timestep.observations
            for timestep in rollout(policy, task.env_id, seeds, **task.env_options)
        ]
    )
    modes.plot(np.arctan2(seen[:, 1], seen[:, 0]), seen[:, 2], "k.", markersize=1.5)
    for axes, each, whose in zip(torques, (expert, plane), ("the expert", name), strict=True):
        image = _draw_plane(
            axes, each.torques, f"Torque of {whose}", cmap="RdBu_r", vmin=-2, vmax=2
        )
    figure.colorbar(image, ax=torques, label="N·m", pad=0.02)
