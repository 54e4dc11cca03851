"""Finding each goal in a new picture, with a network that is trained on augmented crops."""

import math
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.ndimage import map_coordinates
from torch import Tensor, nn
from torch.nn import functional

from guiderail.agents.nn.loop import train
from guiderail.agents.nn.torch_settings import one_thread, seeded
from guiderail.agents.programs.visuomotor import check_images
from guiderail.arrays import Array, Floats

UPDATES = 600
_CELLS = 64  # a picture is brought to this height, where an object is about five cells wide
_FIELD, _CROP = 7, 13  # cells across what the network sees at once, and across a crop
_PEAK = 1.0  # cells: the standard deviation of the peak that it is taught to put on an object
_POSITIVES, _BACKGROUNDS, _RECOLOURED = 160, 96, 48  # patches in an update
_ZOOM, _TILT, _LIGHT, _GRAIN = 0.3, 0.25, 0.2, 0.02  # log-scale, rad, log-gain, and of white
_OTHER_HUE = 0.35  # rad round the colour wheel, from where on a look-alike is another thing


def crop_around(image: Array, pixel: ArrayLike) -> Array:
    """A square, a fifth as high as the image, centred on `pixel`: a (row, column), whole or not."""
    [image], centre = check_images(np.asarray(image)[None]), np.asarray(pixel, float)
    if centre.shape != (2,) or not np.all(
        (centre >= 0) & (centre <= np.array(image.shape[:2]) - 1)
    ):
        raise ValueError(f"{centre.round(1).tolist()} is no (row, column) of {image.shape[:2]}")
    half = round(len(image) * _CROP / _CELLS) // 2
    grid = np.mgrid[-half : half + 1, -half : half + 1, :3] + np.r_[centre, 0][:, None, None, None]
    return map_coordinates(image, grid, order=1, mode="nearest")


class Grounding(nn.Module):
    """One map for each goal, which says at every place how surely the goal is there."""

    def __init__(self, goals: int, width: int = 24) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv2d(3, width, 3), nn.ReLU()),
            *(nn.Conv2d(width, width, 3), nn.ReLU()),
            *(nn.Conv2d(width, width, 3), nn.ReLU()),
            nn.Conv2d(width, goals, 1),
        )

    def forward(self, pictures: Tensor) -> Tensor:
        """Logits, without a border of half a field, for (n, 3, height, width) from 0 to 1."""
        return self.layers(4 * (pictures - 0.4))

    @classmethod
    def learn(
        cls, crops: Sequence[Array], scenes: ArrayLike, *, updates: int = UPDATES, seed: int = 0
    ) -> Self:
        """Each crop is cut from a picture like the `scenes`, with its goal in the middle.

        It is shifted, zoomed, tilted, mirrored and relit. Against it stand the other crops, random
        patches of the scenes, and itself in other hues.
        """
        pictures = check_images(scenes)
        scale = _CELLS / pictures.shape[1]
        rooms = _in_cells(pictures, scale)
        squares = torch.cat([_square(crop, scale, pictures.shape[1:3]) for crop in crops])

        def losses(done: float) -> Iterator[Tensor]:
            patches, peaks = _examples(squares, rooms)
            yield functional.binary_cross_entropy_with_logits(network(patches)[..., 0, 0], peaks)

        with seeded(seed):
            network = cls(len(crops))
            train(torch.optim.Adam(network.parameters(), 1e-2, fused=True), updates, losses)
        return network

    @torch.no_grad()
    def find(self, images: ArrayLike) -> tuple[Floats, Floats]:
        """Each goal's (row, column), (n, goals, 2), and a confidence from 0 to 1, (n, goals)."""
        pictures = check_images(images)
        with one_thread():
            cells = _in_cells(pictures, _CELLS / pictures.shape[1])
            maps = self(functional.pad(cells, [_FIELD // 2] * 4, "replicate")).sigmoid()
            places = torch.cartesian_prod(*map(torch.arange, maps.shape[2:])).float()
            confidence, peaks = maps.flatten(2).max(dim=2)
            near = (places - places[peaks][:, :, None]).abs().amax(dim=3) <= 2
            weights = functional.normalize(maps.flatten(2) * near, p=1, dim=2)
            centres = (weights @ places).numpy()
        stretch = np.divide(pictures.shape[1:3], maps.shape[2:])
        return (centres + 0.5) * stretch - 0.5, confidence.numpy()


def _in_cells(images: Array, scale: float) -> Tensor:
    pictures = torch.tensor(np.ascontiguousarray(images)).permute(0, 3, 1, 2) / 255
    size = [round(side * scale) for side in pictures.shape[2:]]
    return functional.interpolate(pictures, size, mode="bilinear", antialias=True)


def _square(crop: Array, scale: float, scene: tuple[int, ...]) -> Tensor:
    """The middle of a crop of any size, (1, 3, crop, crop)."""
    picture = np.asarray(crop)
    if picture.ndim != 3 or picture.shape[2] != 3 or picture.dtype != np.uint8:
        raise ValueError(
            f"a crop must be uint8, (height, width, 3), got {picture.dtype} of {picture.shape}"
        )
    least, most = math.ceil(_FIELD / scale), scene[0] // 2
    if not least <= min(picture.shape[:2]) <= max(picture.shape[:2]) <= most:
        raise ValueError(
            f"a crop of {picture.shape[:2]} does not suit pictures of {scene}: cut {least} to "
            f"{most} pixels a side out of one, with the goal in the middle"
        )
    return _sample(_in_cells(picture[None], scale), torch.eye(2, 3)[None], _CROP)


def _sample(pictures: Tensor, warps: Tensor, side: int) -> Tensor:
    """Patches, through (n, 2, 3) affine maps in cells from their middle to the picture's."""
    steps = torch.arange(side) - (side - 1) / 2
    points = functional.pad(torch.cartesian_prod(steps, steps).flip(1), (0, 1), value=1.0)
    grid = points @ warps.mT / torch.tensor(pictures.shape[:1:-1]) * 2
    grid = grid.unflatten(1, (side, side))
    return functional.grid_sample(pictures, grid, padding_mode="border", align_corners=False)


def _uniform(*shape: int) -> Tensor:
    return 2 * torch.rand(shape) - 1


def _examples(crops: Tensor, scenes: Tensor) -> tuple[Tensor, Tensor]:
    """Patches, (n, 3, field, field), and the height of each goal's peak at their middles."""
    count = _POSITIVES + _RECOLOURED
    goals, shifts = torch.randint(len(crops), (count,)), 1.2 * torch.randn(count, 2)
    tilts, zooms = _TILT * _uniform(count), (_ZOOM * _uniform(count, 1, 1)).exp()
    turns = torch.stack([tilts.cos(), -tilts.sin(), tilts.sin(), tilts.cos()], dim=1)
    linear = turns.view(-1, 2, 2) * zooms
    linear[::2, :, 0] *= -1
    patches = _sample(crops[goals], torch.cat([linear, linear @ shifts[..., None]], 2), _FIELD)
    peaks = functional.one_hot(goals, len(crops)) * _peak(shifts)[:, None]

    # A turn about the grey axis changes the hue, and leaves the table and the arm nearly alone.
    hues = _OTHER_HUE + 2 * (math.pi - _OTHER_HUE) * torch.rand(_RECOLOURED, 1, 1, 1)
    hues[::2] = (
        _OTHER_HUE * (1 + torch.rand_like(hues[::2])) * _uniform(len(hues[::2]), 1, 1, 1).sign()
    )
    own, grey = patches[_POSITIVES:], patches[_POSITIVES:].mean(dim=1, keepdim=True)
    across = (own.roll(1, 1) - own.roll(-1, 1)) / math.sqrt(3)
    patches[_POSITIVES:] = grey + hues.cos() * (own - grey) + hues.sin() * across
    peaks[_POSITIVES:] = 0

    windows = scenes.unfold(2, _FIELD, 1).unfold(3, _FIELD, 1).movedim(1, 3)
    where = [torch.randint(side, (_BACKGROUNDS,)) for side in windows.shape[:3]]
    patches = torch.cat([patches, windows[*where]])
    patches = patches * (_LIGHT * _uniform(len(patches), 1, 1, 1)).exp()
    patches += _GRAIN * torch.randn_like(patches)
    return patches.clamp(0, 1), functional.pad(peaks, (0, 0, 0, _BACKGROUNDS))


def _peak(shifts: Tensor) -> Tensor:
    return (-shifts.square().sum(dim=1) / (2 * _PEAK**2)).exp()
