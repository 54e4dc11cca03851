"""Laying out the boxes that show a wedge's pulp, its peel, and the cut."""

import numpy as np

from guiderail.arrays import Floats, Ids
from guiderail.envs.core.camera import RenderScene
from guiderail.envs.cut.blade import ALONG, CELL, PEEL_THICKNESS, Fruit

_SKIN, _KERF = 0.002, 0.0012  # m
_HALF_HEIGHT, _LAYER = 0.01, 0.0001  # m; each layer stands this much above the one that it covers


def draw(scene: RenderScene, fruit: Fruit) -> None:
    pulp, pith, skin, kerf = map(scene.geoms_named, ("pulp", "pith", "skin", "kerf"))
    for i, boundary in enumerate(fruit.boundary):
        inside = np.flatnonzero(boundary > 0)
        ends = [
            np.interp(0, boundary[[end + step, end]], ALONG[[end + step, end]])
            for end, step in ((inside[0], -1), (inside[-1], 1))
        ]
        along = np.linspace(ends[0], ends[1], len(pulp) + 1)
        curve = np.column_stack([along, np.interp(along, ALONG, boundary)])
        _band(scene, i, pith, curve, 0, PEEL_THICKNESS - _SKIN, layer=1)
        _band(scene, i, skin, curve, PEEL_THICKNESS - _SKIN, PEEL_THICKNESS, layer=2)
        depths = np.maximum(curve[:-1, 1], curve[1:, 1])
        _band(scene, i, pulp, curve * (1, 0), 0, depths, layer=0)

        cut = np.flatnonzero(fruit.line[i])
        scene.geom_rgba[i, kerf, 3] = len(cut) > 1
        if len(cut) > 1:
            along = np.linspace(ALONG[cut[0]], ALONG[cut[-1]], len(kerf) + 1) + CELL / 2
            depth = np.interp(along, ALONG[cut] + CELL / 2, fruit.line[i, cut])
            _band(scene, i, kerf, np.column_stack([along, depth]), -_KERF / 2, _KERF / 2, layer=3)


def _band(
    scene: RenderScene,
    i: int,
    geoms: Ids,
    curve: Floats,
    near: float,
    far: Floats | float,
    layer: int,
) -> None:
    """A box on each piece of a curve of (along, depth), from `near` to `far` on its deeper side."""
    steps = np.diff(curve, axis=0)
    slope, length = np.arctan2(steps[:, 1], steps[:, 0]), np.hypot(*steps.T)
    normals = np.column_stack([-np.sin(slope), np.cos(slope)])
    centres = curve[:-1] + steps / 2 + normals * np.reshape((near + far) / 2, (-1, 1))
    overlap = 0.0006 * (layer > 0)  # closes the gaps on the outside of a bend
    scene.geom_pos[i, geoms, :2] = centres * (1, -1)
    scene.geom_quat[i, geoms, 0], scene.geom_quat[i, geoms, 3] = (
        np.cos(slope / 2),
        -np.sin(slope / 2),
    )
    scene.geom_size[i, geoms, 0] = length / 2 + overlap / 2
    scene.geom_size[i, geoms, 1] = (far - near) / 2
    scene.geom_size[i, geoms, 2] = _HALF_HEIGHT + layer * _LAYER
