"""A user's demonstrations, checked, as one table of steps."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from torch import Tensor

from guiderail.arrays import Array, Floats

Episodes: TypeAlias = Sequence[ArrayLike] | Array
"""One array per demonstration, with a row per step."""

MAX_STEPS = 2_000_000
_SCATTERED = 0.5  # standard deviations that a state moves by in a step; independent ones move 0.95


@dataclass(frozen=True)
class Steps:
    """The steps of all demonstrations, in order. Every field has one row per step."""

    states: Tensor
    """(n, memory + 1, S): the states up to this step, oldest first."""
    observations: Tensor
    context: Tensor
    actions: Tensor
    episode: Tensor
    time: Tensor

    def __len__(self) -> int:
        return len(self.actions)

    def __getitem__(self, rows: Any) -> "Steps":
        return Steps(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def inputs(self) -> tuple[Tensor, Tensor, Tensor]:
        """What the network is called with."""
        return self.states, self.observations, self.context

    def are_series(self) -> bool:
        """Whether a state follows from the last, or they are scattered samples."""
        states = self.states[:, -1]
        moves = states.diff(dim=0).abs().median(dim=0).values if len(states) > 1 else torch.inf
        return bool((moves < _SCATTERED * states.std(dim=0, correction=0)).any())

    def chunks(self) -> list["Steps"]:
        """Parts that are small enough to go through an image encoder at once."""
        size = max(1, 2**21 // max(1, self.observations[0].numel(), self.context[0].numel()))
        return [self[first : first + size] for first in range(0, len(self), size)]


def as_steps(
    states: Episodes,
    actions: Episodes,
    observations: Episodes | None,
    context: Episodes | None,
    memory: int,
) -> Steps:
    given = {"states": states, "actions": actions, "observations": observations, "context": context}
    tables = {name: _episodes(name, each) for name, each in given.items() if each is not None}
    lengths = [len(episode) for episode in tables["actions"]]
    for name, episodes in tables.items():
        _check_lengths(name, episodes, lengths)
    if sum(lengths) > MAX_STEPS:
        raise ValueError(f"there are {sum(lengths):,} steps, and the limit is {MAX_STEPS:,}")

    joined = {name: np.concatenate(episodes) for name, episodes in tables.items()}
    columns = (
        np.concatenate([recent(episode, memory) for episode in tables["states"]], dtype=float),
        joined.get("observations", joined["states"]),
        joined.get("context", np.zeros((sum(lengths), 0))),
        joined["actions"].astype(float),
        np.repeat(np.arange(len(lengths)), lengths),
        np.concatenate([np.arange(length) for length in lengths]),
    )
    return Steps(*map(torch.from_numpy, columns))


def as_rows(
    name: str, given: ArrayLike | None, batch: tuple[int, ...], shape: tuple[int, ...]
) -> Floats:
    """An input to a trained network, (*batch, *shape), as (n, *shape)."""
    values = np.array(given, dtype=float)
    if values.shape != (*batch, *shape):
        raise ValueError(
            f"the network was trained on one {name} of shape {shape} a step, so it needs "
            f"{(*batch, *shape)} here, got {None if given is None else values.shape}"
        )
    if not np.isfinite(values).all():
        raise ValueError(f"the {name} must be finite")
    return values.reshape(int(np.prod(batch)), *shape)


def recent(states: Floats, memory: int) -> Floats:
    """Each state after those before it, (T, memory + 1, S). The first stands in for its past."""
    padded = np.pad(states, ((memory, 0), (0, 0)), mode="edge")
    return sliding_window_view(padded, memory + 1, axis=0).swapaxes(1, 2)


def _episodes(name: str, given: Episodes) -> list[Array]:
    episodes = [_episode(name, number, episode) for number, episode in enumerate(given)]
    if not episodes:
        raise ValueError(f"{name} holds no demonstrations")
    for number, episode in enumerate(episodes):
        if episode.shape[1:] != episodes[0].shape[1:]:
            raise ValueError(
                f"{name}[{number}] has steps of shape {episode.shape[1:]}, "
                f"but {name}[0] has {episodes[0].shape[1:]}"
            )
    return episodes


def _episode(name: str, number: int, given: ArrayLike) -> Array:
    label = f"{name}[{number}]"
    try:
        episode = np.asarray(given)
        if episode.dtype not in (np.uint8, np.float32):  # images stay small
            episode = episode.astype(float, casting="same_kind")
    except (TypeError, ValueError):
        raise ValueError(f"{label} must be real numbers, in rows of equal length") from None
    images = name in ("observations", "context")
    if episode.ndim not in ((2, 4) if images else (2,)):
        shapes = "(steps, size)" + " or (steps, height, width, channels)" * images
        raise ValueError(
            f"{label} must have shape {shapes}, got {episode.shape}; {name} is a list with one "
            "such array per demonstration, even if there is only one"
        )
    if episode.size == 0:
        raise ValueError(f"{label} is empty")
    if not np.isfinite(episode).all():
        where = tuple(np.argwhere(~np.isfinite(episode))[0])
        raise ValueError(f"{label} holds {episode[where]} at step {where[0]}; it must be finite")
    return episode


def _check_lengths(name: str, episodes: list[Array], lengths: list[int]) -> None:
    if len(episodes) != len(lengths):
        raise ValueError(
            f"{name} holds {len(episodes)} demonstrations, but actions holds {len(lengths)}"
        )
    for number, (episode, length) in enumerate(zip(episodes, lengths, strict=True)):
        if len(episode) != length:
            hint = "; drop the last one, which no action follows" * (len(episode) == length + 1)
            raise ValueError(
                f"{name}[{number}] has {len(episode)} steps, but actions[{number}] has "
                f"{length}{hint}"
            )
