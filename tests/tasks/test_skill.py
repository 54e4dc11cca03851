"""A guess earns no structure skill on any task, and the truth earns all of it."""

from dataclasses import replace

import numpy as np
import pytest

import guiderail
from guiderail import StructureScore
from guiderail.envs.core.parameters import SPLITS
from guiderail.tasks import TASKS
from guiderail.tasks.core.evaluation import UnscoredEstimate
from guiderail.tasks.core.guessing import Oracle, constant_errors, truths
from guiderail.tasks.core.guiding import watch
from guiderail.tasks.core.seeds import Stream, episode_seeds

SKILLED = [name for name, task in TASKS.items() if task.skill]


class Constant(Oracle):
    def __init__(self, **values):
        self.values = values

    def estimate(self):
        size = self._simulation.size
        return {k: np.repeat([value], size, axis=0) for k, value in self.values.items()}


def test_every_hard_task_has_one_and_two_rank_on_it():
    hard = {name for name, task in TASKS.items() if task.level == "hard"}
    assert len(hard) == 10
    assert set(TASKS) - set(SKILLED) == {"pendulum"}
    on_skill = {name for name, task in TASKS.items() if task.ranks_on == "structure_skill"}
    assert on_skill == {"pendulum-hard", "stir-hard"}


@pytest.mark.slow
@pytest.mark.usefixtures("small_worlds")
@pytest.mark.parametrize("name", SKILLED)
def test_the_truth_has_a_skill_of_one_even_standing_still(name):
    options = {"obs_mode": "state", "split": "shifted", "threads": 1}
    skills = guiderail.evaluate(Oracle(), name, 3, **options)["structure_skill"]
    np.testing.assert_allclose(skills, 1, atol=1e-4)


def enough_draws(task):
    """Runs, and episodes of each. A guided score needs a rollout, but hardly varies."""
    if task.per_run:
        return 220, 1
    if task.eval_groups:
        return (180 if task.level == "hard" else 10), 3  # the basic task has fixed liquids
    return 1, 50 if task.structure[task.skill.score].guided else 400


@pytest.mark.slow
@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("name", SKILLED)
def test_the_best_constant_has_no_skill_on_fresh_draws(name, split):
    task = TASKS[name]
    runs, episodes = enough_draws(task)
    drawn = [list(truths(task, split, range(k, k + 1), episodes)) for k in range(5000, 5000 + runs)]
    constant = task.skill.best_constant([truth for run in drawn for truth in run])
    errors = [np.concatenate([constant_errors(task, constant, t) for t in run]) for run in drawn]
    # The episodes of a run are independent only where it keeps no structure.
    independent = np.mean(errors, axis=1) if runs > 1 else errors[0]
    skills = 1 - independent / getattr(task.skill, split)
    assert abs(skills.mean()) < 0.1
    assert 3 * skills.std() / np.sqrt(len(skills)) < 0.1, "too few draws to tell"


def test_a_level_table_is_the_best_guess_and_half_the_error_is_half_the_skill():
    class Halfway(Oracle):
        def estimate(self):
            return {"normal": self._truth["normal"] + (0, 0, 1)}

    short = replace(TASKS["wipe"], episodes=128)
    for split in SPLITS:
        for policy, expected in ((Constant(normal=(0, 0, 1.0)), 0), (Halfway(), 0.5)):
            skills = guiderail.evaluate(policy, short, split=split)["structure_skill"]
            assert skills.mean() == pytest.approx(expected, abs=0.03)


def test_there_is_no_skill_where_an_option_changes_what_a_guess_earns():
    def has_skill(name, **options):
        return "structure_skill" in guiderail.evaluate(Oracle(), name, 1, **options)

    assert has_skill("guiderail/Wipe-v0", sensors={"force": {"noise": 1}}, action_delay=1)
    assert has_skill("guiderail/PendulumHard-v0", laws=7)
    assert not has_skill("wipe", parameters={"tilt": 0.0})
    assert not has_skill("wipe-hard", surface="mound")
    assert not has_skill("pendulum-hard", laws=None)
    assert not has_skill("pendulum")


def test_a_guided_score_asks_about_a_demonstrations_states_whatever_the_agent_does():
    def fastest(estimate, truth):
        np.testing.assert_equal(estimate["speed"], truth["speed"])
        return np.array([np.abs(speeds).max() for speeds in truth["speed"]])

    scores = {
        "own": StructureScore(fastest, each_step=("speed",)),
        "guided": StructureScore(fastest, each_step=("speed",), guided=True),
    }
    task = replace(TASKS["pendulum"], structure=scores)
    found = guiderail.evaluate(Oracle(), task, 3, parameters={"angle": np.pi, "speed": 0.1})
    assert found["own"].max() < 0.2
    assert found["guided"].min() > 5
    assert not found["success"].any()


def test_a_watching_agent_is_told_the_actions_that_were_taken():
    class Listening(Oracle):
        def overruled(self, actions):
            told.append(actions[0])

    told, seeds = [], episode_seeds(0, Stream.DEMONSTRATIONS, 1)
    watch(Listening(), TASKS["pendulum"], seeds, {})
    [shown] = guiderail.demonstrations("pendulum", 1, quality="noisy")
    np.testing.assert_array_equal(told, shown.actions)


def test_an_estimate_that_no_score_reads_gets_a_notice():
    for key, value in (("normals", (0, 0, 1)), ("tilt", 0.3)):
        with pytest.warns(UnscoredEstimate, match=f"reads {key} of .* reads normal"):
            guiderail.evaluate(Constant(**{key: value}), "wipe", 1)
    with pytest.warns(UnscoredEstimate, match="reads gain of"):
        guiderail.evaluate(Constant(mode=0, gain=1.0, mood=1), "pendulum", 1)
    assert guiderail.evaluate(Constant(normal=(0, 0, 1), mood=1), "wipe", 1)["structure_skill"]
