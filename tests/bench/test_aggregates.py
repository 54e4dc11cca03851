from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from guiderail.bench.reporting import report
from guiderail.bench.reporting.aggregates import standings
from guiderail.bench.reporting.leaderboard import boards
from guiderail.bench.reporting.statistics import improvement, interquartile_mean
from guiderail.tasks import TASKS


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


@pytest.fixture
def result(make_result):
    def make(task, agent, seed=0, safe=0.5, skill=None, total=0.0, **changes):
        flags = [i < 10 * safe for i in range(10)]
        lists = {
            "return": [total] * 10,
            "cost": [0.0] * 10,
            "success": flags,
            "safe_success": flags,
        }
        lists |= {} if skill is None else {"structure_skill": [skill] * 10}
        fields = {"task": task, "ranks_on": "safe_success"} | changes
        return make_result(agent, seed, splits={"standard": lists, "shifted": lists}, **fields)

    return make


def ranked(*results):
    return boards({Path(str(i)): each for i, each in enumerate(results)})


def test_agents_are_compared_on_shared_tasks_by_safe_success_and_skill_and_not_by_return(result):
    results = [
        result(task, agent, seed, safe, None if task == "b" else skill, total)
        for task in "abc"
        for agent, safe, skill, total in [("reckless", 0.2, None, 99), ("careful", 0.9, 0.8, 1)]
        for seed in range(2)
        if (task, agent) != ("c", "careful")
    ]
    found = {
        s.tasks: [
            (e.agent, e.safe_success("shifted").mean, e.skill("shifted").mean) for e in s.entrants
        ]
        for s in standings(ranked(*results))
    }
    assert found == {
        ("a", "b"): [
            ("careful", pytest.approx(0.9), pytest.approx(0.8)),
            ("reckless", pytest.approx(0.2), 0),
        ],
        ("a", "b", "c"): [("reckless", pytest.approx(0.2), 0)],
    }
    row = "| careful |" + 2 * " 0.90 [0.90, 0.90] |" + 2 * " 0.80 [0.80, 0.80] |" + " 1.00 "
    assert row in report.markdown(ranked(*results))

    mixed = ranked(*results, result("a", "rich", budget={"steps": 1000}))
    assert [standing.tasks for standing in standings(mixed)] == [("b", "c")]
    assert "cannot be ranked with these" in report.markdown(mixed)


def test_levels_stand_apart_and_runs_under_conditions_stay_out(result):
    names = ("wipe", "cut", "wipe-hard", "cut-hard")
    results = [result(name, "a", revision=TASKS[name].revision, options={}) for name in names]
    late = result("wipe", "a", safe=0, revision=TASKS["wipe"].revision, options={"action_delay": 1})
    hard, basic = standings(ranked(*results, late))
    assert (hard.tasks, basic.tasks) == (("cut-hard", "wipe-hard"), ("cut", "wipe"))
    assert basic.entrants[0].safe_success("standard").mean == 0.5


def test_an_estimate_from_before_the_skill_is_not_counted_as_none(result):
    old = [result(t, "a", ranks_on=None, structure={"error": 1.0}) for t in ("wipe", "cut")]
    assert standings(ranked(*old))[0].entrants[0].skill("standard") is None


def test_a_board_may_rank_on_skill_where_no_estimate_counts_as_a_guess(result):
    entries = {"worse": (1.0, -0.5), "none": (0.9, None), "knows": (0.1, 0.6)}
    [board] = ranked(
        *(result("t", k, 0, *v, ranks_on="structure_skill") for k, v in entries.items())
    )
    assert [row.agent for row in board.rows] == ["knows", "none", "worse"]
    assert "It is ranked on structure skill." in report.markdown([board])


def test_a_board_leaves_out_a_score_that_flatters_unless_a_row_has_no_other(result):
    new = result("pendulum", "new", structure={"gain_error": 1.0, "law_error": 0.1})
    old = result("pendulum", "old", structure={"gain_error": 1.0})
    assert ranked(new)[0].structure_scores == ["law_error"]
    assert ranked(new, old)[0].structure_scores == ["gain_error", "law_error"]
