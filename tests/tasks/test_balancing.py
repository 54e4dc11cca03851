"""An answer that depends on the time alone earns no more than chance on any guided score."""

import numpy as np
import pytest

from guiderail.tasks import TASKS
from guiderail.tasks.common.balancing import balanced_weights
from guiderail.tasks.common.modes import balanced_mode_accuracy
from guiderail.tasks.core.guessing import FIRST_RUN, Oracle
from guiderail.tasks.core.guiding import watch
from guiderail.tasks.core.seeds import Stream, episode_seeds

GUIDED = [
    (name, key) for name, task in TASKS.items() for key, s in task.structure.items() if s.guided
]


def earned(believed, true):
    [value] = set(balanced_mode_accuracy({"mode": believed}, {"mode": true}))
    return value


def test_a_step_weighs_only_as_far_as_the_episodes_differ_then():
    episodes = [np.array(each) for each in ([0, 0, 0, 1], [0, 0, 1], [0, 1, 2])]
    assert balanced_weights(episodes).tolist() == [0, 0.5, 1, 0, 0, 0.5, 1, 0, 1, 1]


@pytest.mark.parametrize("modes", [2, 3])
def test_no_timetable_passes_a_half(modes):
    rng = np.random.default_rng(0)
    true = [np.sort(rng.integers(modes, size=rng.integers(2, 6))) for _ in range(20)]
    timetables = np.indices((modes,) * 5).reshape(5, -1).T
    best = max(earned([times[: len(each)] for each in true], true) for times in timetables)
    assert 0.4 < best <= 0.5
    assert earned([(each + 1) % modes for each in true], true) == 1
    assert earned([np.full_like(each, -1) for each in true], true) == 0


def test_a_late_switch_costs_its_share_of_the_steps_at_which_episodes_differ():
    early, late, believed = (1 * (np.arange(50) >= step) for step in (10, 15, 11))
    assert earned([believed, late], [early, late]) == 9 / 10


def test_a_single_episode_shows_nothing():
    assert earned([np.arange(2)], [np.arange(2)]) == 0.5


def timetables(key, episodes):
    """What is usual at each time: the mean, or else the commonest and the most overrepresented."""
    steps = [
        np.array([each[t] for each in episodes if t < len(each)])
        for t in range(max(map(len, episodes)))
    ]
    everything = np.concatenate(episodes)
    if key == "symbols" and everything.dtype.kind == "f":
        return [[now.mean(axis=0) for now in steps]]
    if key == "symbols":
        counted = (np.unique(now, axis=0, return_counts=True) for now in steps)
        return [[rows[counts.argmax()] for rows, counts in counted]]
    classes = np.array([-1, 1]) if key == "relations" else np.unique(everything)
    counts = np.array([(now[..., None] == classes).sum(axis=0) for now in steps])
    return [classes[each.argmax(axis=-1)] for each in (counts, counts / counts.sum(axis=0).clip(1))]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "score_name"), GUIDED)
def test_a_clock_has_no_skill_and_the_truth_has_all(name, score_name):
    task = TASKS[name].for_run(FIRST_RUN).with_options(obs_mode="state", threads=1)
    score, seeds = task.structure[score_name], episode_seeds(0, Stream.VALIDATION, 64)
    truth, [key] = watch(Oracle(), task, seeds, {"": score}).collected()[1], score.each_step
    assert (score.measure(truth, truth) == 1).all()

    half = len(seeds) // 2
    fresh = {k: values[half:] for k, values in truth.items()}
    chance = 1 - task.skill.standard if key == "symbols" else 0.5
    for times in map(np.array, timetables(key, truth[key][:half])):
        clock = [times[np.arange(len(each)).clip(max=len(times) - 1)] for each in fresh[key]]
        assert (score.measure({key: clock}, fresh).mean() - chance) / (1 - chance) < 0.1
