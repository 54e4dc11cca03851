from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from guiderail.bench.reporting import report
from guiderail.bench.reporting.aggregates import standings
from guiderail.bench.reporting.leaderboard import boards
from guiderail.bench.reporting.statistics import improvement, interquartile_mean


@pytest.mark.parametrize(
    ("tasks", "expected"),
    [
        ([[0, 1, 2, 3], [4, 5, 6, 100]], 3.5),
        ([[1], [2], [9]], (1 * 1 + 4 * 2 + 1 * 9) / 6),  # the middle half cuts two of the thirds
        ([[0], [1, 1, 1, 1, 1, 1]], 0.5),  # more seeds give a task no more weight
    ],
)
def test_the_interquartile_mean_by_hand(tasks, expected):
    assert interquartile_mean(tasks).mean == pytest.approx(expected)


def test_improvement_by_hand():
    # On the first task 3 > 2, 3 = 3 and 1 loses twice; on the second it always wins.
    assert improvement([[1, 3], [5]], [[2, 3], [0, 1]]).mean == (1.5 / 4 + 1) / 2


@pytest.mark.parametrize("seed", range(5))
def test_both_agree_with_scipy(seed):
    first, second = np.random.default_rng(seed).integers(8, size=(2, 4, 5))
    assert interquartile_mean(first).mean == pytest.approx(stats.trim_mean(first, 0.25, axis=None))
    wins = stats.mannwhitneyu(first, second, axis=1).statistic.mean() / 25
    assert improvement(first, second).mean == pytest.approx(wins)
    assert improvement(second, first).mean == pytest.approx(1 - wins)


def test_the_intervals_cover_the_truth_with_five_seeds():
    rng, means, covered = np.random.default_rng(0), np.linspace(0, 1, 6)[:, None], []
    # The scores are symmetric about 0.5, and a lead of one σ·√2 wins with chance Φ(1).
    for _ in range(300):
        first, second = means + 0.2 * rng.normal(size=(2, 6, 5))
        middle, chance = interquartile_mean(first), improvement(first + 0.2 * np.sqrt(2), second)
        covered.append(
            [middle.low < 0.5 < middle.high, chance.low < stats.norm.cdf(1) < chance.high]
        )
    assert all(0.91 <= share <= 0.99 for share in np.mean(covered, axis=0))


def test_the_tasks_are_not_redrawn_and_one_seed_gives_no_interval():
    assert interquartile_mean([[0, 0], [1, 1], [5, 5]]) == pytest.approx((1.5, 1.5, 1.5))
    assert interquartile_mean([[0, 1], [1]])[1:] == (-np.inf, np.inf)


def test_runs_are_scaled_by_their_own_seed_and_compared_on_shared_tasks(make_result):
    def result(task, agent, seed, total, **changes):
        lists = {"return": [total], "cost": [0.0], "success": [True], "safe_success": [True]}
        return make_result(
            agent, seed, task=task, splits={"standard": lists, "shifted": lists}, **changes
        )

    results = [
        result(task, agent, seed, -10 + share * (seed + 1) * 20)
        for task in "abc"
        for agent, share in {"random": 0, "expert": 1, "half": 0.5, "most": 0.9}.items()
        for seed in range(2)
        if (task, agent) != ("c", "most")
    ]

    def ranked(*more):
        return boards({Path(str(i)): each for i, each in enumerate([*results, *more])})

    found = {
        s.tasks: {e.agent: e.iqm("shifted").mean for e in s.entrants} for s in standings(ranked())
    }
    assert found[("a", "b", "c")] == pytest.approx({"half": 0.5})
    assert found[("a", "b")] == pytest.approx({"most": 0.9, "half": 0.5})
    assert "| most | 0.90 [0.90, 0.90] | 0.90 [0.90, 0.90] | 1.00 " in report.markdown(ranked())

    mixed = ranked(result("a", "rich", 0, 99, budget={"steps": 1000}))
    assert [standing.tasks for standing in standings(mixed)] == [("b", "c")]
    assert "cannot be ranked with these" in report.markdown(mixed)
