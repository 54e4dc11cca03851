"""From what the rays met to colours: a key light with soft shadows, a sky, and a headlight."""

import numpy as np

from guiderail.arrays import Array
from guiderail.envs.core.camera.casting import Geoms, Hits, Lens, compiled, in_frame, ray
from guiderail.envs.core.camera.shapes import MISS, ONE, PLANE, ZERO, Vector, along, dot, inlined

F = np.float32

# Light adds up linearly, and is displayed with a gamma of two, because a square root is cheap.
_SKY = (F(0.66), F(0.73), F(0.83))
_KEY, _AMBIENT, _SKYLIGHT, _HEADLIGHT = F(0.56), F(0.2), F(0.12), F(0.2)
_HAZE = F(1 / 5**2)  # per m²: the floor is half faded into the sky five metres beyond the origin
_TILE_CONTRAST = F(0.1)
_PENUMBRA = 3  # shadow-map samples on each side of the one looked up


@inlined
def unit(v: Vector) -> Vector:
    return along((ZERO, ZERO, ZERO), v, ONE / np.sqrt(dot(v, v) + F(1e-30)))


@inlined
def axes_of(rotation: Array, lens: Lens) -> tuple[Vector, Vector, Vector]:
    """Another frame's axes, in the camera's frame."""
    r = rotation
    return (
        in_frame(lens.rotation, r[0, 0], r[1, 0], r[2, 0]),
        in_frame(lens.rotation, r[0, 1], r[1, 1], r[2, 1]),
        in_frame(lens.rotation, r[0, 2], r[1, 2], r[2, 2]),
    )


@inlined
def _place_of(position: Array, lens: Lens) -> Vector:
    eye = lens.position
    return in_frame(lens.rotation, position[0] - eye[0], position[1] - eye[1], position[2] - eye[2])


@compiled
def find_shadows(lens: Lens, hits: Hits, lamp: Lens, lamp_hits: Hits, lit: Array) -> None:
    """Set `lit` to the share of the lamp that each pixel sees, from the lamp's own depth image."""
    axes, place = axes_of(lamp.rotation, lens), _place_of(lamp.position, lens)
    nearest = lamp_hits.depth
    for row in range(lens.height):
        for column in range(lens.width):
            lit[row, column] = ONE
            if hits.geom[row, column] < 0:
                continue
            normal = (
                hits.normal_x[row, column],
                hits.normal_y[row, column],
                hits.normal_z[row, column],
            )
            point = along(
                (-place[0], -place[1], -place[2]), ray(lens, row, column), hits.depth[row, column]
            )
            # Lift the point off its surface by the filter's reach, or the surface shadows itself.
            reach = F(1.5 * (_PENUMBRA + 1) / lamp.focal) * -dot(point, axes[2])
            point = along(point, unit(normal), reach)
            depth = -dot(point, axes[2])
            x = lamp.width / 2 - 0.5 + lamp.focal * dot(point, axes[0]) / depth
            y = lamp.height / 2 - 0.5 - lamp.focal * dot(point, axes[1]) / depth
            edge = _PENUMBRA + 1
            if depth > 0 and edge < x < lamp.width - edge and edge < y < lamp.height - edge:
                lit[row, column] = _share_beyond(nearest, F(y), F(x), depth)


@inlined
def _share_beyond(nearest: Array, y: np.float32, x: np.float32, depth: np.float32) -> np.float32:
    """The tent-weighted share of the depths around (y, x) that lie beyond `depth`."""
    top, left = int(y) - _PENUMBRA, int(x) - _PENUMBRA
    share = ZERO
    for i in range(2 * _PENUMBRA + 2):
        weight = F(_PENUMBRA + 1) - abs(F(top + i) - y)
        for j in range(2 * _PENUMBRA + 2):
            tent = weight * (F(_PENUMBRA + 1) - abs(F(np.int32(left + j)) - x))
            share += tent if nearest[np.uint64(top + i), np.uint64(left + j)] > depth else ZERO
    return share / F((_PENUMBRA + 1) ** 4)


@compiled
def shade(geoms: Geoms, lens: Lens, hits: Hits, lamp: Lens, lit: Array, light: Array) -> None:
    """Add to `light`, (height, 3, width), what comes along each ray."""
    # One entry per geom, after one for a miss: red, green, blue, gloss and tiles per metre.
    materials = np.zeros((len(geoms.kind) + 1, 5), F)
    for geom in range(len(geoms.kind)):
        for channel in range(3):
            materials[geom + 1, channel] = geoms.rgba[geom, channel] ** 2
        materials[geom + 1, 3] = geoms.specular[geom]
        if geoms.kind[geom] == PLANE and geoms.size[geom, 2] > 0:
            materials[geom + 1, 4] = 0.5 / geoms.size[geom, 2]

    # Looking materials up is a loop of its own, so that the lighting's loop vectorises.
    surface = np.empty((5, lens.width), F)
    shown = np.full(lens.width, -2, np.int32)
    for row in range(lens.height):
        for column in range(lens.width):
            geom = hits.geom[row, column]
            if geom != shown[column]:  # most pixels show the same geom as the one above
                shown[column] = geom
                for k in range(5):
                    surface[k, column] = materials[np.uint64(geom + 1), k]
        _shade_row(lens, hits, lamp, lit, row, surface, light[row])


@compiled
def develop(light: Array, samples: int, gains: Array, image: Array) -> None:
    """Fill `image`, (height, width, 3) uint8, with the mean light, and clear that.

    `gains` multiply the displayed red, green and blue.
    """
    levels = np.empty(light.shape[1:], np.int32)
    for row in range(image.shape[0]):
        for channel in range(3):
            gain = F(gains[channel])
            for column in range(image.shape[1]):
                level = min(gain * np.sqrt(light[row, channel, column] / F(samples)), ONE)
                levels[channel, column] = np.int32(F(255) * level + F(0.5))
                light[row, channel, column] = ZERO
        for column in range(image.shape[1]):
            for channel in range(3):
                image[row, column, channel] = levels[channel, column]


@inlined
def _shade_row(
    lens: Lens,
    hits: Hits,
    lamp: Lens,
    lit: Array,
    row: int,
    surface: Array,
    colors: Array,
) -> None:
    r, eye = lens.rotation, lens.position
    east, north, up = in_frame(r, 1, 0, 0), in_frame(r, 0, 1, 0), in_frame(r, 0, 0, 1)
    eye_x, eye_y = F(eye[0]), F(eye[1])
    origin_distance = F(np.sqrt(eye[0] ** 2 + eye[1] ** 2 + eye[2] ** 2))
    to_lamp = axes_of(lamp.rotation, lens)[2]
    halfway = unit((to_lamp[0], to_lamp[1], to_lamp[2] + ONE))
    for column in range(lens.width):
        missed = hits.depth[row, column] == MISS
        depth = ZERO if missed else hits.depth[row, column]
        normal = unit(
            (hits.normal_x[row, column], hits.normal_y[row, column], hits.normal_z[row, column])
        )
        key = _KEY * lit[row, column]
        light = (
            _AMBIENT
            + _SKYLIGHT * dot(normal, up)
            + _HEADLIGHT * max(normal[2], ZERO)
            + key * max(dot(normal, to_lamp), ZERO)
        )
        gloss = max(dot(normal, halfway), ZERO)
        for _ in range(5):
            gloss *= gloss
        gloss *= key * surface[3, column]

        # Planes are tiled along the world's axes, at the spacing of their third size.
        sight = ray(lens, row, column)
        x = (eye_x + depth * dot(sight, east)) * surface[4, column]
        y = (eye_y + depth * dot(sight, north)) * surface[4, column]
        dark = (x - np.floor(x) < F(0.5)) != (y - np.floor(y) < F(0.5))
        light *= ONE - _TILE_CONTRAST if dark else ONE

        beyond = max(depth - origin_distance, ZERO)
        clear = ZERO if missed else ONE / (ONE + _HAZE * beyond * beyond)
        colors[0, column] += _SKY[0] + clear * (surface[0, column] * light + gloss - _SKY[0])
        colors[1, column] += _SKY[1] + clear * (surface[1, column] * light + gloss - _SKY[1])
        colors[2, column] += _SKY[2] + clear * (surface[2, column] * light + gloss - _SKY[2])
