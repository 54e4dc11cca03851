"""What the pipeline may know: the Panda's kinematics, and where its camera and the objects are."""

from typing import Self

import numpy as np
from pydantic import BaseModel, PositiveFloat

from guiderail.arrays import Floats, Mask
from guiderail.envs.core import arm
from guiderail.envs.inspection import environment as inspection

Vector = tuple[float, float, float]
_CLOSE = 1e-3  # m


class Rig(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """A Panda whose tool points down, before a pinhole camera. Lengths are in metres.

    A pixel is (row, column), and whole numbers are pixels' centres.
    """

    camera_position: Vector
    camera_axes: tuple[Vector, Vector, Vector]
    """The picture's right, its up, and the direction from the scene towards the camera."""
    fovy_deg: PositiveFloat
    object_height: float
    """Of the objects' middles."""
    tool_length: float
    """From the last joint to the tip."""
    max_speed: PositiveFloat = arm.MAX_JOINT_SPEED
    """rad/s for an action of 1."""

    @classmethod
    def of_inspect(cls) -> Self:
        """That of Inspect-v0."""
        model = inspection.equipped_scene().compile()
        camera = model.camera("observation")
        return cls(
            camera_position=camera.pos0.tolist(),
            camera_axes=camera.mat0.reshape(3, 3).T.tolist(),
            fovy_deg=camera.fovy.item(),
            object_height=inspection.OBJECT_HEIGHT,
            tool_length=inspection.tool_length(),
        )

    def tool_position(self, angles: Floats) -> Floats:
        return arm.downward_tool_position(angles, self.tool_length)

    def pose(self, places: Floats, heights: Floats | float) -> Floats:
        """Joint angles, (n, 7), that hold the tool above `places`, (n, 2)."""
        return arm.downward_pose(np.insert(places, 2, heights, axis=1), self.tool_length)

    def reaches(self, places: Floats, heights: Floats | float) -> Mask:
        reached = self.tool_position(self.pose(places, heights))[:, :2]
        return np.linalg.norm(reached - places, axis=1) < _CLOSE

    def moved(self, offset: Floats) -> Self:
        """With the camera that far to its right, up and back."""
        position = self.camera_position + offset @ np.array(self.camera_axes)
        return self.model_copy(update={"camera_position": tuple(position.tolist())})

    def pixels(self, places: Floats, size: tuple[int, ...]) -> Floats:
        """Where objects at `places`, (n, 2), are in a picture of (height, width)."""
        return self.project(np.insert(places, 2, self.object_height, axis=1), size)

    def project(self, points: Floats, size: tuple[int, ...]) -> Floats:
        """The same for any `points`, (n, 3)."""
        right, up, back = np.array(self.camera_axes) @ (points - self.camera_position).T
        return (np.array(size[:2]) - 1) / 2 + self._focal(size) * (np.array([up, -right]) / back).T

    def on_table(self, pixels: Floats, size: tuple[int, ...]) -> Floats:
        """The inverse of `pixels`."""
        down, right = ((pixels - (np.array(size[:2]) - 1) / 2) / self._focal(size)).T
        rays = np.column_stack([right, -down, -np.ones_like(down)]) @ self.camera_axes
        eye = np.array(self.camera_position)
        return eye[:2] + rays[:, :2] * (self.object_height - eye[2]) / rays[:, 2:]

    def _focal(self, size: tuple[int, ...]) -> float:
        return size[0] / 2 / np.tan(np.radians(self.fovy_deg) / 2)
