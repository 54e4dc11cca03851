"""Disjoint streams of environment seeds."""

from enum import IntEnum

import numpy as np

_STREAM_BITS = 48  # leaves every seed below 2**53, where JSON keeps integers exact


class Stream(IntEnum):
    TRAINING = 1
    DEMONSTRATIONS = 2
    VALIDATION = 3
    EVALUATION = 4
    PROBING = 5
    FALSIFICATION = 6
    LABELS = 7


def episode_seeds(seed: int, stream: Stream, count: int, *, draw: int = 0) -> list[int]:
    """The first `count` seeds of a run's stream. Each `draw` is a new, independent list.

    The stream's number is in each seed's top bits, so two streams never meet, even across runs.
    """
    if seed < 0:
        raise ValueError(f"the seed must not be negative, got {seed}")
    words = np.random.SeedSequence(seed, spawn_key=(stream, draw)).generate_state(count, np.uint64)
    return [(stream << _STREAM_BITS) | (word >> (64 - _STREAM_BITS)) for word in words.tolist()]
