"""From an object's embedding to its pose, learned by moving things and watching where they go."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from torch import Tensor, nn

from guiderail.agents.nn.mlp import mlp
from guiderail.agents.nn.torch_settings import one_thread, seeded
from guiderail.agents.relations.autoencoder import FEATURES, descend
from guiderail.agents.relations.embedding import Perception, Relations
from guiderail.arrays import Array, Floats
from guiderail.envs.arrange.hand import HIGH, LOW, Move
from guiderail.envs.arranging.words import OBJECTS

_UNIT = 0.1  # m
_STEPS, _EPISODES = 2 * OBJECTS, 13  # of an episode of play, and in a batch
_ANCHOR = 0.05  # the share of an episode's common miss that still counts


class Locator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.direct = nn.Linear(3, 3)
        self.layers = nn.Sequential(*mlp([FEATURES + 3, 128, 128, 5], nn.SiLU))

    def forward(self, features: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        """Positions, and the yaw's cosine and sine, which are near zero where it does not show."""
        outputs = self.layers(torch.cat([features, 0.3 * places], dim=-1))
        return _UNIT * (self.direct(places) + 0.1 * outputs[..., :3]), outputs[..., 3:]

    @torch.no_grad()
    def poses(self, seen: Perception) -> Floats:
        """As an action gives them, (scenes, objects, 4)."""
        with one_thread():
            positions, fronts = self(torch.tensor(seen.objects.features), torch.tensor(seen.places))
        return np.dstack([positions, fronts[..., 1].atan2(fronts[..., 0])]).astype(float)


def learn_locator(
    relations: Relations,
    envs: VectorEnv,
    steps: int = 20_000,
    *,
    updates: int = 5000,
    seed: int = 0,
    progress: Callable[[float], None] = lambda _: None,
) -> Locator:
    """Holds each object up and puts it down, at random, for `steps` of `envs` in all."""
    rng, count, pairs = np.random.default_rng(seed), envs.num_envs, []
    if (rounds := steps // count) < 1:
        raise ValueError(f"{count} environments need at least as many steps, got {steps}")
    for step in range(rounds):
        slot, lowering = divmod(step % _STEPS, 2)
        if not (slot or lowering):
            envs.reset(seed=None if step else seed)
            playing = np.ones(count, bool)
        poses = rng.uniform(LOW, HIGH, (count, len(LOW)))
        poses[:, 2] *= 0 if lowering else 0.7
        move = Move(np.full(count, slot), poses, np.full(count, not lowering))
        scenes, _, terminated, truncated, _ = envs.step(move.actions())
        playing &= ~(terminated | truncated)
        seen = relations.perceive(scenes, slice(slot, slot + 1))
        counted = playing & seen.visible[:, 0]
        pairs.append((seen.objects.features[:, 0], seen.places[:, 0], poses, counted))
        progress(0.7 * step / rounds)
    features, places, sent, counts = (_by_episode(each) for each in zip(*pairs, strict=True))
    fronts = torch.dstack([sent[..., 3].cos(), sent[..., 3].sin()])

    def loss() -> Tensor:
        rows = torch.randint(len(sent), (_EPISODES,))
        positions, believed = locator(features[rows], places[rows])
        misses, counted = (positions - sent[rows, :, :3]) / _UNIT, counts[rows, :, None]
        # What an episode's misses have in common is the camera's place, and no fault of the net's.
        common = (misses * counted).sum(1, keepdim=True) / counted.sum(1, keepdim=True).clamp(min=1)
        # Absolute errors, since an object that met another is not quite where it was sent.
        moved = (misses - (1 - _ANCHOR) * common).abs()
        return (counted * moved).mean() + (counted * (believed - fronts[rows]).square()).mean()

    with seeded(seed):
        locator = Locator()
        ones = nn.functional.pad(places[counts > 0], (0, 1), value=1.0)
        line = torch.linalg.lstsq(ones, sent[counts > 0][:, :3] / _UNIT).solution
        locator.direct.weight.data, locator.direct.bias.data = line[:3].T.contiguous(), line[3]
        descend(locator, loss, updates, 3e-3, lambda share: progress(0.7 + 0.3 * share))
    return locator


def _by_episode(steps: Sequence[Array]) -> Tensor:
    """From (environments, ...) at each step, to (episodes, steps, ...), padded with zeros."""
    padding = [0 * steps[0]] * (-len(steps) % _STEPS)
    values = torch.tensor(np.array([*steps, *padding])).float()
    return values.unflatten(0, (-1, _STEPS)).transpose(1, 2).flatten(0, 1)
