"""What moves when."""

import numpy as np

from guiderail.agents.relations.embedding import Perception
from guiderail.agents.relations.views import pairs_of
from guiderail.agents.sequences.viterbi import best_path
from guiderail.arrays import Ids
from guiderail.envs.arrange.hand import NOTHING

_LEAST = 0.02  # on axes whose two words lie at ±1
# Prices, as logarithms of a ratio of steps.
_SWITCH, _HIDDEN, _MOST = 2.0, 1.0, 6.0


def what_moves(seen: Perception) -> Ids:
    """For each step of a video, (frames − 1,), the object that moves, or `NOTHING`.

    An object's step is that of its relation vectors: the median over its partners, so that one
    other which moves does not count. The longest is a move if it is well above the usual one,
    which is the camera's noise, since one hand moves one thing at a time. An object that
    is being covered seems to move too, so a change of mover needs good evidence.
    """
    lengths = np.linalg.norm(np.diff(seen.vectors, axis=0), axis=3)
    shown = seen.visible[1:] & seen.visible[:-1]
    steps = np.ma.median(np.ma.masked_array(lengths, ~pairs_of(shown)), axis=2).filled(0)
    if not len(steps):
        return np.zeros(0, int)
    longest = steps.max(axis=1, keepdims=True)
    moving = longest > max(_LEAST, 4 * np.median(steps))
    misfits = np.where(moving, np.log((longest + 1e-9) / (steps + 1e-9)).clip(0, _MOST), _MOST)
    movers = best_path(np.c_[np.where(shown, misfits, _HIDDEN), _MOST * moving], _SWITCH)[0]
    return np.where(movers < steps.shape[1], movers, NOTHING)
