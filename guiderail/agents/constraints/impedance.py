"""Wiping by holding the servo's set-point a known depth inside a filtered surface.

The servo pulls with K·(set-point − tool) − D·velocity, and the tool moves along the surface. So the
force is K times the set-point's depth under the tangent plane at the tool. That needs no prompt or
exact force reading: the reading only trims the depth, slowly.
"""

import numpy as np
from pydantic import BaseModel

from guiderail.agents.constraints.surface_filter import SurfaceFilter
from guiderail.agents.core.problem import Problem
from guiderail.agents.core.search import Log
from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.core.arm import within_bounds
from guiderail.envs.core.servos import TOOL_LAG, TOOL_STIFFNESS
from guiderail.envs.wipe.dirt import SPONGE_RADIUS
from guiderail.tasks.wipe.strokes import stroke

_TARING = 4  # readings, which come before any touch can show in them
_FIRM = 2.0  # N
_MOST_TRIM = 4.0  # N
_LANDED = 2.5  # standard deviations of a position
_SHARES = np.linspace(1, 0.1, 7)  # of a stroke's speed


class ImpedanceGains(BaseModel, extra="forbid"):
    speed: float = 0.22
    """m/s of a stroke."""
    agility: float = 0.08
    """m/s by which the set-point's velocity may change in a step."""
    doubt: float = 4.0
    """N: it slows until the standard deviation of the force that it foresees is within this."""
    descent: float = 0.02
    """m/s."""
    force: float = 8.0
    """N."""
    trimming: float = 0.015
    """The share of the force's error that is taken out of the depth at each step."""
    foresight: float = 0.7
    """Steps ahead at which the tangent plane is taken."""
    reach_mass: float = 10.0
    """kg by which the arm is heavier along its reach than across it."""
    coupling: float = -2.3
    """kg: the upward force that speeding up along its reach takes."""
    speed_noise: float | None = None
    """m/s, of the tool's velocity; None to leave that unread."""
    noise: float = 0.0004
    bend: float = 2.0
    convexity: float = 0.0
    drift: float = 0.4
    roundness: float = 0.0
    """These five are the `SurfaceFilter`'s."""


IMPEDANCE_SEARCH = {
    "speed": (0.15, 0.33),
    "agility": (0.03, 0.15),
    "doubt": (1.5, 7.0),
    "descent": (0.012, 0.035),
    "force": (6.0, 9.5),
    "trimming": (0.0, 0.06),
    "foresight": (0.0, 1.5),
    "reach_mass": (0.0, 20.0),
    "coupling": (-5.0, 0.0),
    "speed_noise": Log(0.003, 0.03),
    "noise": (0.0002, 0.0007),
}
CURVATURE_SEARCH = {
    "bend": (0.5, 3.0),
    "convexity": (0.0, 3.0),
    "drift": (0.0, 0.5),
    "roundness": (0.0, 3.5),
}


class ImpedanceWiper:
    """For a batch of episodes. Given a `normal`, it learns none."""

    def __init__(
        self, problem: Problem, gains: ImpedanceGains, size: int, normal: Floats | None = None
    ) -> None:
        self.problem, self.gains = problem, gains
        self.surface = SurfaceFilter(
            size, gains.noise, gains.bend, gains.convexity, gains.drift, gains.roundness
        )
        if normal is not None:
            self.surface.hold(normal)
        self._steps, self._pressed, self._unfelt = np.zeros((3, size), int)
        self._tare, self._trim = np.zeros((2, size))
        self._set_point = np.zeros((size, 3))
        self._velocity: Floats = np.zeros((size, 3))
        self._free: Floats = np.zeros((size, 3))
        """Where the tool would be, had it met nothing."""

    def act(self, observations: Floats, starting: Mask) -> Floats:
        layout, period = self.problem.layout, self.problem.control_period
        position = observations[:, layout["tool_position"]].astype(float)
        self._spots = observations[:, layout["dirt_positions"]].reshape(len(starting), -1, 2)
        self._sense(position, observations[:, layout["force"].start], starting)
        if noise := self.gains.speed_noise:
            sliding = (self._pressed > 0) & (self._unfelt == 0)
            self.surface.update_velocity(observations[:, layout["tool_velocity"]], noise, sliding)
        velocity = self._stroke(observations[:, layout["nearest_dirt"]], position)
        rising = (self._pressing_height(position, velocity) - self._set_point[:, 2]) / period
        velocity[:, 2] = np.where(self._pressed > 0, rising, -self.gains.descent)
        actions = within_bounds(velocity / self.problem.action_scale)
        self._velocity = actions * self.problem.action_scale
        self._free = self._freely(self._velocity)
        self._set_point += period * self._velocity
        return actions

    def _sense(self, position: Floats, reading: Floats, starting: Mask) -> None:
        gains = self.gains
        self.surface.reset(starting)
        for memory in (self._steps, self._pressed, self._unfelt, self._velocity, self._trim):
            memory[starting] = 0
        self._set_point[starting] = self._free[starting] = position[starting]
        self._steps += 1
        # The first readings zero the force, and say where the set-point began.
        early = (self._steps <= _TARING) / self._steps
        self._tare += early * (reading - self._tare)
        self._set_point += (error := early[:, None] * (position - self._free))
        self._free += error

        # A tool that stays above its free path has landed, well before the force says so.
        force, held = reading - self._tare, position[:, 2] - self._free[:, 2]
        self._pressed += (self._pressed > 0) | (held > _LANDED * gains.noise) | (force > _FIRM)
        self._unfelt = (self._unfelt + 1) * (self._pressed > 0) * (force <= _FIRM)
        # If the force does not bear that out, it was noise, or the surface is lost: start again.
        self.surface.reset(lost := self._unfelt > _TARING + 1)
        self._pressed[lost] = self._trim[lost] = 0
        settled = self._pressed > _TARING
        self.surface.update(position, np.where(settled, force > _FIRM, self._pressed > 0))
        self._trim += settled * gains.trimming * (gains.force - force)
        self._trim = self._trim.clip(-_MOST_TRIM, _MOST_TRIM)

    def _stroke(self, to_dirt: Floats, position: Floats) -> Floats:
        """The fastest share of the planner's that the surface is known well enough for."""
        gains, period = self.gains, self.problem.control_period
        level = stroke(to_dirt, self._velocity, gains.speed, gains.agility)
        ahead = self._set_point - position + 2 * period * _SHARES[:, None, None] * level
        doubts = TOOL_STIFFNESS * self.surface.spread(ahead[..., :2])
        bearable = (doubts <= gains.doubt) | (_SHARES[-1] == _SHARES)[:, None]
        return level * (_SHARES[bearable.argmax(axis=0)] * (self._pressed > 0))[:, None]

    def _pressing_height(self, position: Floats, velocity: Floats) -> Floats:
        """Of the set-point after a step at this level `velocity`."""
        gains, period = self.gains, self.problem.control_period
        soon = (position + gains.foresight * (self._freely(velocity) - self._free))[:, :2]
        height, normal = (each[:, 0] for each in self.surface.at(soon[:, None]))
        # The arm's inertia throws the tool against a slope, or off it.
        outward = position[:, :2] / np.linalg.norm(position[:, :2], axis=1, keepdims=True)
        behind = (velocity - (self._set_point - self._free) / TOOL_LAG)[:, :2]
        speeding = np.vecdot(behind, outward) * np.exp(-period / TOOL_LAG) / TOOL_LAG
        thrown = speeding * (gains.reach_mass * np.vecdot(normal[:, :2], outward) + gains.coupling)
        depth = (gains.force + self._trim - thrown) / TOOL_STIFFNESS
        lead = (self._set_point + period * velocity)[:, :2] - soon
        return height - (np.vecdot(normal[:, :2], lead) + depth) / normal[:, 2]

    def _freely(self, velocity: Floats) -> Floats:
        """`_free` after a step of the set-point at `velocity`."""
        period, steady = self.problem.control_period, self._set_point - TOOL_LAG * velocity
        return steady + period * velocity + np.exp(-period / TOOL_LAG) * (self._free - steady)

    def estimate(self) -> dict[str, Array]:
        """The normal where the sponge would touch each spot of dirt, or that of a plane."""
        normals = self.surface.at(self._spots)[1]
        for _ in range(4):  # the filter has the sponge's centre, a radius off along the normal
            normals = self.surface.at(self._spots + SPONGE_RADIUS * normals[..., :2])[1]
        return {"normal": normals if self.gains.bend else normals[:, 0]}

    def explain(self) -> str:
        """Of the first episode of the batch."""
        if not (samples := self.surface.samples[0]):
            return "It has not touched a surface yet."
        *_, xx, xy, yy, _ = self.surface.mean[0]
        normal = self.surface.at(self.surface.origin[:, None])[1][0, 0]
        slope = -normal[:2] / normal[2]
        doubt = 2 * np.degrees(np.sqrt(self.surface.covariance[0].diagonal()[1:3].max()))
        text = (
            f"From {samples} positions in contact, the surface under the tool tilts by "
            f"{np.degrees(np.arctan(np.hypot(*slope))):.1f}° ± {doubt:.1f}°,\ndownhill towards "
            f"{np.degrees(np.arctan2(-slope[1], -slope[0])):.0f}° from the x axis"
        )
        first, second = np.linalg.eigvalsh([[-xx, -xy], [-xy, -yy]])
        curved = f". It curves by {second:z.1f} and {first:z.1f} per metre; a dome's are positive"
        return text + curved * bool(self.gains.bend) + "."
