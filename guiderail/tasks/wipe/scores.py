"""How well a surface is known."""

from collections.abc import Mapping

import numpy as np

from guiderail.arrays import Array, Floats


def normal_error_deg(estimate: Mapping[str, Array], truth: Mapping[str, Array]) -> Floats:
    """The mean angle between planes. Neither the sign nor the length of a normal matters.

    A normal is (N, 3) for a whole surface, or (N, spots, 3) for one at each spot of dirt.
    """
    count = len(truth["normal"])
    believed, true = (np.reshape(each["normal"], (count, -1, 3)) for each in (estimate, truth))
    sine, cosine = np.linalg.norm(np.cross(believed, true), axis=-1), np.vecdot(believed, true)
    # A zero or non-finite normal is no answer: give it the worst score, not arctan2's zero.
    answered = np.isfinite(believed).all(axis=-1) & believed.any(axis=-1)
    return np.where(answered, np.degrees(np.arctan2(sine, np.abs(cosine))), 90.0).mean(axis=1)
