"""A dome, a bowl, a ridge, a trough or a saddle, with its summit s anywhere under the dirt.

    z(p) = z₀ − ½ (p − s)ᵀ K (p − s)

MuJoCo collides convex shapes only. A ball touches a smooth surface at one point, so a flat patch
that is tangent there gives the same contact; it is moved before each time step.
"""

from collections.abc import Mapping

import numpy as np

from guiderail.arrays import Array, Floats, Ids, Mask
from guiderail.envs.core.camera import RenderScene
from guiderail.envs.core.parameters import Parameter
from guiderail.envs.wipe.base import CENTRE, DIRTY_AREA, Wiping
from guiderail.envs.wipe.dirt import SPONGE_RADIUS
from guiderail.envs.wipe.surface import CurvedSurface
from guiderail.kernels import compiled, compiler

MAX_SLOPE = 0.6
"""Under the dirt: 31°, about that of the steepest tilted table."""
_CORNERS = np.array([(x, y) for x, _ in DIRTY_AREA for _, y in DIRTY_AREA])
_TILE = 0.025  # m
_TILES = CENTRE + _TILE * (np.array(list(np.ndindex(16, 22))) - (7.5, 10.5))
_NEAR = 2 * SPONGE_RADIUS  # from further off, the patch need not be at the nearest point


class QuadricSheet(CurvedSurface):
    SCENE = "wipe_quadric.xml"
    PARAMETERS = {
        "hollow": Parameter(standard=(0.0, 1.0)),  # from one half, the main curvature is negative
        "curvature": Parameter(standard=(1.5, 2.1), shifted=(2.1, 2.5), allowed=(0.0, 2.5)),
        "curvature_ratio": Parameter(standard=(-1.0, 1.0)),
        "curvature_direction": Parameter(standard=(-np.pi / 2, np.pi / 2), allowed=(-np.pi, np.pi)),
        "summit": Parameter(standard=DIRTY_AREA, shape=(2,)),
        "height": Parameter(standard=(0.2, 0.24)),
    }

    def __init__(self, env: Wiping) -> None:
        super().__init__(env)
        self._shape = env.remember("quadric", (6,))
        """s, z₀, and K's entries xx, xy and yy."""
        batch, self._arm = self._physics.batch, env.arm
        self._patch = batch.mocap_pos[:, 0], batch.mocap_quat[:, 0]
        sensors, address = batch.sensordata, self._physics.model.sensor
        self._before = [
            sensors[:, address(k).adr[0] :][:, :3] for k in ("tool_position", "tool_velocity")
        ]
        """The tool's position and velocity before the last time step."""

    def conflicts(self, values: Mapping[str, Array]) -> dict[str, Mask]:
        slopes = (_CORNERS - values["summit"][:, None]) @ _curvatures(values)
        steep = np.linalg.norm(slopes, axis=2).max(axis=1) > MAX_SLOPE
        return {f"the surface's slope under the dirt is over {MAX_SLOPE}": steep}

    def lay(self, ids: Ids) -> None:
        drawn = {name: values[ids] for name, values in self._drawn.items()}
        curvatures, aside = _curvatures(drawn), CENTRE - drawn["summit"]
        top = drawn["height"] + np.vecdot(aside, np.matvec(curvatures, aside)) / 2
        self._shape[ids] = np.c_[drawn["summit"], top, curvatures[:, [0, 0, 1], [0, 1, 1]]]
        start = np.c_[drawn["start"], self.touching_height(ids, drawn["start"])]
        positions, turns = np.zeros((len(ids), 3)), np.zeros((len(ids), 4))
        _follow(self._shape[ids], start, start, 0.0, positions, turns)
        self._patch[0][ids], self._patch[1][ids] = positions, turns

    def step(self) -> None:
        physics, (position, velocity) = self._physics, self._before
        _follow(self._shape, self._arm.tool_position, self._arm.tool_velocity, 0.0, *self._patch)
        for index in range(physics.substeps):
            physics.substep(index, posed=False)
            if index + 1 < physics.substeps:
                _follow(self._shape, position, velocity, physics.timestep, *self._patch)

    def touching_height(self, ids: Ids, places: Floats) -> Floats:
        touched = places[:, None]
        for _ in range(8):
            heights, normals = _above(self._shape[ids], touched)
            touched = places[:, None] - SPONGE_RADIUS * normals[..., :2]
        return heights[:, 0] + SPONGE_RADIUS * normals[:, 0, 2]

    def normal_near(self, points: Floats) -> Floats:
        nearest, turns = np.zeros((len(points), 3)), np.zeros((len(points), 4))
        _follow(self._shape, points, points, 0.0, nearest, turns)
        return self.above(nearest[:, None, :2])[1][:, 0]

    def above(self, places: Floats) -> tuple[Floats, Floats]:
        return _above(self._shape, places)

    def truth(self) -> dict[str, Array]:
        hidden = {name: self._drawn[name].copy() for name in ("summit", "height")}
        return {"curvature": self._shape[:, [[3, 4], [4, 5]]]} | hidden

    def draw(self, scene: RenderScene) -> None:
        tiles = scene.geoms_named("tile")
        places = np.broadcast_to(_TILES, (len(self._shape), *_TILES.shape))
        self.lay_on(scene, tiles, places, -scene.geom_size[0, tiles[0], 2] - 2e-4)
        [post] = scene.geoms_named("post")
        scene.geom_pos[:, post, 2] = scene.geom_size[:, post, 1] = self._drawn["height"] / 2 - 0.01


def _curvatures(drawn: Mapping[str, Array]) -> Floats:
    """K, (n, 2, 2), per metre."""
    main = np.where(drawn["hollow"] >= 0.5, -1, 1) * drawn["curvature"]
    cos, sin = np.cos(drawn["curvature_direction"]), np.sin(drawn["curvature_direction"])
    axes = np.array([[cos, sin], [-sin, cos]])
    return np.einsum("kn,kin,kjn->nij", [main, main * drawn["curvature_ratio"]], axes, axes)


@compiler(forceinline=True)
def _at(shape: Floats, x: float, y: float) -> tuple[float, float, float, float]:
    """The height and the unit normal."""
    dx, dy = x - shape[0], y - shape[1]
    fall_x, fall_y = shape[3] * dx + shape[4] * dy, shape[4] * dx + shape[5] * dy
    up = 1 / np.sqrt(1 + fall_x**2 + fall_y**2)
    return shape[2] - (dx * fall_x + dy * fall_y) / 2, up * fall_x, up * fall_y, up


@compiled
def _above(shapes: Floats, places: Floats) -> tuple[Floats, Floats]:
    found = np.empty((*places.shape[:2], 4))
    for i, shape in enumerate(shapes):
        for k, (x, y) in enumerate(places[i]):
            found[i, k] = _at(shape, x, y)
    return found[..., 0].copy(), found[..., 1:].copy()


@compiled
def _follow(
    shapes: Floats, tools: Floats, velocities: Floats, ahead: float, points: Floats, turns: Floats
) -> None:
    """Write the pose of the tangent plane that is nearest to where the tool is `ahead` s later."""
    for i, shape in enumerate(shapes):
        tool_x, tool_y = (
            tools[i, 0] + ahead * velocities[i, 0],
            tools[i, 1] + ahead * velocities[i, 1],
        )
        tool_z, x, y = tools[i, 2] + ahead * velocities[i, 2], tool_x, tool_y
        z, nx, ny, nz = _at(shape, x, y)
        for _ in range(4):
            gap = (tool_x - x) * nx + (tool_y - y) * ny + (tool_z - z) * nz
            gap = min(max(gap, 0.0), _NEAR)
            x, y = tool_x - gap * nx, tool_y - gap * ny
            z, nx, ny, nz = _at(shape, x, y)
        size = np.sqrt(2 + 2 * nz)
        points[i] = x, y, z
        turns[i] = (1 + nz) / size, -ny / size, nx / size, 0.0
