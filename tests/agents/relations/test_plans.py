from itertools import combinations

import numpy as np
import pytest

from guiderail.agents.relations.planning import Account, Change, bearers, changes_in, common_plan

NAMES = [["red", "cube"], ["green"], ["blue", "bowl"], ["cyan"]]


def account(*moves, names=NAMES):
    """Each move is its subject, and then its changes as (word, target)."""
    changes = [
        Change(10 * m + i + 1, range(10 * m, 10 * m + 10), subject, word, target)
        for m, (subject, *own) in enumerate(moves)
        for i, (word, target) in enumerate(own)
    ]
    return Account(names, changes)


STACK = (0, ("above", 1), ("above", 2), ("close", 1), ("on", 1))
FILL = (3, ("above", 2), ("above", 0), ("in", 2))


def test_means_and_irrelevant_moves_are_left_out():
    stray = (2, ("left", 0), ("far", 1))
    plan = common_plan([account(stray, STACK, FILL), account(STACK, (1, ("above", 0)), FILL)])
    assert str(plan) == "put red on green, then cyan in blue"


def test_an_object_is_named_by_what_it_always_is():
    other = [["yellow", "cube"], ["green"], ["purple", "bowl"], ["cyan"]]
    plan = common_plan([account(STACK, FILL), account(STACK, FILL, names=other)])
    assert str(plan) == "put cube on green, then cyan in bowl"


def test_a_goal_that_is_undone_stays_a_chain():
    plan = common_plan([account((0, ("above", 1), ("on", 1), ("off", 1)))] * 2)
    assert [step.word for step in plan.steps] == ["above", "on", "off"]


def test_demonstrations_that_share_no_plan_are_told_so():
    plan = common_plan([account(STACK), account(FILL)])
    assert (plan.steps, "share no plan" in str(plan)) == ((), True)
    assert "shows no plan" in str(common_plan([account()]))


def test_lifting_one_object_for_different_goals_is_no_plan():
    elsewhere = (0, ("above", 1), ("above", 2), ("in", 2))
    assert "share no plan" in str(common_plan([account(STACK), account(elsewhere)]))


def test_an_object_in_doubt_is_named_unless_another_wants_its_word():
    sure, doubted, rival, twin = np.array([[0.2, 9, 9], [9, 1.3, 9], [3, 9, 9], [9, 9, 0.5]])
    assert bearers([rival, sure, None, doubted, twin, twin]) == {0: 1, 1: 3}


def test_from_five_on_a_quarter_is_outvoted_and_named():
    assert common_plan([account(STACK)] * 6 + [account(FILL)] * 2).steps
    assert not common_plan([account(STACK)] * 5 + [account(FILL)] * 3).steps
    assert common_plan([account(STACK)] * 4 + [account(FILL)]).steps
    assert not common_plan([account(STACK)] * 3 + [account(FILL)]).steps
    plan = common_plan([account(FILL)] + [account(STACK)] * 7)
    assert str(plan) == "put red on green (but not in demonstration 0)"


@pytest.mark.parametrize("seed", range(20))
def test_it_is_as_long_as_the_longest_common_subsequence_by_brute_force(seed):
    rng = np.random.default_rng(seed)
    shown = rng.choice(["left", "right", "front", "far"], (3, 8)).tolist()
    common = set.intersection(*({c for n in range(9) for c in combinations(s, n)} for s in shown))
    plan = common_plan([account((1, *((word, 3) for word in words))) for words in shown])
    found = tuple(step.word for step in plan.steps)
    assert found in common
    assert len(found) == max(map(len, common))


def test_doubt_between_two_equal_words_is_no_change():
    labels = np.zeros((6, 2, 2, 7), np.int8)
    labels[:, 0, 1, 0] = 1, 0, 1, 0, -1, -1
    assert changes_in(labels, np.array([0, 0, 0, 0, -1])) == [Change(4, range(5), 0, "right", 1)]
