"""The visits of a motion, however it was recorded."""

from contextlib import suppress

import numpy as np
import pytest
from scipy.ndimage import uniform_filter1d

import guiderail
from guiderail.agents.programs import Motion, change_points, induce
from guiderail.agents.programs.symbols import agreed_symbols

LAP = [0, 3, 1, 4]
EXCEPTION = 3 * LAP + [0, 2, 1, 4] + 2 * LAP


def shown(task, **options):
    [episode] = guiderail.demonstrations(task, 1, obs_mode="state", seed=2000, **options)
    return episode, episode.observations[:-1, :7], 1.5 * episode.actions


def visits(episode, angles, velocities):
    motion = Motion(angles, velocities, limit=1.5)
    symbols = agreed_symbols(motion, change_points)
    apart = np.array([law.goal for law in symbols.laws])[:, None] - episode.truth["goals"][0]
    objects = np.linalg.norm(apart, axis=2).argmin(axis=1)
    assert len(set(objects)) == len(objects)
    return induce(objects[symbols.sequence], doubtful=symbols.doubtful).expand()


def resting(angles, velocities, step):
    tremor = np.random.default_rng(0).normal(0, 0.01, (30, 7))
    return np.insert(angles, step, angles[step] + 0.1 * tremor, 0), np.insert(
        velocities, step, tremor, 0
    )


RECORDED = {
    "as commanded": lambda *motion: motion,
    "a rest first": lambda *motion: resting(*motion, 0),
    "a rest on the way": lambda q, v: resting(q, v, 40 + np.abs(v[40:60]).sum(axis=1).argmax()),
    "smoothed commands": lambda q, v: (q, uniform_filter1d(v, 3, axis=0)),
    "measured velocities": lambda q, v: (q, np.gradient(q, 0.1, axis=0)),
}


@pytest.mark.parametrize("how", RECORDED)
def test_every_visit_is_found_and_a_deliberate_exception_is_kept(how):
    episode, *motion = shown("inspect", program=EXCEPTION)
    assert visits(episode, *RECORDED[how](*motion)) == EXCEPTION
    assert induce(EXCEPTION).expand() == 6 * LAP


def test_a_hesitant_operators_measured_velocities_are_refused_sooner_than_misread():
    read = []
    for episode in guiderail.demonstrations(
        "inspect", 6, quality="noisy", obs_mode="state", program=LAP * 3
    ):
        with suppress(ValueError):
            read.append(visits(episode, *np.split(episode.observations[:-1, :14], 2, axis=1)))
    misread = sum(each != LAP * 3 for each in read)
    assert misread <= 1 <= 6 - len(read)


def test_an_operators_hesitations_are_no_visits():
    episode, angles, velocities = shown("inspect-hard", program=EXCEPTION)
    assert episode.success
    assert (~velocities.any(axis=1)).sum() > 5
    assert visits(episode, angles, velocities) == EXCEPTION
