from itertools import combinations, pairwise

import numpy as np
import pytest

from guiderail.agents.sequences.change_points import pelt


@pytest.mark.parametrize("seed", range(30))
def test_pelt_finds_the_best_of_all_segmentations(seed):
    rng = np.random.default_rng(seed)
    length, shortest, penalty = rng.integers(4, 14), rng.integers(1, 5), rng.uniform(0, 2)
    signal = rng.normal(size=length) + 3 * np.cumsum(rng.random(length) < 0.2)

    def cost(start, stop):
        return signal[start:stop].var() * (stop - start)

    cuts = (each for count in range(length) for each in combinations(range(1, length), count))
    allowed = [edges for each in cuts if np.diff(edges := [0, *each, length]).min() >= shortest]
    best = min(allowed, key=lambda edges: sum(cost(*e) + penalty for e in pairwise(edges)))
    assert pelt(cost, length, penalty, shortest) == best


def test_its_work_is_linear_when_changes_keep_coming():
    signal, calls = np.repeat(np.arange(100) % 2, 10), []

    def cost(start, stop):
        calls.append(start)
        return signal[start:stop].var() * (stop - start)

    assert pelt(cost, 1000, 0.5, 2) == list(range(0, 1001, 10))
    assert len(calls) < 20 * 1000
