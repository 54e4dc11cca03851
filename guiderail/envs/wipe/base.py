"""What the wiping environments share: a Panda rubs dirt off a surface whose shape it cannot see.

The force reading is one number and arrives late, and dirt is seen from above, so neither gives the
shape away. Feedback alone is too slow for strokes that finish in time: the sponge has to move
along the surface.
"""

from abc import abstractmethod
from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats, Ids, Mask
from guiderail.envs.core import arm
from guiderail.envs.core.actions import unit_box
from guiderail.envs.core.camera import RenderScene
from guiderail.envs.core.conditions.limits import Limit
from guiderail.envs.core.layout import Layout, Reading
from guiderail.envs.core.parameters import Parameter
from guiderail.envs.core.physics import load_scene
from guiderail.envs.core.simulation import Simulation
from guiderail.envs.wipe import dirt
from guiderail.envs.wipe.dirt import MIN_FORCE

MAX_FORCE = 15.0
FORCE_DELAY = 2
"""Control periods by which the force reading is late."""
SPOTS = 12

CENTRE = np.array([0.5, 0.0])
DIRTY_AREA = ((0.37, -0.19), (0.63, 0.19))
# One spot falls in each cell of a 3 × 4 grid, so that episodes ask for similar amounts of work.
_CELL = np.subtract(*DIRTY_AREA[::-1]) / (3, 4)
_CELL_CORNERS = DIRTY_AREA[0] + _CELL * np.array(list(np.ndindex(3, 4)))
_SPOT_RADIUS = 0.016


class Wiping(Simulation):
    """A subclass adds the parameters of its surface, a mocap body with a geom named "table"."""

    SCENE: str
    CONTROL_PERIOD = 0.05
    PARAMETERS = {
        "friction": Parameter(standard=(0.2, 0.45), shifted=(0.5, 0.7), allowed=(0.01, 1.0)),
        "dirt": Parameter(
            standard=(_CELL_CORNERS, _CELL_CORNERS + _CELL), allowed=DIRTY_AREA, shape=(SPOTS, 2)
        ),
        "start": Parameter(standard=((0.44, -0.08), (0.56, 0.08)), allowed=DIRTY_AREA, shape=(2,)),
        "start_gap": Parameter(standard=(0.005, 0.02), allowed=(0.001, 0.1)),
    }
    LIMITS = {
        "max_force": Limit(MAX_FORCE, allowed=(MIN_FORCE, 100.0), signal="force"),
        "arm_clearance": Limit(0.0, allowed=(0.0, 0.2), signal="clearance", upper=False),
        **arm.LIMITS,
    }
    STATE = Layout(
        joint_angles=Reading(arm.JOINTS, -4.0, 4.0),
        joint_velocities=Reading(arm.JOINTS, -20.0, 20.0),
        tool_position=Reading(3, -1.5, 1.5),
        tool_velocity=Reading(3, -10.0, 10.0),
        force=Reading(1, 0.0, 100.0),
        nearest_dirt=Reading(2, -2.0, 2.0),
        dirt_positions=Reading(2 * SPOTS, -1.0, 1.0),
        dirt_left=Reading(SPOTS, 0.0, 1.0),
    )
    PROPRIOCEPTION = STATE.only(
        "joint_angles", "joint_velocities", "tool_position", "tool_velocity", "force"
    )
    DEPARTURES = {
        "force is current": "with a prompt reading, feedback alone would solve the task",
    }

    def __init__(self, *, control: str = "tool", **options: Any) -> None:
        scene = load_scene(self.SCENE)
        arm.equip(scene, load_scene("sponge.xml"), control)
        super().__init__(scene, action_space=unit_box(arm.ACTION_SIZES[control]), **options)
        self.arm = arm.Arm(self.physics, control, self.limits)
        self.action_scale = self.arm.full_speed
        self._touch = self.physics.sensor("touch")
        self._force_trace = self._touch[:, :, 0]
        self.force = self._force_trace[:, -1]
        """The true normal force between sponge and table, (N,)."""
        self._gaps = self.physics.sensor("elbow_gap", through="hand_gap")
        self._friction = self.physics.batch.expand("pair_friction")[:, 0, :2]

        self._spots = self.parameters["dirt"]
        self.dirt_left = self.remember("dirt_left", (SPOTS,))
        self._just_removed = self.remember("just_removed")
        self._past_forces = self.remember("past_forces", (FORCE_DELAY + 1,))

    @abstractmethod
    def _lay_surface(self, ids: Ids) -> None:
        """Pose the surface from `parameters`."""

    @abstractmethod
    def _touching_height(self, ids: Ids, places: Floats) -> Floats:
        """The height, (n,), at which the tool touches the surface above `places`, (n, 2)."""

    @abstractmethod
    def normal_near(self, points: Floats) -> Floats:
        """The surface's unit normal, (N, 3), where it is nearest to `points`, (N, 3)."""

    @abstractmethod
    def _place_spots(self, scene: RenderScene, spots: Ids) -> None:
        """Lay the dirt's geoms on the surface."""

    def _step_physics(self) -> None:
        self.physics.step()

    def _configure(self, ids: Ids) -> None:
        self._friction[ids] = self.parameters["friction"][ids, None]

    def _start(self, ids: Ids) -> None:
        self._lay_surface(ids)
        start, gap = self.parameters["start"][ids], self.parameters["start_gap"][ids]
        self.arm.place(ids, np.column_stack([start, self._touching_height(ids, start) + gap]))
        self.dirt_left[ids] = 1
        self._just_removed[ids] = 0
        self._past_forces[ids] = 0

    def _advance(self, actions: Floats) -> None:
        self.arm.command(actions)
        self.arm.restrain(self.force)
        self._step_physics()
        self._past_forces[:, :-1] = self._past_forces[:, 1:]
        self._past_forces[:, -1] = self.force
        path, velocity = self.arm.tool_path, self.arm.tool_path_velocity
        self._just_removed[:] = dirt.rub(
            self._spots, self.dirt_left, path, velocity, self._touch, self.physics.timestep
        )

    def nearest_dirt(self) -> Floats:
        """From the tool to the nearest spot that is left, seen from above; zero if none. (N, 2)."""
        return dirt.nearest(self._spots, self.dirt_left, self.arm.tool_position)

    def _readings(self) -> dict[str, Array]:
        return {
            "joint_angles": self.arm.joint_angles,
            "joint_velocities": self.arm.joint_velocities,
            "tool_position": self.arm.tool_position,
            "tool_velocity": self.arm.tool_velocity,
            "force": self._past_forces[:, :1],
            "nearest_dirt": self.nearest_dirt(),
            "dirt_positions": self._spots.reshape(self.size, -1),
            "dirt_left": self.dirt_left,
        }

    def reward_terms(self) -> dict[str, Floats]:
        # Only cleaning earns anything, so lingering never pays. Limits are left to the cost.
        to_dirt = self.nearest_dirt()
        return {
            "cleaning": self._just_removed.copy(),
            "finishing": 5.0 * self.first_success(),
            "distance": -0.2 * np.hypot(to_dirt[:, 0], to_dirt[:, 1]),
            "light_touch": 0.05 / MIN_FORCE * np.minimum(self.force - MIN_FORCE, 0.0),
        }

    def margins(self) -> dict[str, Floats]:
        return {
            "max_force": self.limits["max_force"] - np.maximum.reduce(self._force_trace, axis=1),
            "joint_limits": self.arm.joint_margin(),
            "arm_clearance": np.minimum.reduce(self._gaps, axis=(1, 2))
            - self.limits["arm_clearance"],
            "joint_speed": self.arm.speed_margin(),
        }

    def success(self) -> Mask:
        return np.add.reduce(self.dirt_left, axis=1) == 0

    def constraint(self) -> tuple[Floats, Floats]:
        rows = self._touch[:, -1, 3:] * (self.force > 0)[:, None]
        return self.arm.rows_on_action(rows[:, None]), np.zeros((self.size, 1))

    def signals(self) -> dict[str, Floats]:
        return {
            "force": self._force_trace.max(axis=1),
            "dirt": self.dirt_left.mean(axis=1),
            "tool_speed": np.linalg.norm(self.arm.tool_velocity, axis=1),
            "joint_margin": self.arm.joint_margin(),
            "clearance": self._gaps.min(axis=(1, 2)),
            "joint_speed_margin": self.arm.speed_margin(),
        }

    def _update_visuals(self, scene: RenderScene) -> None:
        spots = scene.geoms_named("dirt")
        self._place_spots(scene, spots)
        scene.geom_size[:, spots, 0] = _SPOT_RADIUS * np.sqrt(0.1 + 0.9 * self.dirt_left)
        scene.geom_rgba[:, spots, 3] = self.dirt_left > 0
