"""A Panda looks at coloured objects, one after another, in an order that nothing shows.

The hidden structure is the program behind that order.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats, Ids, Mask
from guiderail.choices import check_choice
from guiderail.envs.core import arm
from guiderail.envs.core.actions import unit_box
from guiderail.envs.core.camera import RenderScene
from guiderail.envs.core.conditions.limits import Limit
from guiderail.envs.core.layout import Layout, Reading
from guiderail.envs.core.parameters import Parameter
from guiderail.envs.core.physics import Scene, load_scene
from guiderail.envs.core.simulation import Simulation, StepOutcome
from guiderail.envs.inspection import routines
from guiderail.envs.inspection.layouts import LAYOUTS, NEAREST

NAMES = ("red", "green", "blue", "yellow", "purple", "orange")
DISTRACTOR = routines.OBJECTS
OBJECT_HEIGHT, VIEWING_HEIGHT = 0.075, 0.16
"""m above the floor: of each object's middle, and of the lens when it looks at one."""
VISIT_RADIUS, VISIT_SPEED = 0.04, 0.15
"""m and m/s. Passing over an object on the way to another is no visit."""
MAX_BUMP_FORCE = 1.0  # N
MAX_VISITS = 1000
MAX_GOALS = 16
"""The most that an agent may believe in."""
NOBODY = -1

_HOME = np.array([0.0, -0.5, 0.0, -2.5, 0.0, 2.0, 0.0])


def visits_of(program: int | Sequence[int | str]) -> Ids:
    """The objects that the option `program` asks for, in order."""
    if isinstance(program, int | np.integer) and program >= 0:
        return np.array(routines.expand(routines.numbered(int(program))))
    if isinstance(program, str) or not np.iterable(program):
        raise ValueError(
            f"program must be a number from 0 up or a list of objects, got {program!r}"
        )
    goals = list(program)
    if not 1 <= len(goals) <= MAX_VISITS:
        raise ValueError(f"a program must have 1 to {MAX_VISITS:,} visits, got {len(goals):,}")
    known = [*NAMES, *range(len(NAMES))]
    visits = [known.index(check_choice("object", goal, known)) % len(NAMES) for goal in goals]
    for number, (first, second) in enumerate(pairwise(visits)):
        if first == second:
            raise ValueError(
                f"visits {number} and {number + 1} are both to {NAMES[first]}, which would look "
                "like one"
            )
    return np.array(visits)


def equipped_scene() -> Scene:
    scene = load_scene("inspect.xml")
    arm.equip(scene, load_scene("probe.xml"), "joint")
    return scene


def tool_length() -> float:
    """m from the last joint down to the lens."""
    model = equipped_scene().compile()
    return float((model.body("tool/body").pos + model.site("tool/tip").pos)[2])


class Inspect(Simulation):
    CONTROL_PERIOD = 0.1
    PARAMETERS = {
        "places": LAYOUTS["fixed"],
        "start": Parameter(standard=(_HOME - 0.08, _HOME + 0.08), shape=(arm.JOINTS,)),
        "whim": Parameter(standard=(0.0, 1.0)),  # decides the expert's noise, and nothing else
    }
    LIMITS = {
        "bump_force": Limit(MAX_BUMP_FORCE, allowed=(0.0, 100.0), signal="bump_force"),
        **arm.LIMITS,
    }
    action_scale = arm.MAX_JOINT_SPEED
    STATE = Layout(
        joint_angles=Reading(arm.JOINTS, -4.0, 4.0),
        joint_velocities=Reading(arm.JOINTS, -20.0, 20.0),
        tool_position=Reading(3, -1.5, 1.5),
        places=Reading(2 * routines.OBJECTS, -1.0, 1.0),
        distractor=Reading(2, -1.0, 1.0),
    )
    PROPRIOCEPTION = STATE.only("joint_angles")
    HARD = {
        "layout": "scattered",
        # The shifted camera goes as far as keeps the objects in view.
        "appearance": {
            "camera": {"standard": 0.03, "shifted": 0.05},
            "light": {"standard": [0.6, 1.2], "shifted": [0.25, 1.6]},
            "tint": {"standard": 0.15, "shifted": 0.35},
        },
    }
    DEPARTURES = {"distractor varies": "It is zero while there is none, as in the standard split."}

    def __init__(
        self, *, program: int | Sequence[int | str] = 0, layout: str = "fixed", **options: Any
    ) -> None:
        self.sequence = visits_of(program)
        places = LAYOUTS[check_choice("layout", layout, LAYOUTS)]
        self.PARAMETERS = {**self.PARAMETERS, "places": places}
        super().__init__(equipped_scene(), action_space=unit_box(arm.JOINTS), **options)
        self.arm = arm.Arm(self.physics, "joint", self.limits)
        self._bump = self.physics.sensor("bump")
        self._places = self.parameters["places"]
        self._count = routines.OBJECTS + (self.split == "shifted" or DISTRACTOR in self.sequence)
        self._rows = np.arange(self.size)

        self.goals = self.remember("goals", (len(NAMES), arm.JOINTS))
        """The joint angles from which each object is looked at."""
        self.done = self.remember("done", dtype=np.int64)
        """How many of the program's visits have been made."""
        self.latest = self.remember("latest", dtype=np.int64)
        """The object that was visited last, or `NOBODY`."""
        self.since = self.remember("since", dtype=np.int64)
        """Steps since then."""
        self._strayed, self._bumped = (self.remember(k, dtype=bool) for k in ("strayed", "bumped"))
        self._force, self._nearer, self._verdict = map(
            self.remember, ("force", "nearer", "verdict")
        )

    @property
    def due(self) -> Ids:
        """The object that comes next, or at the end the last, (N,)."""
        return self.sequence[np.minimum(self.done, len(self.sequence) - 1)]

    def _conflicts(self, values: Mapping[str, Array]) -> dict[str, Mask]:
        places = values["places"][:, : self._count]
        first, second = np.triu_indices(self._count, 1)
        gaps = np.linalg.norm(places[:, first] - places[:, second], axis=2)
        return {f"two objects are within {NEAREST} m of each other": gaps.min(axis=1) < NEAREST}

    def _start(self, ids: Ids) -> None:
        places = self._places[ids]
        heights = np.where(np.arange(len(NAMES)) < self._count, OBJECT_HEIGHT, -1.0)
        self.physics.batch.mocap_pos[ids] = np.insert(places, 2, heights, axis=2)
        lenses = np.insert(places, 2, VIEWING_HEIGHT, axis=2).reshape(-1, 3)
        poses = self.arm.pose_for(lenses, np.zeros(len(lenses)))
        self.goals[ids] = poses.reshape(len(ids), len(NAMES), -1)
        self.arm.place_joints(ids, self.parameters["start"][ids])
        self.latest[ids] = NOBODY
        for each in (self.done, self.since, self._strayed, self._bumped):
            each[ids] = 0
        self._force[ids] = self._nearer[ids] = self._verdict[ids] = 0

    def _distances(self) -> Floats:
        """From the lens to where it looks at each object that is there, (N, objects)."""
        lens = self.arm.tool_position
        across = self._places[:, : self._count] - lens[:, None, :2]
        return np.sqrt(np.vecdot(across, across) + (lens[:, 2:] - VIEWING_HEIGHT) ** 2)

    def _advance(self, actions: Floats) -> None:
        due = self.due
        before = self._distances()[self._rows, due]
        self.arm.command(actions)
        self.physics.step()
        self._force[:] = np.sqrt(np.maximum.reduce(np.vecdot(self._bump, self._bump), axis=1))
        self._bumped |= self._force > self.limits["bump_force"]

        distances, velocity = self._distances(), self.arm.tool_velocity
        self._nearer[:] = before - distances[self._rows, due]
        nearest = distances.argmin(axis=1)
        looking = distances[self._rows, nearest] < VISIT_RADIUS
        looking &= np.vecdot(velocity, velocity) < VISIT_SPEED**2
        visiting = looking & (nearest != self.latest) & ~self._over()
        self._verdict[:] = visiting * np.where(nearest == due, 1, -1)
        self.done += self._verdict > 0
        self._strayed |= self._verdict < 0
        self.latest[visiting] = nearest[visiting]
        self.since[:] = np.where(visiting, 0, self.since + 1)

    def _over(self) -> Mask:
        return self._strayed | (self.done == len(self.sequence))

    def _readings(self) -> dict[str, Array]:
        return {
            "joint_angles": self.arm.joint_angles,
            "joint_velocities": self.arm.joint_velocities,
            "tool_position": self.arm.tool_position,
            "places": self._places[:, :DISTRACTOR].reshape(self.size, -1),
            "distractor": self._places[:, DISTRACTOR] * (self._count > DISTRACTOR),
        }

    def _update_visuals(self, scene: RenderScene) -> None:
        scene.geom_pos[:, scene.geom_names.index("mark"), :2] = self._places[self._rows, self.due]

    def reward_terms(self) -> dict[str, Floats]:
        return {
            "approach": 2.0 * self._nearer,
            "visit": self._verdict.copy(),
            "finishing": 5.0 * self.first_success(),
        }

    def margins(self) -> dict[str, Floats]:
        return {
            "bump_force": self.limits["bump_force"] - self._force,
            "joint_limits": self.arm.joint_margin(),
            "joint_speed": self.arm.speed_margin(),
        }

    def success(self) -> Mask:
        return (self.done == len(self.sequence)) & ~self._bumped

    def terminated(self, outcome: StepOutcome) -> Mask:
        return self._over()

    def truth(self) -> dict[str, Array]:
        return {
            "sequence": np.tile(self.sequence, (self.size, 1)),
            "done": self.done.copy(),
            "goals": self.goals[:, : self._count].copy(),
            "places": self._places[:, : self._count].copy(),
        }

    def signals(self) -> dict[str, Floats]:
        return {
            "inspected": self.done / len(self.sequence),
            "visits_left": len(self.sequence) - self.done.astype(float),
            "distance": self._distances()[self._rows, self.due],
            "height": self.arm.tool_position[:, 2].copy(),
            "bump_force": self._force.copy(),
            "joint_margin": self.arm.joint_margin(),
            "joint_speed_margin": self.arm.speed_margin(),
        }
