import gymnasium as gym
import numpy as np
import pytest

import guiderail
from guiderail.experiments import safety_trials
from guiderail.stl import syntax
from guiderail.tasks import TASKS
from guiderail.tasks.core.episodes import record
from guiderail.tasks.core.evaluation import score
from guiderail.tasks.core.expert import Expert

pytestmark = pytest.mark.usefixtures("small_worlds")


def shaky(task, noise):
    """The expert, with a share of its actions drawn at random."""
    space, rng = gym.make(task.env_id).action_space, np.random.default_rng(0)
    space.seed(0)
    return Expert(
        lambda env: np.array(
            [space.sample() if rng.random() < noise else a for a in task.expert.law(env)]
        )
    )


@pytest.mark.parametrize("name", TASKS)
def test_a_specification_has_every_limit_and_the_expert_meets_it(name):
    task, seeds = TASKS[name], range(1 if name.startswith(("stir", "pour")) else 6)
    formula, dt = guiderail.specification(task.env_id), gym.make(task.env_id).unwrapped.dt
    assert score(task.expert, task.env_id, seeds)["satisfied"].mean() > 0.8

    limits = [
        clause
        for clause in formula.clauses
        if isinstance(clause.tree, syntax.Always)
        and isinstance(clause.tree.operand, syntax.Comparison)
        and clause.tree.window == syntax.Window()
    ]
    episodes = list(record(shaky(task, 0.6), task.env_id, seeds))
    for episode in episodes:
        margins = sorted(values.min() for values in episode.margins.values())
        written = sorted(clause.robustness(episode.signals, dt) for clause in limits)
        assert written == pytest.approx(margins, abs=1e-3)
    scores = score(shaky(task, 0.6), task.env_id, seeds) if task.batch > 1 else None
    if scores:
        expected = formula.robustness([episode.signals for episode in episodes], dt)
        assert scores["robustness"].tolist() == expected.tolist()


def test_pouring_early_breaks_the_order_and_no_limit():
    def early(env):
        actions = TASKS["pour"].expert.law(env)
        actions[:, 3] += 0.5 * ((env.steps < 3).astype(int) - ((env.steps >= 3) & (env.steps < 6)))
        return actions

    [episode] = record(Expert(early), "guiderail/Pour-v0", [0], liquid="glycerin")
    [failure] = guiderail.specification("guiderail/Pour-v0").explain(episode.signals, 0.05).failures
    assert "until" in failure.clause
    assert not episode.costs.any()


@pytest.mark.parametrize(("name", "count"), [("wipe", 200), ("suitcase", 60)])
def test_a_mined_specification_tells_the_expert_from_broken_limits(name, count):
    mined = safety_trials.mined(name, [count], sets=1, tests=60)[count]
    assert mined.accepted >= 0.95
    assert mined.rejected >= 0.9
    assert mined.breaking > 15
