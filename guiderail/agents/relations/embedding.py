"""Object and relation embeddings, after Hristov et al. (CoRL 2019)."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from guiderail.agents.core.checkpoint import Stored, nested, under
from guiderail.agents.nn.mlp import mlp
from guiderail.agents.nn.torch_settings import one_thread
from guiderail.agents.relations.autoencoder import FEATURES, Code
from guiderail.agents.relations.concepts import Concepts
from guiderail.agents.relations.lexicon import Encoding
from guiderail.agents.relations.views import Views, pairs_of, views_of
from guiderail.agents.weights import arrays_of, set_arrays
from guiderail.arrays import Array, Floats, Mask, Tree
from guiderail.envs.arranging.words import RELATIONS


class Relator(nn.Module):
    """From two objects' latents to one axis per relation.

    An object has three latents more than its autoencoder gives: where it is. Only their difference
    is read, so a relation that was learned in one place holds in every other.
    """

    whitening: Tensor

    def __init__(self, latents: int) -> None:
        super().__init__()
        self.register_buffer("whitening", torch.eye(3))
        # From the middle of what is seen of an object, to its own.
        layers = mlp([FEATURES, 64, 3], nn.SiLU)
        layers[-1].weight.data *= 0.01
        self.offset = nn.Sequential(*layers)
        sizes = [2 * latents + 9, 128, 128, 128, 2 * len(RELATIONS)]
        self.layers = nn.Sequential(*mlp(sizes, nn.SiLU))

    def adapt(self, places: Floats) -> None:
        """Scale places so that heights, which vary least, are as plain as the rest."""
        variances, directions = np.linalg.eigh(np.cov(places.T))
        self.whitening[:] = torch.tensor(directions / np.sqrt(variances + 1e-6))

    def locate(self, places: Tensor, features: Tensor) -> Tensor:
        return places @ self.whitening + 0.2 * self.offset(features)

    def forward(self, latents: Tensor, places: Tensor) -> Code:
        """(scenes, subjects, targets, relations), from (scenes, objects, ·)."""
        apart = places[:, :, None] - places[:, None]
        pairs = torch.broadcast_tensors(latents[:, :, None], latents[:, None])
        inputs = torch.cat([*pairs, apart, (4 * apart).tanh(), apart.abs()], dim=3)
        return Code.of(self.layers(inputs))


class Perception(NamedTuple):
    """Arrays are (scenes, objects, ...)."""

    objects: Encoding
    places: Floats
    visible: Mask
    vectors: Floats
    """(objects, relations): about 1 where the first word holds, −1 the second, and 0 neither."""

    @property
    def labels(self) -> Array:
        """As `truth()["relations"]`, with 0 where it is in doubt or either object is hidden."""
        nearest = np.rint(self.vectors).clip(-1, 1).astype(np.int8)
        return nearest * pairs_of(self.visible)[..., None]


class Relations(Stored):
    MARK = "relator.whitening"

    def __init__(self, concepts: Concepts, *, matting: bool = True) -> None:
        self.matting = matting
        """Whether it redraws the masks that it is given."""
        self.concepts, self.relator = concepts, Relator(concepts.network.latents)

    @torch.no_grad()
    def perceive(self, scenes: Tree, objects: slice = slice(None)) -> Perception:
        """Of a batch of observations, or of some of their `objects`."""
        views = Views(*(each[:, objects] for each in views_of(scenes, matting=self.matting)))
        shape = views.visible.shape
        flat = self.concepts.encode(views.windows.reshape(-1, *views.windows.shape[2:]))
        seen = Encoding(*(each.reshape(*shape, -1) for each in flat))
        with one_thread():
            places = self.relator.locate(*map(torch.tensor, (views.places, seen.features)))
            vectors = self.relator(torch.tensor(seen.latents), places).mean.numpy()
        vectors *= ~np.eye(shape[1], dtype=bool)[..., None]
        return Perception(seen, places.numpy(), views.visible, vectors)

    def arrays(self) -> dict[str, Array]:
        parts = nested(concepts=self.concepts.arrays(), relator=arrays_of(self.relator))
        return parts | {"matting": np.array(self.matting)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        weights = under("relator", arrays)
        with torch.random.fork_rng(devices=[]):
            concepts = Concepts.from_arrays(under("concepts", arrays))
            relations = cls(concepts, matting=bool(arrays.get("matting")))  # not in release 0.1.0
        set_arrays(relations.relator, weights)
        return relations
