"""Blocks, cups and bowls on a table, which are to be arranged as nothing in the scene says.

The hidden structure is the relations between the objects, and the plan.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from guiderail.arrays import Array, Floats, Ids, Mask, Tree
from guiderail.envs.arrange import hand, scenes
from guiderail.envs.arrange.hand import NOTHING, Move, wrapped
from guiderail.envs.arrange.masks import Segmenter
from guiderail.envs.arrange.objects import FLOOR, PARTS, paint
from guiderail.envs.arrange.plans import plan_of
from guiderail.envs.arrange.relations import ASIDE, FAR, relate
from guiderail.envs.arrange.table import TOP, Tabletop
from guiderail.envs.arranging.words import CUP, NAMES, OBJECTS, WORDS, label_of
from guiderail.envs.core.actions import unit_box
from guiderail.envs.core.camera import RenderScene
from guiderail.envs.core.conditions.limits import Limit
from guiderail.envs.core.layout import Layout, Reading
from guiderail.envs.core.physics import load_scene
from guiderail.envs.core.simulation import Simulation

MAX_DROP = 0.015  # m
MAX_TILT = 0.5  # rad
NEAREST_DEPTH, DEPTH_STEP = 0.72, 0.003
"""m: what 0 stands for in a depth image, and what each level adds."""
_CLEARLY = 0.045  # m by which a motion must go past where its word starts to hold


class Arrange(Simulation):
    CONTROL_PERIOD = 0.2
    LIMITS = {
        "drop": Limit(MAX_DROP, allowed=(0.0, 1.0), signal="drop"),
        "topple": Limit(MAX_TILT, allowed=(0.01, np.pi), signal="tilt"),
        "target_shift": Limit(None, allowed=(0.001, 1.0), signal="target_shift"),
    }
    STATE = Layout(
        positions=Reading(3 * OBJECTS, -2.0, 2.0),
        fronts=Reading(2 * OBJECTS, -1.0, 1.0),
        tilts=Reading(OBJECTS, 0.0, 3.15),
        extents=Reading(3 * OBJECTS, 0.0, 0.2),
        colours=Reading(3 * OBJECTS, 0.0, 1.0),
        held=Reading(OBJECTS, 0.0, 1.0),
    )
    IMAGES = ("image", "depth", "masks")
    HARD = {
        "naming": "shape",
        "long_plans": True,
        "mask_error": 1,
        "limits": {"target_shift": 0.01},
        "sensors": {"depth": {"noise": 1.0, "bias": 2.0}},
        "appearance": {"camera": 0.02, "light": [0.6, 1.2], "tint": 0.15},
    }

    def __init__(
        self,
        *,
        plan: int | str = 0,
        naming: str = "colour",
        long_plans: bool = False,
        mask_error: int = 0,
        **options: Any,
    ) -> None:
        self.plan = plan_of(plan, naming, long_plans)
        self.PARAMETERS = scenes.parameters_for(self.plan)
        super().__init__(load_scene("arrange.xml"), action_space=unit_box(hand.SIZE), **options)
        self.table = Tabletop(self.physics, self.remember)
        self._segmenter = Segmenter(mask_error, self.episode_keys)
        steps, cast = self.plan.steps, self.plan.cast
        self._roles = np.array([(cast.index(s.subject), cast.index(s.target)) for s in steps])
        self.words = np.array([step.word for step in steps])
        self._labels = np.array([label_of(step.word) for step in steps])
        self._rows = np.arange(self.size)

        self.done, self.idle, self.moved = (
            self.remember(name, dtype=np.int64) for name in ("done", "idle", "moved")
        )
        """The plan's steps that are done, steps since a move, and the last action's object."""
        self._potential, self._gain = self.remember("potential"), self.remember("gain")
        self.stride = self.remember("stride", (3,))
        """How far the last action took its object."""

    def by_slot(self, name: str) -> Array:
        """A parameter, with its objects in the order of the masks and the actions."""
        return self.parameters[name][self._rows[:, None], self.parameters["slots"].argsort(axis=1)]

    @property
    def due(self) -> Ids:
        """The number of the step that comes next, or at the end the last, (N,)."""
        return np.minimum(self.done, len(self.words) - 1)

    def pair(self, step: Ids) -> tuple[Ids, Ids]:
        """The slots of each environment's subject and target in a step of the plan."""
        subject, target = self.parameters["slots"][self._rows, self._roles[step].T]
        return subject, target

    def relations(self) -> Array:
        table = self.table
        return relate(table.poses(), table.form, table.shapes == CUP, table.tilts() < MAX_TILT)

    def _conflicts(self, values: Mapping[str, Array]) -> dict[str, Mask]:
        return scenes.conflicts(self.plan, values)

    def _configure(self, ids: Ids) -> None:
        self.table.shape(ids, self.by_slot("shapes")[ids], self.by_slot("sizes")[ids])

    def _start(self, ids: Ids) -> None:
        self.table.lay(ids, self.by_slot("places")[ids], self.by_slot("headings")[ids])
        self.done[ids] = self.idle[ids] = self._gain[ids] = self.stride[ids] = 0
        self.moved[ids] = NOTHING
        self._potential[ids] = (self.done - self._way_left())[ids]

    def _advance(self, actions: Floats) -> None:
        move = Move.of(actions)
        before = self.table.centres()[self._rows, move.objects]
        self.table.act(move)
        self.stride[:] = self.table.centres()[self._rows, move.objects] - before
        self.moved[:] = move.objects
        self.idle[:] = np.where(move.objects == NOTHING, self.idle + 1, 0)

        holds = self._steps_that_hold()
        advancing = holds[self._rows, self.due] & (self.pair(self.due)[0] == move.objects)
        self.done[:] = np.minimum(self.done + advancing, len(self.words))
        if self.plan.motion is None:  # a goal that is undone is due again
            self.done[:] = np.minimum(self.done, holds.cumprod(axis=1).sum(axis=1))
        potential = self.done - self._way_left()
        self._gain[:], self._potential[:] = potential - self._potential, potential

    def _steps_that_hold(self) -> Mask:
        """(N, steps). A goal holds once it is let go, and a leg of a motion once it is plain."""
        rows, (relation, label) = self._rows[:, None], self._labels.T
        subject, target = np.moveaxis(self.parameters["slots"][:, self._roles], 2, 0)
        holds = self.relations()[rows, subject, target, relation] == label
        if self.plan.motion is None:
            return holds & (subject != self.table.held[:, None])
        centres = self.table.centres()
        x, y, z = np.moveaxis(centres[rows, subject] - centres[rows, target], 2, 0)
        past = {"left": -x, "right": x, "front": -y, "behind": y, "above": z, "off": z, "out": z}
        past["far"] = np.hypot(x, y) - FAR + ASIDE
        past["close"] = FAR - np.hypot(x, y) - _CLEARLY
        for word, way in past.items():
            plain = (way > ASIDE + _CLEARLY) | ((word in ("off", "out")) & (np.hypot(x, y) > 0.1))
            holds &= plain | (self.words != word)
        return holds

    def _way_left(self) -> Floats:
        """From the object that is due to its target, seen from above; zero under a motion."""
        subject, target = (self.table.centres()[self._rows, k, :2] for k in self.pair(self.due))
        to_go = (self.done < len(self.words)) & (self.plan.motion is None)
        return np.linalg.norm(subject - target, axis=1) * to_go

    def _target_shift(self) -> Floats:
        """How far a target that need never move is from its start. A turn counts at its rim."""
        anchors, start = self.plan.anchors, self.parameters
        at = self._rows[:, None], start["slots"][:, anchors]
        x, y, base, yaw = np.moveaxis(self.table.poses()[at], 2, 0)
        way = np.dstack([np.dstack([x, y]) - start["places"][:, anchors], base])
        turn = np.abs(wrapped(yaw - start["headings"][:, anchors])) * self.table.form.reach[at]
        return (np.linalg.norm(way, axis=2) + turn).max(axis=1)

    def _colours(self) -> Floats:
        return paint(self.by_slot("colours"), self.by_slot("shades"))

    def _readings(self) -> dict[str, Array]:
        table, poses, form = self.table, self.table.poses(), self.table.form
        heights = 2 * form.half_height
        readings = {
            "positions": poses[..., :3],
            "fronts": np.stack([np.cos(poses[..., 3]), np.sin(poses[..., 3])], axis=2),
            "tilts": table.tilts(),
            "extents": np.stack([heights, form.reach, np.where(form.hollow, FLOOR, heights)], 2),
            "colours": self._colours(),
            "held": table.held[:, None] == np.arange(OBJECTS),
        }
        return {name: values.reshape(self.size, -1) for name, values in readings.items()}

    def _observation_space(self) -> spaces.Space:
        if self.obs_mode == "state":
            return super()._observation_space()
        channels = {"image": 3, "depth": 1, "masks": OBJECTS}
        return spaces.Dict(
            {k: spaces.Box(0, 255, (*self.image_size, n), np.uint8) for k, n in channels.items()}
        )

    def observe(self) -> Tree:
        if self.obs_mode == "state":
            return super().observe()
        camera = self.camera()
        depth, geoms = camera.geometry("observation", self.image_size)
        masks = np.zeros((len(camera.scene.geom_names) + 1, OBJECTS), np.uint8)
        masks[camera.scene.geoms_named("object")] = 255 * np.eye(OBJECTS).repeat(PARTS, axis=0)
        levels = np.rint((depth - NEAREST_DEPTH) / DEPTH_STEP).clip(0, 255)
        return {
            "depth": levels.astype(np.uint8)[..., None],
            "image": camera.color("observation", self.image_size, samples=self.SAMPLES_PER_PIXEL),
            "masks": masks.take(geoms, axis=0),
        }

    def sense(self) -> Tree:
        seen = super().sense()
        if self.obs_mode == "pixels":
            self._segmenter.distort(seen["masks"], self.steps)
        return seen

    def _update_visuals(self, scene: RenderScene) -> None:
        self.table.dress(scene, self._colours())

    def reward_terms(self) -> dict[str, Floats]:
        moving = self.moved != NOTHING
        return {
            "progress": self._gain.copy(),
            "effort": -0.01 * moving,
            "finishing": 2.0 * (self.first_success() & moving),
        }

    def margins(self) -> dict[str, Floats]:
        margins: dict[str, Floats] = {
            "drop": self.limits["drop"] - self.table.drop,
            "topple": self.limits["topple"] - self.table.tilt,
        }
        if "target_shift" in self.limits:
            margins["target_shift"] = self.limits["target_shift"] - self._target_shift()
        return margins

    def success(self) -> Mask:
        return (self.done == len(self.words)) & (self.table.held == NOTHING)

    def truth(self) -> dict[str, Array]:
        names = np.tile([NAMES.index(name) for name in self.plan.cast], (self.size, 1))
        plan = (self.parameters["colours"] if self.plan.by_colour else names)[:, self._roles]
        return {
            "plan": np.insert(plan, 1, [WORDS.index(word) for word in self.words], axis=2),
            "done": self.done.copy(),
            "moved": self.moved.copy(),
            "concepts": np.stack([self.by_slot(k) for k in ("colours", "shapes", "sizes")], axis=2),
            "poses": self.table.poses(),
            "relations": self.relations(),
        }

    def signals(self) -> dict[str, Floats]:
        return {
            "arranged": self.done / len(self.words),
            "steps_left": len(self.words) - self.done.astype(float),
            "holding": (self.table.held != NOTHING).astype(float),
            "height": self.table.centres()[..., 2].max(axis=1) - TOP,
            "drop": self.table.drop.copy(),
            "tilt": self.table.tilt.copy(),
            "target_shift": self._target_shift(),
        }
