"""Learning concepts from images, of which only some have words."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from guiderail.agents.relations.autoencoder import UNLABELLED, WITHHELD, Recipe, descend
from guiderail.agents.relations.concepts import Concepts
from guiderail.agents.relations.labelling import UNKNOWN, Labels, as_windows, numbered, withhold
from guiderail.agents.torch_settings import seeded

_BATCH, _BLENDS = 64, 12


def learn_concepts(
    images: Any,
    labels: Labels,
    *,
    seed: int = 0,
    progress: Callable[[float], None] = lambda _: None,
    **recipe: Any,
) -> Concepts:
    """Give each concept an axis of a β-VAE. `recipe` changes the fields of `Recipe`.

    The word "unknown" is the same as no label.
    """
    settings, windows = Recipe(**recipe), as_windows(images)
    said = {
        k: [None if str(w).strip().lower() == UNKNOWN else w for w in v] for k, v in labels.items()
    }
    words, numbers = numbered(said, len(windows))
    if settings.latents <= len(words):
        raise ValueError(f"{len(words)} concepts need more than {settings.latents} latents")
    withheld = withhold(words, numbers, seed)
    taught = torch.tensor(np.where(withheld, WITHHELD, numbers))
    # However few the labels, a quarter of each batch has some.
    labelled = (taught >= 0).any(dim=1).nonzero()[:, 0]

    def loss() -> Tensor:
        some = labelled[torch.randint(len(labelled), (_BATCH // 4,))]
        rows = torch.cat([torch.randint(len(windows), (_BATCH - len(some),)), some])
        batch, told = _jittered(windows[rows]), taught[rows]
        if settings.gamma:
            batch, told = blended(batch, told, _BLENDS)
        return network.loss(batch, network.features(batch), told, settings)[0]

    with seeded(seed):
        concepts = Concepts(words, windows.shape[3], settings.latents)
        network = concepts.network
        descend(network, loss, settings.updates, settings.learning_rate, progress)
    concepts.ground(windows.numpy(), numbers, withheld)
    return concepts


def _jittered(images: Tensor) -> Tensor:
    """Moved by up to a pixel, so that the network cannot learn by heart which had a label."""
    down, across = torch.randint(-1, 2, (2,)).tolist()
    return images.roll((down, across), dims=(1, 2)).float()


def blended(images: Tensor, labels: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The batch, with its first images each mixed with one that differs in a single concept.

    A mixture has no word for that one, which teaches that what lies between two words is neither.
    """
    differences = (labels[:count, None] != labels).sum(dim=2)
    others = (torch.rand(differences.shape) + (differences == 1)).argmax(dim=1)
    mixtures = images[:count].lerp(images[others], 0.3 + 0.4 * torch.rand(count, 1, 1, 1))
    first, second = labels[:count], labels[others]
    shared = torch.where(first == second, first, UNLABELLED)
    shared[(first == WITHHELD) | (second == WITHHELD)] = WITHHELD
    return torch.cat([mixtures, images[count:]]), torch.cat([shared, labels[count:]])
