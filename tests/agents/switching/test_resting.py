"""Demonstrations that stop on arrival."""

import numpy as np
import pytest

from guiderail.agents.switching import Controller, learn_switching
from guiderail.agents.switching.steps import as_steps
from guiderail.agents.switching.stillness import with_final_rest


def strokes(ends=0.0):
    """Along two sides of a square at a steady speed, which no law's goal would tell the end of."""
    rng, states = np.random.default_rng(0), []
    for _ in range(6):
        corners = np.array([[-1, 1], [-1, 0], [0, 0]]) + rng.normal(
            0, [[0.05], [0.03], [ends]], (3, 2)
        )
        states.append(
            np.column_stack([np.interp(np.linspace(0, 2, 50), range(3), c) for c in corners.T])
        )
    return states, [10 * np.diff(path, axis=0, append=path[-1:]) for path in states]


@pytest.mark.slow
def test_the_controller_ends_where_every_demonstration_did():
    states, actions = strokes()
    controller = Controller(learn_switching(states, actions, modes=3, updates=800))
    places = np.array([path[0] for path in states])
    for _ in range(1500):
        places = places + 0.01 * controller(places)[0]
    assert np.abs(places).max() < 0.08  # two of the demonstrations' steps


def test_a_rest_is_added_only_where_they_agree_and_have_none():
    steps = as_steps(*strokes(), None, None, 2)
    longer = with_final_rest(steps)
    assert len(longer) == pytest.approx(1.2 * len(steps), rel=0.05)
    own = longer[longer.episode == 3]
    assert own.time.tolist() == list(range(len(own)))
    assert not own.states[50:].any()
    assert len(with_final_rest(longer)) == len(longer)
    apart = as_steps(*strokes(ends=0.1), None, None, 0)
    assert with_final_rest(apart) is apart
