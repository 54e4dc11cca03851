import numpy as np
import pytest
from scipy.stats import pearsonr

from guiderail.tasks import TASKS
from guiderail.tasks.common.symbols import partial_correlation, symbol_accuracy, symbol_correlation
from guiderail.tasks.core.evaluation import score
from guiderail.tasks.core.guessing import Oracle, constant_errors, truths

TRUE = np.random.default_rng(0).normal(size=(2, 50, 3))


def test_the_correlation_is_the_lowest_and_fits_no_map():
    noisy = TRUE + [0, 1, 0.1] * np.random.default_rng(1).normal(size=TRUE.shape)
    expected = pearsonr(noisy[..., 1].ravel(), TRUE[..., 1].ravel()).statistic
    for believed, wanted in (
        (noisy, expected),
        (TRUE * [1, 1, -1], -1),
        (TRUE * [1, 0, 1], 0),
        (TRUE * [1, np.nan, 1], 0),
    ):
        scores = symbol_correlation({"symbols": list(believed)}, {"symbols": list(TRUE)})
        assert scores == pytest.approx([wanted] * 2)


def test_a_step_is_accurate_only_if_all_its_symbols_are():
    truth = {"symbols": [np.array([[1, 2], [3, 4]]), np.array([[0, 0]])]}
    estimate = {"symbols": [np.array([[1, 2], [3, 0]]), np.array([[0, 0]])]}
    assert symbol_accuracy(estimate, truth).tolist() == [0.5, 1]
    with pytest.raises(ValueError, match=r"must have shape \(2,\)"):
        symbol_accuracy({"symbols": [np.zeros((2, 1)), np.zeros((1, 1))]}, truth)


def test_the_partial_correlation_ignores_what_time_and_the_set_point_tell():
    rng = np.random.default_rng(0)
    set_points, (own, error) = rng.normal(size=200), rng.normal(size=(2, 200, 50, 1))
    foreseeable = (5 * set_points[:, None, None] + 3) * np.arange(50)[:, None]
    truth = {"symbols": list(own + foreseeable), "set_point": set_points}
    assert symbol_correlation({"symbols": list(foreseeable)}, truth)[0] > 0.99
    for believed, expected in (
        (foreseeable, 0),
        (own + error + foreseeable, 1 / np.sqrt(2)),
        (-own, -1),
        (own * np.inf, 0),
    ):
        scores = partial_correlation({"symbols": list(believed)}, truth)
        assert scores == pytest.approx([expected] * 200, abs=0.02)


def test_the_mean_response_to_the_set_point_earns_nothing_on_real_demonstrations():
    [truth] = truths(TASKS["cartpole-hard"], "shifted", range(1), 32)
    symbols, set_points = np.array(truth["symbols"]), truth["set_point"]
    response = np.tensordot(set_points, symbols, 1) / (set_points @ set_points)
    guess = {"symbols": list(set_points[:, None, None] * response)}
    assert symbol_correlation(guess, truth)[0] > 0.5
    assert partial_correlation(guess, truth)[0] < 0.1


@pytest.mark.parametrize(
    "name", ["cartpole", "cartpole-hard", "go-to-pose", "go-to-pose-hard", "collect-wood"]
)
def test_the_truth_has_a_skill_of_one_and_the_best_constant_none(name):
    task = TASKS[name]
    assert (score(Oracle(), task, range(2), obs_mode="state")["structure_skill"] == 1).all()
    fitted, fresh = truths(task, "standard", range(2), 4 if "cartpole" in name else 128)
    errors = constant_errors(task, task.skill.best_constant([fitted]), fresh)
    assert errors.mean() == pytest.approx(task.skill.standard, abs=0.03)
