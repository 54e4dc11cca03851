"""The objects in MuJoCo: shaping them, moving one, and letting all of them settle."""

from collections.abc import Callable

import numpy as np

from guiderail.arrays import Array, Floats, Ids, Mask
from guiderail.envs.arrange.hand import NOTHING, Move
from guiderail.envs.arrange.objects import MASS, PARTS, Form, forms
from guiderail.envs.arranging.words import BALL, OBJECTS
from guiderail.envs.core.camera import RenderScene
from guiderail.envs.core.physics import Physics

TOP = 0.05
"""m from the floor to the table's top."""
_SPELL, _SPELLS = 10, 40  # time steps between two looks at whether all is still, and the most looks
_STILL = np.array([2e-3] * 3 + [0.03] * 3)  # m/s and rad/s
_SINKING = 5e-4  # m by which one thing may be in another, as what rests on it is
_PROBE, _HALVINGS = 0.01, 4  # m between the heights that are tried, and how often that is refined


def _tilts(turns: Floats) -> Floats:
    return 2 * np.arcsin(np.hypot(turns[..., 1], turns[..., 2]).clip(0, 1))


class Tabletop:
    """Arrays are (N, objects, ...), by slot."""

    def __init__(self, physics: Physics, remember: Callable[..., Array]) -> None:
        self._physics, batch, size = physics, physics.batch, physics.batch.nsim
        self._places = physics.qpos.reshape(size, OBJECTS, 7, copy=False)
        self._speeds = physics.qvel.reshape(size, OBJECTS, 6, copy=False)
        fields = ("geom_size", "geom_pos", "geom_quat", "geom_contype", "geom_conaffinity")
        self._geoms = [batch.expand(field)[:, -OBJECTS * PARTS :] for field in fields]
        self._inertias = batch.expand("body_inertia")[:, -OBJECTS:]
        self.shapes = np.zeros((size, OBJECTS), int)
        self.form: Form = forms(self.shapes, self.shapes)
        self.held = remember("held", dtype=np.int64)
        """The slot of the object in the hand, or `NOTHING`."""
        self.drop, self.tilt = remember("drop"), remember("tilt")
        """The furthest that any object fell in the last step, and the most that any leaned."""

    def shape(self, ids: Ids, shapes: Ids, sizes: Ids) -> None:
        self.shapes[ids], form = shapes, forms(shapes, sizes)
        for kept, new in zip(self.form, form, strict=True):
            kept[ids] = new
        values = (form.size, form.position, form.turn, form.used, form.used)
        for field, new in zip(self._geoms, values, strict=True):
            field[ids] = new.reshape(field[ids].shape)
        # That of a solid cylinder which is near enough for all of them.
        upright = MASS * form.top**2 / 2
        lying = upright / 2 + MASS * form.half_height**2 / 3
        self._inertias[ids] = np.stack([lying, lying, upright], axis=2)
        if len(ids):
            self._physics.batch.set_const(ids)

    def lay(self, ids: Ids, places: Floats, headings: Floats) -> None:
        poses = np.dstack([places, 0 * headings, headings])
        self._places[ids] = _placed(poses, self.form.half_height[ids])
        self.held[ids], self.drop[ids], self.tilt[ids] = NOTHING, 0, 0

    def centres(self) -> Floats:
        return self._places[..., :3]

    def poses(self) -> Floats:
        """As an action would give them. An object that leans keeps its middle's height."""
        x, y, z, w, i, j, k = np.moveaxis(self._places, 2, 0)
        yaw = np.arctan2(2 * (w * k + i * j), 1 - 2 * (j * j + k * k))
        return np.stack([x, y, z - TOP - self.form.half_height, yaw], axis=2)

    def tilts(self) -> Floats:
        return _tilts(self._places[..., 3:]) * (self.shapes != BALL)

    def act(self, move: Move) -> None:
        if len(ids := np.flatnonzero(move.objects != NOTHING)):
            slots, batch = move.objects[ids], self._physics.batch
            batch.eq_active[ids] = self._speeds[ids, slots] = 0
            self._places[ids, slots] = _placed(move.poses[ids], self.form.half_height[ids, slots])
            self._stop_on_contact(ids, slots)
            batch.mocap_pos[ids, 0], batch.mocap_quat[ids, 0] = np.hsplit(
                self._places[ids, slots], [3]
            )
            batch.eq_active[ids, slots] = move.holding[ids]
            self.held[ids] = np.where(move.holding[ids], slots, NOTHING)
        self._settle()

    def _stop_on_contact(self, ids: Ids, slots: Ids) -> None:
        """Raise each object that was sent into another to the lowest height at which it is free."""

        def blocked(rows: Ids) -> Mask:
            return (
                self._physics.read_sensors(ids[rows])[np.arange(len(rows)), slots[rows]] < -_SINKING
            )

        raised = rows = np.flatnonzero(blocked(np.arange(len(ids))))
        while len(rows):
            self._places[ids[rows], slots[rows], 2] += _PROBE
            rows = rows[blocked(rows)]
        for halving in range(1, _HALVINGS + 1 if len(raised) else 0):
            heights, step = (ids[raised], slots[raised], 2), _PROBE / 2**halving
            self._places[heights] -= step
            self._places[heights] += step * blocked(raised)

    def _settle(self) -> None:
        """Each simulation runs until it is still, so that none depends on the others."""
        ids, heights = np.arange(len(self.held)), self._places[..., 2].copy()
        self.drop[:] = self.tilt[:] = 0
        for _ in range(_SPELLS):
            path = self._physics.run(ids, _SPELL).reshape(len(ids), _SPELL, OBJECTS, 7)
            fallen = heights[ids, None] - path[..., 2]
            leaning = _tilts(path[..., 3:]) * (self.shapes[ids, None] != BALL)
            self.drop[ids] = np.maximum(self.drop[ids], fallen.max(axis=(1, 2)))
            self.tilt[ids] = np.maximum(self.tilt[ids], leaning.max(axis=(1, 2)))
            ids = ids[(np.abs(self._speeds[ids]) > _STILL).any(axis=(1, 2))]
            if not len(ids):
                break

    def dress(self, scene: RenderScene, colours: Floats) -> None:
        parts, form, size = scene.geoms_named("object"), self.form, len(self.held)
        shown = (scene.geom_size, scene.geom_pos, scene.geom_quat)
        for field, values in zip(shown, (form.size, form.position, form.turn), strict=True):
            field[:, parts] = values.reshape(size, len(parts), -1)
        scene.geom_rgba[:, parts, :3] = colours.repeat(PARTS, axis=1)
        scene.geom_rgba[:, parts, 3] = form.used.reshape(size, -1)
        # The tool takes a hollow thing by its floor.
        rows, tool = np.arange(size), scene.geoms_named("tool")
        grip = (form.half_height * np.where(form.hollow, -0.8, 1))[rows, self.held]
        scene.geom_pos[:, tool, 2] = grip[:, None] + scene.model.geom_pos[tool, 2]
        scene.geom_rgba[:, tool, 3] = (self.held != NOTHING)[:, None]


def _placed(poses: Floats, half_heights: Floats) -> Floats:
    """Upright, as free joints' positions."""
    x, y, base, yaw = np.moveaxis(poses, -1, 0)
    turn = (np.cos(yaw / 2), 0 * yaw, 0 * yaw, np.sin(yaw / 2))
    return np.stack([x, y, TOP + base + half_heights, *turn], axis=-1)
