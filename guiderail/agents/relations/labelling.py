"""A user's images and partial labels, as arrays to train on."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate

from guiderail.agents.relations.autoencoder import UNLABELLED
from guiderail.agents.relations.views import SIDE
from guiderail.arrays import Ids, Mask

Labels: TypeAlias = Mapping[str, Iterable[Any]]
"""By concept, a word for each image: or None, NaN or "" for none."""
UNKNOWN = "unknown"
MAX_IMAGES, MAX_WORDS, FEWEST = 500_000, 50, 4
_BLANKS = ("", "nan", "<na>")  # as NumPy and pandas print them
_WITHHELD = 0.12  # the share of each word's images


def as_windows(images: Any, channels: int | None = None) -> Tensor:
    """(n, SIDE, SIDE, channels) uint8, from images of any sizes."""
    if not 1 <= len(images) <= MAX_IMAGES:
        raise ValueError(f"there must be 1 to {MAX_IMAGES:,} images, got {len(images):,}")
    if getattr(images, "shape", ())[1:] == (SIDE, SIDE, channels) and images.dtype == np.uint8:
        return torch.tensor(images)
    windows = []
    for number, image in enumerate(images):
        # Pillow's palette images would otherwise give their indices.
        pixels = np.asarray(image.convert("RGB") if getattr(image, "palette", None) else image)
        shape = np.atleast_3d(pixels).shape
        channels = channels or min(shape[2], 4)
        if pixels.dtype != np.uint8 or pixels.ndim < 2 or shape[2:] != (channels,):
            raise ValueError(
                "each image must be uint8, (height, width, channels), with the same 1 to 4 "
                f"channels as the others; image {number} is {pixels.dtype} {pixels.shape}"
            )
        planes = torch.tensor(pixels.reshape(shape).copy()).permute(2, 0, 1)[None]
        windows.append(interpolate(planes, (SIDE, SIDE), mode="bilinear", antialias=True))
    return torch.cat(windows).permute(0, 2, 3, 1).contiguous()


def numbered(labels: Labels, count: int, blank: str = "") -> tuple[dict[str, list[str]], Ids]:
    """Each concept's words as they first appear, and the labels' numbers, (count, concepts).

    Letter case and spaces round a word do not matter. The word `blank` is no label.
    """
    if not hasattr(labels, "keys") or not list(labels):  # a data frame is no Mapping
        raise ValueError('labels must name a concept, such as {"colour": ["red", None, ...]}')
    words, columns = {}, []
    for name, given in labels.items():
        texts = ["" if w is None else " ".join(str(w).lower().split()) for w in given]
        if len(texts) != count:
            raise ValueError(f"{name!r} has {len(texts):,} labels for {count:,} images")
        numbers = {
            word: k
            for k, word in enumerate(
                dict.fromkeys(text for text in texts if text not in (*_BLANKS, blank))
            )
        }
        words[name] = list(numbers)
        columns.append([numbers.get(text, UNLABELLED) for text in texts])
    return words, np.array(columns).T


def withhold(words: Mapping[str, Sequence[str]], labels: Ids, seed: int) -> Mask:
    """Some of every word's labels, which training will not be told."""
    rng, withheld = np.random.default_rng(seed), np.zeros(labels.shape, bool)
    for i, (name, own) in enumerate(words.items()):
        if not 2 <= len(own) <= MAX_WORDS:
            raise ValueError(f"{name!r} needs 2 to {MAX_WORDS} different words, and has {len(own)}")
        for k, word in enumerate(own):
            rows = np.flatnonzero(labels[:, i] == k)
            if len(rows) < FEWEST:
                raise ValueError(
                    f"each word needs {FEWEST} images, and {word!r} of {name!r} has {len(rows)}"
                )
            withheld[rng.choice(rows, int(np.ceil(_WITHHELD * len(rows))), replace=False), i] = True
    return withheld
