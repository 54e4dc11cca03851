"""Two block worlds, in which a robot steps and turns between stones and one block of wood.

From pixels, the hidden structure is a handful of symbols: where things are, and the map if that
is drawn. MuJoCo only holds the scene.
"""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Discrete

from guiderail.arrays import Array, Floats, Ids, Mask
from guiderail.choices import check_choice
from guiderail.envs.blocks import grid, maps
from guiderail.envs.core.camera import RenderScene
from guiderail.envs.core.conditions.limits import Limit
from guiderail.envs.core.layout import Layout, Reading
from guiderail.envs.core.parameters import Choice, Parameter
from guiderail.envs.core.physics import load_scene
from guiderail.envs.core.simulation import Simulation

CELL = 0.2  # m
_ROBOT_RADIUS = 0.07
# The shifted split's targets. Each row and column keeps other cells, so only the pairs are new.
_HELD_OUT = [(0, 1), (1, 4), (2, 2), (3, 0), (4, 3)]
_USUAL = [cell for cell in grid.CELLS if cell not in _HELD_OUT]
_POSE, _CELL = Reading(3, 0.0, grid.SIZE - 1), Reading(2, 0.0, grid.SIZE - 1)
_DRAWN_MAP: Mapping[str, Parameter | Choice] = {
    "start": Choice(standard=grid.ALL_POSES),
    "goal": Choice(
        standard=[pose for pose in grid.ALL_POSES if pose[:2] not in _HELD_OUT],
        shifted=[pose for pose in grid.ALL_POSES if pose[:2] in _HELD_OUT],
    ),
    "wood": Choice(standard=grid.ALL_CELLS),
    # A quarter of the cells, and a third: with many more, most maps would be a single corridor.
    "map": maps.StoneMap(counts={"standard": 6, "shifted": 8}),
}
_TURNS = np.array([(a == grid.LEFT) - (a == grid.RIGHT) for a in range(len(grid.ACTIONS))])
# Between any two cells of the map and its border, the further of the two offsets.
_BORDERED = np.indices((grid.SIZE + 2,) * 2)
_APART = np.abs(_BORDERED[..., None, None] - _BORDERED[:, None, None]).max(axis=0).astype(np.int8)


class BlockWorld(Simulation):
    """A subclass has the parameters "start" and "wood", and says which poses the robot seeks."""

    ACTIONS: ClassVar[tuple[str, ...]]
    CONTROL_PERIOD = 0.25
    LIMITS = {
        "clearance": Limit(0.0, allowed=(0.0, CELL), signal="clearance", upper=False),
    }

    def __init__(self, **options: Any) -> None:
        scene, self._drawn = load_scene("blocks.xml"), "map" in self.PARAMETERS
        stone = scene.geom("stone")
        for x, y in grid.ALL_CELLS if self._drawn else grid.STONES:
            place = (*_metres(np.array([x, y])), stone.pos[2])
            scene.worldbody.add_geom(stone.classname, name=f"stone_{x}_{y}", pos=place)
        scene.delete(stone)
        super().__init__(scene, action_space=Discrete(len(self.ACTIONS)), **options)
        self.pose = self.remember("pose", (3,), np.int64)
        self.wood = self.parameters["wood"]
        self.map = self.parameters.get("map", np.tile(maps.FIXED, (self.size, 1, 1)))
        self._rows = np.arange(self.size)
        self._blocked = self.remember("blocked", (grid.SIZE + 2,) * 2, bool)
        self._distances = self.remember("distances", (*maps.FIXED.shape, 4), np.int8)
        self._aimed_at = self.remember("aimed_at", (2,), np.int64)
        self._to_go = self.remember("to_go")
        self._progress = self.remember("progress")

    @abstractmethod
    def _targets(self, ids: Ids) -> Array:
        """The poses that each has to reach one of, (n, poses, 3). Some may be blocked."""

    def _actions_to_go(self) -> Array:
        x, y, heading = self.pose.T
        return self._distances[self._rows, x, y, heading]

    def _conflicts(self, values: Mapping[str, Array]) -> dict[str, Mask]:
        return {"the start is on the wood": (values["start"][:, :2] == values["wood"]).all(axis=1)}

    def _start(self, ids: Ids) -> None:
        self.pose[ids] = self.parameters["start"][ids]
        self._aimed_at[ids] = self.pose[ids, :2]
        self._blocked[ids] = blocked = maps.blocked_cells(self.map[ids], self.wood[ids])
        self._distances[ids] = maps.distances(blocked, self._targets(ids))
        self._to_go[ids] = self._actions_to_go()[ids]
        self._progress[ids] = 0
        self._pose_scene()

    def _advance(self, actions: Array) -> None:
        cells, headings = self.pose[:, :2], self.pose[:, 2]
        self._aimed_at[:] = cells + (actions == grid.FORWARD)[:, None] * maps.HEADINGS[headings]
        x, y = self._aimed_at.T + 1
        np.copyto(cells, self._aimed_at, where=~self._blocked[self._rows, x, y, None])
        headings[:] = (headings + _TURNS[actions]) % len(grid.HEADINGS)
        to_go = self._actions_to_go()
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
        x, y = self._aimed_at.T + 1
        nearest = np.minimum.reduce(np.where(self._blocked, _APART[x, y], grid.SIZE), axis=(1, 2))
        return CELL * (nearest - 0.5) - _ROBOT_RADIUS

    def signals(self) -> dict[str, Floats]:
        return {"actions_to_go": self._to_go.copy(), "clearance": self._clearance()}


class GoToPose(BlockWorld):
    """Reach a given cell and heading. The agent is told the goal and the wood, but not its pose."""

    ACTIONS = grid.ACTIONS[: grid.COLLECT]
    SYMBOLS = ("x", "y", "heading")
    PARAMETERS: Mapping[str, Parameter | Choice] = {
        "start": Choice(standard=grid.POSES),
        "goal": Choice(
            standard=[pose for pose in grid.POSES if pose[:2] in _USUAL],
            shifted=[pose for pose in grid.POSES if pose[:2] in _HELD_OUT],
        ),
        "wood": Choice(standard=grid.CELLS),
    }
    STATE = Layout(pose=_POSE, goal=_POSE, wood=_CELL)
    PROPRIOCEPTION = STATE.only("goal", "wood")
    HARD = {"stones": "drawn", "appearance": {"camera": 0.03, "light": [0.6, 1.2], "tint": 0.15}}

    def __init__(self, *, stones: str = "fixed", **options: Any) -> None:
        if check_choice("stones", stones, ("fixed", "drawn")) == "drawn":
            self.PARAMETERS = _DRAWN_MAP
        super().__init__(**options)

    def _targets(self, ids: Ids) -> Array:
        return self.parameters["goal"][ids, None]

    def _conflicts(self, values: Mapping[str, Array]) -> dict[str, Mask]:
        start, goal, wood = values["start"], values["goal"], values["wood"]
        conflicts = super()._conflicts(values) | {
            "the goal is on the wood": (goal[:, :2] == wood).all(axis=1),
            "the start is the goal": (start == goal).all(axis=1),
        }
        if not self._drawn:
            return conflicts
        rows, stones = np.arange(len(start)), values["map"]
        for name in ("start", "goal", "wood"):
            x, y = values[name].T[:2]
            conflicts[f"the {name} is on a stone"] = stones[rows, x, y] == 1
        ways = maps.distances(maps.blocked_cells(stones, wood), goal[:, None].copy())
        cut_off = ways[rows, start[:, 0], start[:, 1], 0] == maps.NO_WAY
        otherwise_fine = ~np.any(list(conflicts.values()), axis=0)
        return conflicts | {"no way leads from the start to the goal": cut_off & otherwise_fine}

    def _pose_scene(self) -> None:
        super()._pose_scene()
        self._place(2, self.parameters["goal"])

    def _readings(self) -> dict[str, Array]:
        return {"pose": self.pose, "goal": self.parameters["goal"], "wood": self.wood}

    def success(self) -> Mask:
        return self._to_go == 0

    def truth(self) -> dict[str, Array]:
        return {"symbols": self.pose.copy(), "map": self.map.copy()}

    def _update_visuals(self, scene: RenderScene) -> None:
        if self._drawn:
            scene.geom_rgba[:, scene.geoms_named("stone"), 3] = self.map.reshape(self.size, -1)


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

    def _targets(self, ids: Ids) -> Array:
        beside = self.wood[ids, None] - maps.HEADINGS
        return np.insert(beside, 2, np.arange(len(grid.HEADINGS)), axis=2)

    def _actions_to_go(self) -> Array:
        return np.where(self._collected, 0, super()._actions_to_go() + 1)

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
        return {"symbols": np.hstack([self.pose, self.wood]), "map": self.map.copy()}

    def _update_visuals(self, scene: RenderScene) -> None:
        scene.geom_rgba[:, scene.geoms_named("goal"), 3] = 0
        scene.geom_rgba[:, scene.geoms_named("wood"), 3] = ~self._collected[:, None]


def _metres(cells: Array) -> Floats:
    return CELL * (cells - (grid.SIZE - 1) / 2)
