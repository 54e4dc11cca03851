import numpy as np
import pytest
from scipy.stats import pearsonr

from guiderail.tasks.common.symbols import symbol_accuracy, symbol_correlation

TRUE = np.random.default_rng(0).normal(size=(2, 50, 3))


def test_the_correlation_is_the_lowest_and_fits_no_map():
    noisy = TRUE + [0, 1, 0.1] * np.random.default_rng(1).normal(size=TRUE.shape)
    expected = pearsonr(noisy[..., 1].ravel(), TRUE[..., 1].ravel()).statistic
    for believed, score in (
        (noisy, expected),
        (TRUE * [1, 1, -1], -1),
        (TRUE * [1, 0, 1], 0),
        (TRUE * [1, np.nan, 1], 0),
    ):
        scores = symbol_correlation({"symbols": list(believed)}, {"symbols": list(TRUE)})
        assert scores == pytest.approx([score] * 2)


def test_a_step_is_accurate_only_if_all_its_symbols_are():
    truth = {"symbols": [np.array([[1, 2], [3, 4]]), np.array([[0, 0]])]}
    estimate = {"symbols": [np.array([[1, 2], [3, 0]]), np.array([[0, 0]])]}
    assert symbol_accuracy(estimate, truth).tolist() == [0.5, 1]
    with pytest.raises(ValueError, match=r"must have shape \(2,\)"):
        symbol_accuracy({"symbols": [np.zeros((2, 1)), np.zeros((1, 1))]}, truth)
