"""Words for single images: what was learned, and how to ask it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from sklearn.metrics import f1_score

from guiderail.agents.core.checkpoint import Stored, nested, under
from guiderail.agents.nn.torch_settings import one_thread
from guiderail.agents.relations.autoencoder import Autoencoder, Code
from guiderail.agents.relations.labelling import UNKNOWN, Labels, as_windows, numbered
from guiderail.agents.relations.lexicon import ConceptModel, Encoding, alignment, best_axes
from guiderail.agents.weights import arrays_of, set_arrays
from guiderail.arrays import Array, Floats, Ids, Mask
from guiderail.choices import check_choice

RULES = ("full", "axis")


class Score(NamedTuple):
    f1: float
    """The mean over the words and "unknown", of those that are true or said at least once."""
    alignment: float


class Concepts(Stored):
    """`words` has each concept's, in their order along its axis."""

    MARK = "about"

    def __init__(self, words: Mapping[str, Sequence[str]], channels: int, latents: int) -> None:
        self.words = {name: list(each) for name, each in words.items()}
        self.network = Autoencoder(channels, latents, [len(each) for each in words.values()])
        self.entries: dict[str, ConceptModel] = {}

    @torch.no_grad()
    def encode(self, images: Any) -> Encoding:
        windows, network = as_windows(images, self.network.channels), self.network
        with one_thread():
            features = torch.cat([network.features(part) for part in windows.split(256)])
            latents = Code.of(network.head(features)).mean
            return Encoding(latents.numpy(), features.numpy(), network.named(features).numpy())

    @torch.no_grad()
    def decode(self, latents: Floats) -> Array:
        """The images, (n, 32, 32, channels), that points of the latent space stand for."""
        return self.network.decode(torch.tensor(latents).float()).clamp(0, 255).byte().numpy()

    def ground(self, images: Any, labels: Ids, withheld: Mask) -> None:
        """Find where the words lie, once the network is trained."""
        seen = self.encode(images)
        for i, (name, axis) in enumerate(
            zip(self.words, best_axes(seen.latents, labels), strict=True)
        ):
            known = labels[:, i] >= 0
            part = Encoding(*(each[known] for each in seen))
            self.entries[name] = ConceptModel.fit(
                part, i, axis, labels[known, i], withheld[known, i]
            )

    def read(self, seen: Encoding, rule: str = "full") -> Ids:
        """The numbers of the words, (n, concepts), with −1 for "unknown"."""
        if check_choice("rule", rule, RULES) == "axis":
            return np.column_stack([entry.on_axis(seen.latents) for entry in self.entries.values()])
        return np.column_stack([e.read(seen, i) for i, e in enumerate(self.entries.values())])

    def describe(self, images: Any, rule: str = "full") -> dict[str, list[str]]:
        """By concept, a word or "unknown" for each image."""
        numbers = self.read(self.encode(images), rule).T
        return {
            name: [[*words, UNKNOWN][k] for k in column]
            for (name, words), column in zip(self.words.items(), numbers, strict=True)
        }

    def score(self, images: Any, labels: Labels, rule: str = "full") -> dict[str, Score]:
        """Against true words. One that was never taught should be called "unknown"."""
        seen = self.encode(images)
        said, scores = self.read(seen, rule), {}
        their_words, numbers = numbered(labels, len(said))
        for (name, words), column in zip(their_words.items(), numbers.T, strict=True):
            ours, told = self.words[check_choice("concept", name, self.words)], column >= 0
            true = np.array([ours.index(w) if w in ours else -1 for w in words])[column[told]]
            f1 = f1_score(true, said[told, list(self.words).index(name)], average="macro")
            scores[name] = Score(float(f1), alignment(seen.latents[told], true))
        return scores

    def __str__(self) -> str:
        lines = []
        for name, entry in self.entries.items():
            places = (f"{self.words[name][k]} {entry.means[k]:z.1f}" for k in entry.means.argsort())
            lines.append(f"{name}, on axis {entry.axis}: {', '.join(places)}")
        return "\n".join(lines)

    def arrays(self) -> dict[str, Array]:
        about = [self.words, self.network.channels, self.network.latents]
        entries = {str(i): entry._asdict() for i, entry in enumerate(self.entries.values())}
        return {"about": np.array(json.dumps(about))} | nested(
            net=arrays_of(self.network), **entries
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        with torch.random.fork_rng(devices=[]):
            concepts = cls(*json.loads(arrays["about"].item()))
        set_arrays(concepts.network, under("net", arrays))
        concepts.entries = {
            k: ConceptModel(**under(str(i), arrays)) for i, k in enumerate(concepts.words)
        }
        return concepts
