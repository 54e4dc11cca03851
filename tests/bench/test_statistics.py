import numpy as np
import pytest

from guiderail.bench.reporting import statistics


@pytest.mark.parametrize(
    ("successes", "trials", "low", "high"),
    # The examples of Newcombe (1998), "Two-sided confidence intervals for the single proportion".
    [(81, 263, 0.2553, 0.3662), (15, 148, 0.0624, 0.1605), (0, 20, 0.0, 0.1611)],
)
def test_one_seed_gives_wilsons_interval(successes, trials, low, high):
    interval = statistics.rate([np.arange(trials) < successes])
    assert interval == pytest.approx((successes / trials, low, high), abs=1e-4)


def test_one_seed_gives_students_interval():
    half = 2.776 * np.sqrt(2.5 / 5)
    assert statistics.mean([[1, 2, 3, 4, 5]]) == pytest.approx((3, 3 - half, 3 + half), abs=1e-3)


def test_perfect_seeds_do_not_claim_certainty():
    assert 0.99 < statistics.rate([[True] * 100] * 5).low < 1


@pytest.mark.parametrize("between_seeds", [0.0, 1.0])
def test_intervals_cover_the_truth(between_seeds):
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(400):
        runs = between_seeds * rng.normal(size=(5, 1)) + rng.normal(size=(5, 100))
        mean, rate = statistics.mean(list(runs)), statistics.rate(list(runs > 0))
        covered.append([mean.low <= 0 <= mean.high, rate.low <= 0.5 <= rate.high])
    assert np.mean(covered, axis=0) == pytest.approx(0.96, abs=0.035)
