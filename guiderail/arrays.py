"""Names for the arrays that cross the package's interfaces."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating]
Mask: TypeAlias = NDArray[np.bool_]
Ids: TypeAlias = NDArray[np.intp]
# An array, or a dict of them, nested or not: an observation, or a batch's info.
Tree: TypeAlias = Any


def map_arrays(function: Callable[..., Any], *trees: Tree) -> Tree:
    """Apply `function` to the matching arrays of trees that share one structure."""
    if isinstance(trees[0], dict):
        return {key: map_arrays(function, *(tree[key] for tree in trees)) for key in trees[0]}
    return function(*trees)


def take(tree: Tree, index: Any) -> Tree:
    """Index every array of a tree along its first axis."""
    return map_arrays(lambda array: array[index], tree)
