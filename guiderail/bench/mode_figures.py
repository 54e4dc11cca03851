"""Plots of a policy's modes and actions, beside the expert's."""

from contextlib import closing
from typing import Any, NamedTuple, cast

import gymnasium as gym
import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from guiderail.arrays import Array, Floats
from guiderail.bench.overlay import MODE_COLORS
from guiderail.envs import VectorEnv, pendulum
from guiderail.envs.core.arm import MAX_JOINT_SPEED
from guiderail.tasks.policy import Privileged, belief_of
from guiderail.tasks.rollout import play
from guiderail.tasks.task import Task

_ANGLES, _SPEEDS = np.linspace(-np.pi, np.pi, 161), np.linspace(-8, 8, 121)
_MODE_MAP = {"cmap": ListedColormap(MODE_COLORS), "vmin": -0.5, "vmax": len(MODE_COLORS) - 0.5}


class PhasePlane(NamedTuple):
    """Each is (speeds, angles)."""

    torques: Floats
    modes: Array | None
    true_modes: Array


def phase_plane(policy: Any, task: Task) -> PhasePlane:
    """What a policy answers to every state of the pendulum, as the first of an episode."""
    angles, speeds = np.meshgrid(_ANGLES, _SPEEDS)
    with closing(cast(VectorEnv, gym.make_vec(task.env_id, angles.size, threads=1))) as envs:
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
    _draw_plane(axes, modes % len(MODE_COLORS), title, alpha=0.75, **_MODE_MAP)
    axes.legend(handles=_keys(modes, names), loc="lower left", fontsize="small", framealpha=0.9)


def _keys(modes: Array, names: tuple[str, ...]) -> list[Patch]:
    return [
        Patch(color=MODE_COLORS[mode % len(MODE_COLORS)], label=names[mode] if names else mode)
        for mode in np.unique(modes)
    ]


def _draw_plane(axes: Any, values: Array, title: str, **style: Any) -> Any:
    extent = (*_ANGLES[[0, -1]], *_SPEEDS[[0, -1]])
    axes.set(title=title, xlabel="angle from upright, rad", ylabel="speed, rad/s")
    return axes.imshow(values, extent=extent, origin="lower", aspect="auto", **style)


def over_the_phase_plane(policy: Any, task: Task, name: str, seeds: list[int]) -> Figure:
    expert, plane = phase_plane(task.expert, task), phase_plane(policy, task)
    figure = Figure((10, 7.6), layout="constrained")
    (true_modes, modes), torques = figure.subplots(2, 2)
    draw_modes(true_modes, plane.true_modes, "The expert's modes", task.modes)
    if plane.modes is None:
        draw_modes(modes, plane.true_modes, f"Episodes of {name}, over those", task.modes)
    else:
        draw_modes(modes, plane.modes, f"The modes of {name}, and its episodes")
    seen = np.concatenate([moment.observations for moment in play(policy, task.env_id, seeds)])
    modes.plot(np.arctan2(seen[:, 1], seen[:, 0]), seen[:, 2], "k.", markersize=1.5)
    for axes, each, whose in zip(torques, (expert, plane), ("the expert", name), strict=True):
        image = _draw_plane(
            axes, each.torques, f"Torque of {whose}", cmap="RdBu_r", vmin=-2, vmax=2
        )
    figure.colorbar(image, ax=torques, label="N·m", pad=0.02)
    return figure


def over_an_episode(policy: Any, task: Task, name: str, seeds: list[int]) -> Figure:
    actions, angles, true = [], [], []
    believed: list[int] = []
    for moment in play(policy, task.env_id, seeds[:1]):
        if moment.actions is not None:
            actions.append(MAX_JOINT_SPEED * moment.actions[0])
            angles.append(moment.envs.signals()["lid_angle"][0])
            believed.extend(belief_of(policy).get("mode", []))
        true.append(moment.envs.truth()["mode"][0])
    times = moment.envs.simulation.CONTROL_PERIOD * np.arange(len(true))

    figure = Figure((9, 6), layout="constrained")
    bands, joints, lid = figure.subplots(3, sharex=True, height_ratios=(1, 4, 2))
    rows = {"true mode": true[:-1]} | ({f"{name}'s mode": believed} if believed else {})
    values = np.array(list(rows.values())) % len(MODE_COLORS)
    bands.pcolormesh(times, np.arange(len(rows) + 1) - 0.5, values, **_MODE_MAP)
    bands.set_yticks(range(len(rows)), rows)
    bands.set_title(f"One episode of {name}")
    names = tuple(f"{number}: {mode}" for number, mode in enumerate(task.modes))
    beside = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "frameon": False}
    bands.legend(handles=_keys(np.arange(len(names)), names), **beside)
    joints.plot(times[:-1], actions, label=[f"joint {j + 1}" for j in range(len(actions[0]))])
    joints.set_ylabel("commanded velocity, rad/s")
    joints.legend(**beside)
    lid.plot(times[1:], np.degrees(angles), "k")
    lid.set(xlabel="seconds", ylabel="lid, degrees")
    return figure
