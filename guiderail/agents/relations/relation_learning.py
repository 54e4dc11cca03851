"""Learning objects and their relations together, from labelled scenes.

loss = β·KL + α·R + γ·Q_obj + γ_rel·Q_rel
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from guiderail.agents.nn.torch_settings import seeded
from guiderail.agents.relations.autoencoder import (
    UNLABELLED,
    WITHHELD,
    Recipe,
    axis_entropy,
    descend,
)
from guiderail.agents.relations.concepts import Concepts
from guiderail.agents.relations.embedding import Relations
from guiderail.agents.relations.labelling import withhold
from guiderail.agents.relations.views import pairs_of, views_of
from guiderail.arrays import Array, Tree
from guiderail.envs.arranging.words import CONCEPTS, RELATIONS

_SCENES = 12  # in a batch


class RelationRecipe(Recipe, frozen=True):
    """The talk's four ablations have `alpha` and `gamma` at zero or not."""

    beta: NonNegativeFloat = 10.0
    gamma_relations: PositiveFloat = 3000.0
    updates: PositiveInt = 10_000


def learn_relations(
    lessons: Tree | Iterable[Tree],
    *,
    matting: bool = True,
    seed: int = 0,
    progress: Callable[[float], None] = lambda _: None,
    **recipe: Any,
) -> Relations:
    """From what `labelled_scenes` returns, or from several such, of which only windows are kept.

    Without `matting`, masks are taken to be exact. `recipe` changes the fields of `RelationRecipe`.
    """
    settings = RelationRecipe(**recipe)
    parts = [
        _prepared(each, matting)
        for each in ([lessons] if isinstance(lessons, Mapping) else lessons)
    ]
    windows, places, visible, words, labels = map(np.concatenate, zip(*parts, strict=True))
    withheld = withhold(CONCEPTS, words[visible], seed)
    taught = np.full(words.shape, WITHHELD)
    taught[visible] = np.where(withheld, WITHHELD, words[visible])
    weights = _weights(labels, pairs_of(visible))
    # Scenes with a rare word come up more often.
    chances = torch.tensor(weights.max(axis=(1, 2, 3)) + 1e-6).cumsum(dim=0)
    data = [torch.tensor(each) for each in (windows, places, taught, labels + 1, weights)]

    def loss() -> Tensor:
        rows = torch.searchsorted(chances, chances[-1] * torch.rand(_SCENES))
        images, where, told, classes, weight = (each[rows] for each in data)
        features = network.features(flat := images.flatten(0, 1))
        objects, latents = network.loss(flat, features, told.flatten(0, 1), settings)
        located = relator.locate(where, features.unflatten(0, where.shape[:2]))
        code = relator(latents.unflatten(0, where.shape[:2]), located)
        misses = axis_entropy(code.sample().flatten(), classes.flatten().long(), 3)
        relating = (misses * weight.flatten()).sum() / weight[..., 0].numel()
        divergence = code.divergence().mean()
        return objects + settings.beta * divergence + settings.gamma_relations * relating

    with seeded(seed):
        relations = Relations(
            Concepts(CONCEPTS, windows.shape[-1], settings.latents), matting=matting
        )
        network, relator = relations.concepts.network, relations.relator
        relator.adapt(places[visible])
        both = nn.ModuleList([network, relator])
        descend(both, loss, settings.updates, settings.learning_rate, progress)
    relations.concepts.ground(windows[visible], words[visible], withheld)
    return relations


def _prepared(lesson: Tree, matting: bool) -> tuple[Array, ...]:
    views = views_of(lesson["observations"], matting=matting)
    words, labels = np.asarray(lesson["concepts"]), np.asarray(lesson["relations"], np.int8)
    count, objects = views.visible.shape
    wanted = (count, objects, len(CONCEPTS)), (count, objects, objects, len(RELATIONS))
    if (words.shape, labels.shape) != wanted:
        raise ValueError(
            f'"concepts" and "relations" must be {wanted[0]} and {wanted[1]}, got {words.shape} '
            f"and {labels.shape}"
        )
    known = (words >= 0) & (words < [len(each) for each in CONCEPTS.values()])
    return *views, np.where(known, words, UNLABELLED), np.sign(labels)


def _weights(labels: Array, pairs: Array) -> Array:
    """Of each label in the loss. Rare words count for more, and "ambiguous" for less."""
    weights = np.zeros(labels.shape, np.float32)
    for label in (-1, 1):
        holds = (labels == label) & pairs[..., None]
        shares = np.maximum(holds.sum(axis=(0, 1, 2)), 1) / pairs.sum()
        weights += holds * np.maximum(0.5 * shares**-0.5, 1)
    return weights + 0.5 * ((labels == 0) & pairs[..., None])
