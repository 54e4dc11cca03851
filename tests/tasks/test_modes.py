import numpy as np
import pytest

import guiderail
from guiderail.envs.pendulum import GAINS, HybridController
from guiderail.tasks.common.modes import gain_error, law_error, mode_accuracy, typical_laws

TRUE_GAINS = np.array([[[0.0, 2.0], [4.0, 1.0]]])


def accuracy(believed, true, modes=2):
    truth = {"mode": [np.array(each) for each in true], "gains": np.zeros((len(true), modes, 1))}
    return mode_accuracy({"mode": [np.array(each) for each in believed]}, truth).tolist()


def test_accuracy_is_balanced_and_blind_to_numbering():
    assert accuracy([[7, 7, 7, 3]], [[0, 0, 0, 1]]) == [1.0]
    assert accuracy([[0] * 100], [[0] * 99 + [1]]) == [0.5]
    assert accuracy([[0, 0, 2, 2, 1]], [[0, 0, 0, 0, 1]]) == [0.75]


def test_one_matching_serves_every_episode():
    assert accuracy([[0, 1], [0, 1], [1, 0]], [[0, 1]] * 3) == [1, 1, 0]


def test_avoiding_a_mode_earns_nothing():
    assert accuracy([[0, 0], [0, 0]], [[0, 0], [0, 0]]) == [0.5, 0.5]
    assert accuracy([[0, 0], [0, 1, 0]], [[0, 0], [0, 1, 1]]) == [0.75, 0.75]
    assert accuracy([[-1, -1]], [[0, 1]]) == [0.0]


@pytest.mark.parametrize(
    ("modes", "gains", "error"),
    [
        ([1, 0], [[4.0, 1.1], [0.0, 2.0]], 0.1),
        ([0, 1], [[0.5, 2.0], [4.0, 1.0]], 0.25),  # a true zero: relative to that law's largest
        ([0, 1], [[4.0, 1.0], [0.0, 2.0]], 2.0),  # the right laws, applied in the wrong modes
        ([0, 0], [[0.0, 2.0], [4.0, 1.0]], 1.0),
        ([0, 1], [[0.0, np.nan], [4.0, 1.0]], 1.0),
    ],
)
def test_the_gain_error_is_the_largest_of_the_matched_laws(modes, gains, error):
    estimate = {"mode": [np.array(modes)], "gains": np.array([gains])}
    truth = {"mode": [np.array([0, 1])], "gains": TRUE_GAINS}
    assert gain_error(estimate, truth) == pytest.approx([error])


@pytest.mark.parametrize(
    ("gains", "error"),
    [
        ([[4.0, 1.0], [0.0, 2.0]], 0),
        ([[0.0, 2.5], [4.0, 1.0]], 0.25 / 2),
        ([[0.0, 2.0], [400.0, np.nan]], 1 / 2),
        ([[4.0, 1.0]], 1 / 2),
        ([[0.0, 2.0], [4.0, 1.0], [0.0, 2.1], [9.0, 9.0]], 2 / 4),  # more guesses do not pay
        ([[0.0, 0.0], [0.0, 0.0]], 1),
    ],
)
def test_the_law_error_by_hand(gains, error):
    assert law_error({"gains": np.array([gains])}, {"gains": TRUE_GAINS}) == pytest.approx([error])


def test_no_law_on_a_grid_beats_the_typical_one():
    truth = {"gains": np.exp(np.random.default_rng(0).uniform(0, 1.5, (50, 1, 2)))}

    def error(law):
        return law_error({"gains": np.tile(law, (50, 1, 1))}, truth).mean()

    grid = 1 + 0.2 * np.array(list(np.ndindex(12, 12)))
    assert error(typical_laws([truth])["gains"]) <= min(map(error, grid))


def test_gains_of_another_shape_are_refused():
    modes = {"mode": [np.array([0, 1])]}
    with pytest.raises(ValueError, match=r"one entry of shape \(2,\)"):
        gain_error(modes | {"gains": np.ones((1, 2, 3))}, modes | {"gains": TRUE_GAINS})


def test_a_belief_is_scored_against_the_state_that_it_was_formed_on():
    class Knowing:
        def predict(self, observation, state=None, episode_start=None, deterministic=True):
            x = np.column_stack([np.arctan2(*observation[:, 1::-1].T), observation[:, 2]])
            self.modes = HybridController().mode_at(*x.T)
            return -np.vecdot(GAINS[self.modes], x)[:, None] / 2, None

        def estimate(self):
            return {"mode": 2 - self.modes, "gains": np.tile(GAINS[::-1], (len(self.modes), 1, 1))}

    scores = guiderail.evaluate(Knowing(), "guiderail/Pendulum-v0", 130)  # more than one batch
    assert scores["mode_accuracy"].tolist() == [1.0] * 130
    assert scores["gain_error"].tolist() == [0.0] * 130
