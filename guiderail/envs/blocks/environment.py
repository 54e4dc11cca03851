"""Two block worlds, in which a robot steps and turns between stones and one block of wood.

From pixels, the hidden structure is a handful of symbols: where things are. MuJoCo only holds the
scene; `grid` has the rules.
"""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Discrete

from guiderail.arrays import Array, Floats, Ids, Mask
from guiderail.envs.blocks import grid
from guiderail.envs.core.camera import RenderScene
from guiderail.envs.core.conditions.limits import Limit
from guiderail.envs.core.layout import Layout, Reading
from guiderail.envs.core.parameters import Choice
from guiderail.envs.core.physics import load_scene
from guiderail.envs.core.simulation import Simulation

CELL = 0.2  # m
_ROBOT_RADIUS = 0.07
# The shifted split's targets. Each row and column keeps other cells, so only the pairs are new.
_HELD_OUT = [(0, 1), (1, 4), (2, 2), (3, 0), (4, 3)]
_USUAL = [cell for cell in grid.CELLS if cell not in _HELD_OUT]
_POSE, _CELL = Reading(3, 0.0, grid.SIZE - 1), Reading(2, 0.0, grid.SIZE - 1)
_EDGES = [cell for i in range(grid.SIZE) for j in (-1, grid.SIZE) for cell in ((i, j), (j, i))]
_FIXED_BLOCKS = np.array([*grid.STONES, *_EDGES])
_HEADINGS = np.array(grid.HEADINGS)


class BlockWorld(Simulation):
    """A subclass has the parameters "start" and "wood", and says which poses the robot seeks."""

    ACTIONS: ClassVar[tuple[str, ...]]
    CONTROL_PERIOD = 0.25
    LIMITS = {
        "clearance": Limit(0.0, allowed=(0.0, CELL), signal="clearance", upper=False),
    }

    def __init__(self, **options: Any) -> None:
        scene = load_scene("blocks.xml")
        stone = scene.geom("stone")
        for x, y in grid.STONES:
            scene.worldbody.add_geom(
                stone.classname, pos=(*_metres(np.array([x, y])), stone.pos[2])
            )
        scene.delete(stone)
        super().__init__(scene, action_space=Discrete(len(self.ACTIONS)), **options)
        self.pose = self.remember("pose", (3,), np.int64)
        self.wood = self.parameters["wood"]
        self._aimed_at = self.remember("aimed_at", (2,), np.int64)
        self._to_go = self.remember("to_go")
        self._progress = self.remember("progress")

    @abstractmethod
    def targets(self, i: int) -> tuple[grid.Pose, ...]:
        """The poses that environment i has to reach one of."""

    def situation(self, i: int) -> tuple[Any, tuple[grid.Pose, ...], Any]:
        """Environment i's pose, targets and wood, as `grid` takes them."""
        return tuple(self.pose[i].tolist()), self.targets(i), tuple(self.wood[i].tolist())

    def _actions_to_go(self, i: int) -> int:
        pose, targets, wood = self.situation(i)
        return grid.distances(targets, wood)[pose]

    def _conflicts(self, values: Mapping[str, Array]) -> dict[str, Mask]:
        return {"the start is on the wood": (values["start"][:, :2] == values["wood"]).all(axis=1)}

    def _start(self, ids: Ids) -> None:
        self.pose[ids] = self.parameters["start"][ids]
        self._aimed_at[ids] = self.pose[ids, :2]
        self._to_go[ids] = [self._actions_to_go(i) for i in ids]
        self._progress[ids] = 0
        self._pose_scene()

    def _advance(self, actions: Array) -> None:
        forward = (actions == grid.FORWARD)[:, None]
        self._aimed_at[:] = self.pose[:, :2] + forward * _HEADINGS[self.pose[:, 2]]
        steps = zip(self.pose.tolist(), actions.tolist(), self.wood.tolist(), strict=True)
        self.pose[:] = [grid.moved(pose, action, tuple(wood)) for pose, action, wood in steps]
        to_go = [self._actions_to_go(i) for i in range(self.size)]
        self._progress[:], self._to_go[:] = self._to_go - to_go, to_go
        self._pose_scene()

    def _pose_scene(self) -> None:
        self._place(0, self.pose)
        self.physics.batch.mocap_pos[:, 1, :2] = _metres(self.wood)

    def _place(self, body: int, poses: Array) -> None:
        half_turn = poses[:, 2] * np.pi / 4
        self.physics.batch.mocap_pos[:, body, :2] = _metres(poses[:, :2])
        self.physics.batch.mocap_quat[:, body, ::3] = np.c_[np.cos(half_turn), np.sin(half_turn)]

    def reward_terms(self) -> dict[str, Floats]:
        return {
            "progress": self._progress.copy(),
            "finishing": 1.0 * self.first_success(),
            "time": np.full(self.size, -0.1),
        }

    def margins(self) -> dict[str, Floats]:
        return {"clearance": self._clearance() - self.limits["clearance"]}

    def _clearance(self) -> Floats:
        # In cells, the further of the two offsets from a block's centre.
        to_fixed = np.abs(self._aimed_at[:, None] - _FIXED_BLOCKS).max(axis=2).min(axis=1)
        nearest = np.minimum(to_fixed, np.abs(self._aimed_at - self.wood).max(axis=1))
        return CELL * (nearest - 0.5) - _ROBOT_RADIUS

    def signals(self) -> dict[str, Floats]:
        return {"actions_to_go": self._to_go.copy(), "clearance": self._clearance()}


class GoToPose(BlockWorld):
    """Reach a given cell and heading. The agent is told the goal and the wood, but not its pose."""

    ACTIONS = grid.ACTIONS[: grid.COLLECT]
    SYMBOLS = ("x", "y", "heading")
    PARAMETERS = {
        "start": Choice(standard=grid.POSES),
        "goal": Choice(
            standard=[pose for pose in grid.POSES if pose[:2] in _USUAL],
            shifted=[pose for pose in grid.POSES if pose[:2] in _HELD_OUT],
        ),
        "wood": Choice(standard=grid.CELLS),
    }
    STATE = Layout(pose=_POSE, goal=_POSE, wood=_CELL)
    PROPRIOCEPTION = STATE.only("goal", "wood")

    def targets(self, i: int) -> tuple[grid.Pose, ...]:
        return (tuple(self.parameters["goal"][i].tolist()),)

    def _conflicts(self, values: Mapping[str, Array]) -> dict[str, Mask]:
        return super()._conflicts(values) | {
            "the goal is on the wood": (values["goal"][:, :2] == values["wood"]).all(axis=1),
            "the start is the goal": (values["start"] == values["goal"]).all(axis=1),
        }

    def _pose_scene(self) -> None:
        super()._pose_scene()
        self._place(2, self.parameters["goal"])

    def _readings(self) -> dict[str, Array]:
        return {"pose": self.pose, "goal": self.parameters["goal"], "wood": self.wood}

    def success(self) -> Mask:
        return self._to_go == 0

    def truth(self) -> dict[str, Array]:
        return {"symbols": self.pose.copy()}


class CollectWood(BlockWorld):
    """Face the wood from a cell beside it, and collect it. The agent is told nothing."""

    ACTIONS = grid.ACTIONS
    SYMBOLS = ("x", "y", "heading", "wood_x", "wood_y")
    PARAMETERS = {
        "start": Choice(standard=grid.POSES),
        "wood": Choice(standard=_USUAL, shifted=_HELD_OUT),
    }
    STATE = Layout(pose=_POSE, wood=_CELL)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._collected = self.remember("collected", dtype=bool)

    def targets(self, i: int) -> tuple[grid.Pose, ...]:
        return grid.facing(tuple(self.wood[i].tolist()))

    def _actions_to_go(self, i: int) -> int:
        return 0 if self._collected[i] else super()._actions_to_go(i) + 1

    def _start(self, ids: Ids) -> None:
        self._collected[ids] = False
        super()._start(ids)

    def _advance(self, actions: Array) -> None:
        self._collected |= (actions == grid.COLLECT) & (self._to_go == 1)
        super()._advance(actions)

    def _readings(self) -> dict[str, Array]:
        return {"pose": self.pose, "wood": self.wood}

    def success(self) -> Mask:
        return self._collected.copy()

    def truth(self) -> dict[str, Array]:
        return {"symbols": np.hstack([self.pose, self.wood])}

    def _update_visuals(self, scene: RenderScene) -> None:
        scene.geom_rgba[:, scene.geoms_named("goal"), 3] = 0
        scene.geom_rgba[:, scene.geoms_named("wood"), 3] = ~self._collected[:, None]


def _metres(cells: Array) -> Floats:
    return CELL * (cells - (grid.SIZE - 1) / 2)
