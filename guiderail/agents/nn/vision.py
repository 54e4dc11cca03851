"""Small convolutional networks for a fixed camera, which every agent that learns from pixels uses.

Each looks at what differs from the background, and keeps where it is, so that what is learned in
one part of the picture holds in another.
"""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from guiderail.arrays import Array, Floats, Tree

_BLUR = torch.tensor([1.0, 3.0, 3.0, 1.0]) / 8  # at a stride of two, it keeps a centroid in place
_POSITION_SCALE, _SHAPE_SCALE = 3.0, 10.0  # so that ordinary motions change features by about one
_CACHED = 160  # images at a time; more would fall out of the processor's cache
_KNOTS = 5


def image_shape(space: spaces.Space) -> tuple[int, int, int]:
    image: Any = space.get("image") if isinstance(space, spaces.Dict) else space
    if not isinstance(image, spaces.Box) or len(image.shape) != 3 or image.dtype != np.uint8:
        raise ValueError(
            "the observation must be a uint8 image, (height, width, channels), or a Dict with one "
            f'under "image"; got {space}'
        )
    if isinstance(space, spaces.Dict) and not all(
        isinstance(v, spaces.Box) for v in space.values()
    ):
        raise ValueError(f"whatever comes with the image must be a Box too; got {space}")
    if min(image.shape[:2]) < 8:
        raise ValueError(f"images must be (height, width, channels), from 8 × 8; got {image.shape}")
    return image.shape


def told_size(space: spaces.Space) -> int:
    """How many numbers come with the image."""
    return spaces.flatdim(space) - int(np.prod(image_shape(space)))


def split(observations: Tree) -> tuple[Array, Floats]:
    """A batch's images, and whatever else the agent is told, as one row each."""
    if not isinstance(observations, dict):
        return observations, np.zeros((len(observations), 0), np.float32)
    images = observations["image"]
    rest = [
        np.reshape(v, (len(images), -1)) for k, v in sorted(observations.items()) if k != "image"
    ]
    return images, np.hstack([np.zeros((len(images), 0)), *rest], dtype=np.float32)


def spatial_softmax(maps: Tensor, extent: float = 1.0) -> Tensor:
    """Where each of the maps, (n, maps, height, width), peaks, within ±`extent`: (n, 2·maps)."""
    sides = (torch.linspace(-extent, extent, side) for side in maps.shape[2:])
    return (maps.flatten(2).softmax(dim=2) @ torch.cartesian_prod(*sides)).flatten(1)


class ImageEncoder(nn.Module):
    """From uint8 images, (n, height, width, channels), to `size` features each."""

    size: int
    background: Tensor

    def __init__(self, shape: tuple[int, int, int], maps: int) -> None:
        super().__init__()
        self.register_buffer("background", torch.zeros(shape))
        # Without a bias, the background excites nothing.
        self.first = nn.Conv2d(shape[2], maps, 4, stride=2, padding=1, bias=False)

    def adapt(self, images: Tensor) -> None:
        """Take each pixel's median as the background."""
        self.background[:] = _light(images[:: len(images) // 256 + 1]).median(dim=0).values

    def look(self, images: Tensor) -> Tensor:
        """The features, (n, frames, size), of images with two leading axes."""
        if images.shape[2:] != self.background.shape or images.dtype != torch.uint8:
            raise ValueError(
                f"the network takes uint8 images of {tuple(self.background.shape)}, not "
                f"{images.dtype} of {tuple(images.shape[2:])}; check obs_mode and image_size"
            )
        parts = images.flatten(0, 1).split(_CACHED)
        return torch.cat([self(part) for part in parts]).unflatten(0, images.shape[:2])

    def maps(self, images: Tensor) -> Tensor:
        return self.first(_light(images).sub_(self.background).permute(0, 3, 1, 2)).relu_()


def _light(images: Tensor) -> Tensor:
    """Undoes the display's gamma, so that a half-covered pixel differs by half."""
    return (images * (1 / 255)).square_()


class Moments(ImageEncoder):
    """Each map's centre, slant and stretch. They follow motions far smaller than a pixel."""

    def __init__(self, shape: tuple[int, int, int], maps: int = 8) -> None:
        super().__init__(shape, maps)
        self.size = 4 * maps
        # Opposite pairs of colour filters, so that whatever appears excites some.
        colours = torch.randn(maps // 2, shape[2], 1, 1)
        self.first.weight.data = 4 * torch.cat([colours, -colours]) * _BLUR.outer(_BLUR)
        rows, columns = (torch.arange(side // 2) - (side // 2 - 1) / 2 for side in shape[:2])
        y, x = (torch.cartesian_prod(-rows, columns) / (max(shape[:2]) / 4)).T
        self._powers = torch.stack([x**0, x, y, x * x, x * y, y * y])

    def forward(self, images: Tensor) -> Tensor:
        sums = self._powers @ self.maps(images).permute(0, 2, 3, 1).flatten(1, 2)
        x, y, xx, xy, yy = (sums[:, 1:] / (sums[:, :1] + 1e-2)).unbind(1)
        wide, slanted, tall = xx - x * x, xy - x * y, yy - y * y
        spread = wide + tall + 1e-3
        shape = [_SHAPE_SCALE * slanted / spread, (wide - tall) / spread]
        return torch.cat([_POSITION_SCALE * x, _POSITION_SCALE * y, *shape], dim=1)


class Profiles(ImageEncoder):
    """Each map's sums along rows and along columns, for things that sit in places of a grid."""

    def __init__(self, shape: tuple[int, int, int], maps: int = 16) -> None:
        super().__init__(shape, maps)
        self.first.weight.data *= 4
        self.second = nn.Conv2d(maps, maps, 4, stride=2, padding=1, bias=False)
        self.size = maps * (shape[0] // 4 + shape[1] // 4)

    def forward(self, images: Tensor) -> Tensor:
        maps = self.second(self.maps(images)).relu_()
        return torch.cat([maps.sum(dim=2), maps.sum(dim=3)], dim=2).flatten(1)


class Told(nn.Module):
    """The numbers that come with the image, each bounded one spread over a few knots.

    A network then tells the cells of a grid apart as easily as if they were one-hot.
    """

    def __init__(self, space: spaces.Space) -> None:
        super().__init__()
        rest = sorted(space.items()) if isinstance(space, spaces.Dict) else []
        ends: Any = [spaces.flatten_space(each) for key, each in rest if key != "image"]
        low, high = (
            torch.tensor(np.hstack([[], *(getattr(box, end) for box in ends)])).float()
            for end in ("low", "high")
        )
        self._bounded = (high - low).isfinite() & (high > low)
        self._low, self._span = low[self._bounded], (high - low)[self._bounded]
        self.size = len(low) + (_KNOTS - 1) * len(self._low)

    def forward(self, told: Tensor) -> Tensor:
        places = (told[..., self._bounded] - self._low) / self._span * (_KNOTS - 1)
        nearness = (1 - (places[..., None] - torch.arange(_KNOTS)).abs()).relu()
        return torch.cat([told[..., ~self._bounded], nearness.flatten(-2)], dim=-1)


class FrameChanges(nn.Module):
    """From the features of the last frames, (..., history, F), to the newest and its changes."""

    scale: Tensor

    def __init__(self, history: int) -> None:
        super().__init__()
        self.register_buffer("scale", torch.ones(()))
        self._lags = torch.arange(history - 1, 0, -1)[:, None]

    def adapt(self, features: Tensor) -> None:
        """Changes from frame to frame are small; scale them up to about one."""
        if len(self._lags):
            self.scale[...] = 1 / self._changes(features).square().mean().sqrt().clamp(min=1e-4)

    def _changes(self, features: Tensor) -> Tensor:
        return (features[..., -1:, :] - features[..., :-1, :]) / self._lags

    def forward(self, features: Tensor) -> Tensor:
        changes = self.scale * self._changes(features)
        return torch.cat([features[..., -1, :], changes.flatten(-2)], dim=-1)
