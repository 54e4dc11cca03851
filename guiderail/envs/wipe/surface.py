"""What a curved surface tells the wiping environment that it lies in."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from guiderail.arrays import Array, Floats, Ids, Mask
from guiderail.envs.core.camera import RenderScene
from guiderail.envs.core.parameters import Parameter
from guiderail.envs.wipe.base import Wiping


class CurvedSurface(ABC):
    SCENE: ClassVar[str]
    PARAMETERS: ClassVar[Mapping[str, Parameter]]

    def __init__(self, env: Wiping) -> None:
        self._physics, self._drawn = env.physics, env.parameters

    def conflicts(self, values: Mapping[str, Array]) -> dict[str, Mask]:
        return {}

    def configure(self, ids: Ids) -> None:  # noqa: B027
        """Write the parameters into the model."""

    @abstractmethod
    def lay(self, ids: Ids) -> None:
        """Pose it for a new episode."""

    def step(self) -> None:
        """Advance the physics by a control period."""
        self._physics.step()

    @abstractmethod
    def touching_height(self, ids: Ids, places: Floats) -> Floats:
        """The height, (n,), at which the tool touches it above `places`, (n, 2)."""

    @abstractmethod
    def normal_near(self, points: Floats) -> Floats:
        """Its unit normal, (N, 3), where it is nearest to `points`, (N, 3)."""

    @abstractmethod
    def above(self, places: Floats) -> tuple[Floats, Floats]:
        """Its heights, (N, k), and unit normals, (N, k, 3), at `places`, (N, k, 2)."""

    @abstractmethod
    def truth(self) -> dict[str, Array]:
        """Its own parameters, as new arrays."""

    @abstractmethod
    def draw(self, scene: RenderScene) -> None:
        """Shape the geoms that show it."""

    def lay_on(self, scene: RenderScene, geoms: Ids, places: Floats, lift: float = 0.0) -> None:
        """Put flat geoms on it, `lift` metres along its normal."""
        heights, normals = self.above(places)
        scene.geom_pos[:, geoms] = np.dstack([places, heights]) + lift * normals
        # The shortest turn from straight up to the normal.
        turn = np.dstack([1 + normals[..., 2], -normals[..., 1], normals[..., 0], 0 * heights])
        scene.geom_quat[:, geoms] = turn / np.linalg.norm(turn, axis=2, keepdims=True)
