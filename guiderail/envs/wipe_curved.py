"""Wiping a surface of hidden curvature and pose."""

from collections.abc import Mapping
from typing import Any

from guiderail.arrays import Array, Floats, Ids, Mask
from guiderail.choices import check_choice
from guiderail.envs.core.camera import RenderScene
from guiderail.envs.wipe.base import Wiping
from guiderail.envs.wipe.mound import Mound
from guiderail.envs.wipe.quadric import QuadricSheet

_SURFACES: dict[str, type[Mound | QuadricSheet]] = {"mound": Mound, "quadric": QuadricSheet}


class WipeCurved(Wiping):
    # Positions as a camera's tracker gives them, and a force that is estimated from joint torques.
    # Whatever else would give the position away is as noisy.
    HARD = {
        "surface": "quadric",
        "sensors": {
            "joint_angles": {"noise": 0.0005},
            "joint_velocities": {"noise": 0.01},
            "tool_position": {"noise": 0.0003},
            "tool_velocity": {"noise": 0.005},
            "force": {"noise": 0.4, "bias": 0.7, "delay": [0, 1]},
            "nearest_dirt": {"noise": 0.001},
        },
    }

    def __init__(self, *, surface: str = "mound", **options: Any) -> None:
        kind = _SURFACES[check_choice("surface", surface, _SURFACES)]
        self.SCENE, self.PARAMETERS = kind.SCENE, {**kind.PARAMETERS, **Wiping.PARAMETERS}
        super().__init__(**options)
        self._surface = kind(self)

    def _conflicts(self, values: Mapping[str, Array]) -> dict[str, Mask]:
        return self._surface.conflicts(values)

    def _configure(self, ids: Ids) -> None:
        super()._configure(ids)
        self._surface.configure(ids)

    def _lay_surface(self, ids: Ids) -> None:
        self._surface.lay(ids)

    def _step_physics(self) -> None:
        self._surface.step()

    def _touching_height(self, ids: Ids, places: Floats) -> Floats:
        return self._surface.touching_height(ids, places)

    def normal_near(self, points: Floats) -> Floats:
        return self._surface.normal_near(points)

    def truth(self) -> dict[str, Array]:
        normals, friction = self._surface.above(self._spots)[1], self.parameters["friction"].copy()
        return {"normal": normals, **self._surface.truth(), "friction": friction}

    def _place_spots(self, scene: RenderScene, spots: Ids) -> None:
        self._surface.draw(scene)
        self._surface.lay_on(scene, spots, self._spots)
