"""How well a surface is known."""

from collections.abc import Mapping, Sequence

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


def typical_normal(truths: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    """The normal, or one for each spot, with the least mean angle: Weiszfeld's on the sphere."""
    true = np.concatenate([each["normal"] for each in truths])
    median = true.mean(axis=0)
    for _ in range(100):
        median /= np.linalg.norm(median, axis=-1, keepdims=True)
        sines = np.linalg.norm(np.cross(true, median), axis=-1, keepdims=True)
        median = np.mean(true / sines.clip(min=1e-9), axis=0)
    return {"normal": median}
