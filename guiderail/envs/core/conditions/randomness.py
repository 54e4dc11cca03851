"""Random numbers that are a function of an episode's key, a name and a step.

They take nothing from the environment's generator, so a seed gives the same episode under any
conditions; and they have no state, so neither the batch nor a repeated call changes them.
"""

from functools import cache
from hashlib import blake2b
from statistics import NormalDist

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.kernels import compiled, compiler

_BITS = 16
"""Of each draw. A normal one is cut off at 4.3 standard deviations."""
# SplitMix64's (Steele et al., 2014).
_STRIDE, _FIRST, _SECOND = map(
    np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
)


def next_key(generator: np.random.Generator, previous: int) -> int:
    """An episode's key. The previous one keeps it new where a reset draws nothing."""
    bits = generator.bit_generator
    state, ahead = bits.state, int(bits.random_raw())
    bits.state = state
    return _digest(f"{ahead} {previous}")


@cache
def streams(name: str, count: int) -> Array:
    """`count` streams that are independent of each other, and of those of other names."""
    return np.array([_digest(f"{name} {i}") for i in range(count)], np.uint64)


def uniform(keys: Array, name: str, count: int, steps: Array | int = 0) -> Floats:
    """Between 0 and 1, (keys, count)."""
    return (_draws(keys, streams(name, count), _each(steps, keys)) + 0.5) / 2**_BITS


def normal(keys: Array, name: str, count: int, steps: Array | int = 0) -> Floats:
    """Standard normal, (keys, count)."""
    return normal_quantiles()[_draws(keys, streams(name, count), _each(steps, keys))]


@cache
def normal_quantiles() -> Floats:
    shares = ((np.arange(2**_BITS) + 0.5) / 2**_BITS).tolist()
    return np.array(list(map(NormalDist().inv_cdf, shares)), np.float32)


@compiler(forceinline=True)
def advanced(key: np.uint64, count: int) -> np.uint64:
    """Another key, `count` places on."""
    x = key + _STRIDE * np.uint64(count + 1)
    x = (x ^ (x >> np.uint64(30))) * _FIRST
    x = (x ^ (x >> np.uint64(27))) * _SECOND
    return x ^ (x >> np.uint64(31))


@compiler(forceinline=True)
def draw(key: np.uint64, stream: np.uint64, index: int) -> np.uint64:
    """An index into `normal_quantiles`."""
    return advanced(key ^ stream, index) >> np.uint64(64 - _BITS)


@compiled
def _draws(keys: Array, named: Array, steps: Array) -> Array:
    draws = np.empty((len(keys), len(named)), np.int64)
    for i, key in enumerate(keys):
        for j, stream in enumerate(named):
            draws[i, j] = draw(advanced(key, steps[i]), stream, 0)
    return draws


def _each(steps: Array | int, keys: Array) -> Array:
    return np.full(len(keys), steps, np.int64)


def _digest(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())
