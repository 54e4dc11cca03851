"""Changes to a training batch, which teach where a word stops."""

import numpy as np
import torch
from torch import Tensor

from guiderail.agents.relations.autoencoder import UNLABELLED, WITHHELD
from guiderail.arrays import Ids

_BLENDS, _RECOLOURINGS = 10, 12  # images in a batch


def jittered(images: Tensor) -> Tensor:
    """Moved by up to a pixel, so that the network cannot learn by heart which had a label."""
    down, across = torch.randint(-1, 2, (2,)).tolist()
    return images.roll((down, across), dims=(1, 2)).float()


def blended(images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """The first images are each mixed with one that differs in a single concept.

    A mixture has no word for that one: what lies between two words is neither.
    """
    differences = (labels[:_BLENDS, None] != labels).sum(dim=2)
    others = (torch.rand(differences.shape) + (differences == 1)).argmax(dim=1)
    mixtures = images[:_BLENDS].lerp(images[others], 0.3 + 0.4 * torch.rand(_BLENDS, 1, 1, 1))
    first, second = labels[:_BLENDS], labels[others]
    shared = torch.where(first == second, first, UNLABELLED)
    shared[(first == WITHHELD) | (second == WITHHELD)] = WITHHELD
    return torch.cat([mixtures, images[_BLENDS:]]), torch.cat([shared, labels[_BLENDS:]])


def about_colour(images: Tensor, labels: Ids) -> Tensor:
    """Which concepts depend on colour: an image's mean hue tells their words better than chance."""
    tints = images[..., :3].sum(dim=(1, 2)).double().numpy()
    tints -= tints.mean(axis=1, keepdims=True)
    tints /= np.linalg.norm(tints, axis=1, keepdims=True) + 1e-9
    verdicts = []
    for words in labels.T:
        own, words = tints[words >= 0], words[words >= 0]
        means = np.array([own[words == k].mean(axis=0) for k in range(words.max() + 1)])
        verdicts.append(means[words].var(axis=0).sum() > 0.25 * own.var(axis=0).sum() + 1e-9)
    return torch.tensor(np.array(verdicts))


def recoloured(
    images: Tensor, labels: Tensor, chromatic: Tensor, count: int = _RECOLOURINGS
) -> tuple[Tensor, Tensor]:
    """In place, the last images get their channels mixed, and lose their `chromatic` words."""
    if images.shape[3] >= 3 and chromatic.any():
        mixing = 1.3 * torch.rand(count, 1, 3, 3) ** 2
        images[-count:, ..., :3] = (images[-count:, ..., :3].float() @ mixing).clamp(0, 255)
        labels[-count:, chromatic] = UNLABELLED
    return images, labels
