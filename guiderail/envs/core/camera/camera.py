"""Pictures of a batch of scenes."""

from collections.abc import Callable

import numpy as np

from guiderail.arrays import Array
from guiderail.choices import check_choice
from guiderail.envs.core.camera.casting import Geoms, Hits, Lens, blank_hits, cast, compiled
from guiderail.envs.core.camera.glassware import lay_glasses, lay_liquid, mark
from guiderail.envs.core.camera.scene import RenderScene
from guiderail.envs.core.camera.shading import develop, find_shadows, shade
from guiderail.envs.core.camera.surface import blank_surface, trace
from guiderail.threads import share

_SHADOW_MAP = 1024  # samples along each side of the lamp's depth image

# Where a pixel is sampled. No two share a row or a column, so upright and level edges, which are
# the commonest, get the most shades.
_SAMPLES = {
    2: np.array([(-1, -1), (1, 1)]) / 4,
    4: np.array([(-1, -3), (3, -1), (-3, 1), (1, 3)]) / 8,
    8: np.array([(2 * i - 7, 2 * (3 * i % 8) - 7) for i in range(8)]) / 16,
}
# The groups of geoms that one camera leaves out, such as a cover, or the mark of a goal.
_OBSERVATION_ONLY, _VIDEO_ONLY = 1, 2


class Camera:
    """Draws a scene through its named MJCF cameras, lit by its first light."""

    def __init__(self, scene: RenderScene, threads: int = 1) -> None:
        self.scene = scene
        self._threads = threads
        self._lamp = _lamp(scene)
        self.offsets = np.zeros((scene.batch.nsim, 3))
        """m by which the view "observation" is from its place."""
        self.gains = np.ones((scene.batch.nsim, 3))
        """Of red, green and blue in that view."""

    def color(
        self, view: str, size: tuple[int, int], *, shadows: bool = False, samples: int = 2
    ) -> Array:
        """Images, (N, height, width, 3) uint8, of `samples` a pixel, or four with shadows."""
        images = np.empty((self.scene.batch.nsim, *size, 3), np.uint8)
        geoms, lenses = self._setup(view, *size)
        offsets = _SAMPLES[4 if shadows else samples]
        gains = self.gains if view == "observation" else np.ones_like(self.gains)

        def paint(first: int, last: int) -> None:
            hits = blank_hits(lenses.height, lenses.width)
            lamp_hits = blank_hits(_SHADOW_MAP, _SHADOW_MAP) if shadows else blank_hits(0, 0)
            if not self.scene.liquids:
                _paint(
                    geoms, lenses, offsets, self._lamp, hits, lamp_hits, first, last, gains, images
                )
                return
            for i in range(first, last):
                light = self._light_with_liquid(geoms, lenses, offsets, hits, lamp_hits, i)
                develop(light, len(offsets), gains[i], images[i])

        self._share(paint)
        return images

    def geometry(self, view: str, size: tuple[int, int]) -> tuple[Array, Array]:
        """Depth and segmentation at the centre of each pixel, each (N, height, width).

        Depth is float32 metres along the optical axis, and infinite where a ray meets nothing.
        Segmentation is the int32 index into `scene.geom_names`, and −1 there.
        """
        shape = (self.scene.batch.nsim, *size)
        depths, ids = np.empty(shape, np.float32), np.empty(shape, np.int32)
        geoms, lenses = self._setup(view, *size)

        def measure(first: int, last: int) -> None:
            _measure(geoms, lenses, blank_hits(*size), first, last, depths, ids)

        self._share(measure)
        for i, droplets in enumerate(self.scene.liquids):
            (own, lens), liquid = _one(geoms, lenses, i, lenses.offset), blank_surface(*size)
            trace(droplets, lens, depths[i], liquid)
            name = self.scene.geom_names.index("liquid")
            mark(own, self.scene.glasses, lens, liquid, name, depths[i], ids[i])
        depths[ids < 0] = np.inf
        return depths, ids

    def _light_with_liquid(
        self, geoms: Geoms, lenses: Lens, offsets: Array, hits: Hits, lamp_hits: Hits, i: int
    ) -> Array:
        scene, lamp, droplets = self.scene, self._lamp, self.scene.liquids[i]
        colours = geoms.rgba[i, [scene.geom_names.index(name) for name in ("liquid", "dye")], :3]
        lit, liquid = np.ones_like(hits.depth), blank_surface(lenses.height, lenses.width)
        total, light = np.zeros((2, lenses.height, 3, lenses.width), np.float32)
        if lamp_hits.depth.size:
            cast(_one(geoms, lenses, i, lenses.offset)[0], lamp, lamp_hits)
            shade_of_liquid = blank_surface(*lamp_hits.depth.shape)
            trace(droplets, lamp, lamp_hits.depth, shade_of_liquid)
            np.minimum(lamp_hits.depth, shade_of_liquid.depth, out=lamp_hits.depth)
        for offset in offsets.tolist():
            own, lens = _one(geoms, lenses, i, tuple(offset))
            cast(own, lens, hits)
            if lamp_hits.depth.size:
                find_shadows(lens, hits, lamp, lamp_hits, lit)
            light[:] = 0
            shade(own, lens, hits, lamp, lit, light)
            trace(droplets, lens, hits.depth, liquid)
            glassware = (own, scene.glasses, lens, lamp, hits.depth, liquid, droplets.spacing)
            lay_glasses(*glassware, False, light)
            lay_liquid(colours, lens, lamp, liquid, light)
            lay_glasses(*glassware, True, light)
            total += light
        return total

    def _setup(self, view: str, height: int, width: int) -> tuple[Geoms, Lens]:
        """Geoms and lenses whose per-simulation arrays have a leading batch axis."""
        scene, batch = self.scene, self.scene.batch
        camera = scene.views.index(check_choice("view", view, scene.views))
        rgba = np.array(scene.geom_rgba)
        rgba[:, scene.glasses.geoms, 3] = 0
        hidden = _VIDEO_ONLY if view == "observation" else _OBSERVATION_ONLY
        rgba[:, scene.model.geom_group == hidden, 3] = 0
        geoms = Geoms(
            kind=scene.model.geom_type,
            size=np.ascontiguousarray(scene.geom_size),
            position=np.array(batch.geom_xpos),
            rotation=np.array(batch.geom_xmat).reshape(batch.nsim, -1, 3, 3),
            rgba=rgba,
            specular=scene.specular,
        )
        position, rotation = batch.cam_xpos[:, camera].copy(), batch.cam_xmat[:, camera].copy()
        if view == "observation":
            position += self.offsets
        focal = _focal(height, scene.model.cam_fovy[camera])
        # A camera that states a resolution keeps all of that frame in a narrower image too.
        if (native := scene.model.cam_resolution[camera]).min() > 1:
            focal *= min(1.0, float(width / height * native[1] / native[0]))
        return geoms, Lens(position, rotation.reshape(-1, 3, 3), focal, height, width)

    def _share(self, work: Callable[[int, int], None]) -> None:
        """Give each thread a run of the batch."""
        size, threads = self.scene.batch.nsim, self._threads
        share(lambda k, _: work(k * size // threads, (k + 1) * size // threads), threads, threads)


def _focal(height: int, fovy_deg: float) -> float:
    return float(height / 2 / np.tan(np.radians(fovy_deg) / 2))


def _lamp(scene: RenderScene) -> Lens:
    """The first light as a camera: what it cannot see within its cone is in shadow."""
    if not scene.model.nlight:
        raise ValueError("the camera needs a light in the scene: include studio.xml")
    light = scene.model.light(0)
    back = -light.dir / np.linalg.norm(light.dir)
    right = np.cross(np.eye(3)[np.abs(back).argmin()], back)
    right /= np.linalg.norm(right)
    rotation = np.column_stack([right, np.cross(back, right), back])
    focal = _focal(_SHADOW_MAP, 2 * light.cutoff[0])
    return Lens(light.pos.copy(), rotation, focal, _SHADOW_MAP, _SHADOW_MAP)


@compiled
def _one(geoms: Geoms, lenses: Lens, i: int, offset: tuple[float, float]) -> tuple[Geoms, Lens]:
    kind, size, position, rotation, rgba, specular = geoms
    return (
        Geoms(kind, size[i], position[i], rotation[i], rgba[i], specular),
        Lens(
            lenses.position[i],
            lenses.rotation[i],
            lenses.focal,
            lenses.height,
            lenses.width,
            offset,
        ),
    )


@compiled
def _paint(
    geoms: Geoms,
    lenses: Lens,
    offsets: Array,
    lamp: Lens,
    hits: Hits,
    lamp_hits: Hits,
    first: int,
    last: int,
    gains: Array,
    images: Array,
) -> None:
    lit = np.ones_like(hits.depth)
    light = np.zeros((lenses.height, 3, lenses.width), np.float32)
    for i in range(first, last):
        for sample in range(len(offsets)):
            own, lens = _one(geoms, lenses, i, (offsets[sample, 0], offsets[sample, 1]))
            cast(own, lens, hits)
            if lamp_hits.depth.size:
                if sample == 0:
                    cast(own, lamp, lamp_hits)
                find_shadows(lens, hits, lamp, lamp_hits, lit)
            shade(own, lens, hits, lamp, lit, light)
        develop(light, len(offsets), gains[i], images[i])


@compiled
def _measure(
    geoms: Geoms, lenses: Lens, hits: Hits, first: int, last: int, depths: Array, ids: Array
) -> None:
    for i in range(first, last):
        own, lens = _one(geoms, lenses, i, lenses.offset)
        cast(own, lens, hits)
        for row in range(lens.height):
            for column in range(lens.width):
                depths[i, row, column] = hits.depth[row, column]
                ids[i, row, column] = hits.geom[row, column]
