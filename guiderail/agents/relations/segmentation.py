"""What moves when."""

import numpy as np

from guiderail.agents.relations.embedding import Perception
from guiderail.arrays import Ids
from guiderail.envs.arranging.hand import NOTHING

_LEAST = 0.02  # on axes whose two words lie at ±1


def what_moves(seen: Perception) -> Ids:
    """For each step of a film, (frames − 1,), the object that moves, or `NOTHING`.

    An object's step is that of its relation vectors: the median over its partners, so that one
    other which moves does not count. The longest is a move if it is well above the usual one,
    which is the camera's noise, since one hand moves one thing at a time.
    """
    lengths = np.linalg.norm(np.diff(seen.vectors, axis=0), axis=3)
    shown = seen.visible[1:] & seen.visible[:-1]
    partners = shown[:, :, None] & shown[:, None] & ~np.eye(shown.shape[1], dtype=bool)
    steps = np.ma.median(np.ma.masked_array(lengths, ~partners), axis=2).filled(0)
    moving = steps.max(axis=1) > max(_LEAST, 4 * np.median(steps))
    return np.where(moving, steps.argmax(axis=1), NOTHING)
