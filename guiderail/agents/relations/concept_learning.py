"""Learning concepts from images, of which only some have words."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from guiderail.agents.nn.torch_settings import seeded
from guiderail.agents.relations.autoencoder import WITHHELD, Recipe, descend
from guiderail.agents.relations.concepts import Concepts
from guiderail.agents.relations.labelling import UNKNOWN, Labels, as_windows, numbered, withhold
from guiderail.agents.relations.variations import about_colour, blended, jittered, recoloured

_BATCH, _RECOLOURED = 64, 2000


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
    words, numbers = numbered(labels, len(windows), blank=UNKNOWN)
    if settings.latents <= len(words):
        raise ValueError(f"{len(words)} concepts need more than {settings.latents} latents")
    withheld = withhold(words, numbers, seed)
    taught = torch.tensor(np.where(withheld, WITHHELD, numbers))
    chromatic = about_colour(windows, numbers)
    # However few the labels, a quarter of each batch has some.
    labelled = (taught >= 0).any(dim=1).nonzero()[:, 0]

    def loss() -> Tensor:
        some = labelled[torch.randint(len(labelled), (_BATCH // 4,))]
        rows = torch.cat([torch.randint(len(windows), (_BATCH - len(some),)), some])
        batch, told = jittered(windows[rows]), taught[rows]
        if settings.gamma:
            batch, told = recoloured(*blended(batch, told), chromatic)
        return network.loss(batch, network.features(batch), told, settings)[0]

    with seeded(seed):
        concepts = Concepts(words, windows.shape[3], settings.latents)
        network = concepts.network
        descend(network, loss, settings.updates, settings.learning_rate, progress)
        # A new colour must not put other words in doubt, so the thresholds see some too.
        rows = torch.cat([torch.arange(len(windows)), torch.randperm(len(windows))[:_RECOLOURED]])
        seen, told = recoloured(
            windows[rows], torch.tensor(numbers)[rows], chromatic, len(rows) - len(windows)
        )
    concepts.ground(seen.numpy(), told.numpy(), withheld[rows])
    return concepts
