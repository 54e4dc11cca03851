"""How well the relations and the plan are known."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.tasks.common.sequences import median_sequence
from guiderail.tasks.core.structure import levenshtein


def word_f1(believed: Array, true: Array) -> Floats:
    """F1 of each relation's two words, (relations, 2), over labels (..., relations).

    Pairs that the truth leaves unlabelled do not count. A word that is never true scores NaN.
    """
    believed, true = (np.reshape(each, (-1, true.shape[-1], 1)) for each in (believed, true))
    said, holds = (believed == (1, -1)) & (true != 0), true == (1, -1)
    mentions = np.where(holds.any(axis=0), said.sum(axis=0) + holds.sum(axis=0), np.nan)
    return 2 * (said & holds).sum(axis=0) / mentions


def _episodes(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> list[tuple[Array, Array]]:
    episodes = list(zip(estimate["relations"], truth["relations"], strict=True))
    for believed, true in episodes:
        if believed.shape != true.shape:
            raise ValueError(
                f'estimate()["relations"] must be {true.shape[1:]} after the batch axis, got '
                f"{believed.shape[1:]}"
            )
    return episodes


def relation_f1(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """The mean over the words that hold at some time in the episode."""
    return np.array([np.nanmean(word_f1(*episode)) for episode in _episodes(estimate, truth)])


def relation_accuracy(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """Balanced: each word's recall, over the relations of which the episode shows both words.

    So to say one word throughout earns a half.
    """

    def balanced(believed: Array, true: Array) -> float:
        said, holds = (x.reshape(-1, true.shape[-1], 1) == (1, -1) for x in (believed, true))
        found, counts = (said & holds).sum(axis=0), holds.sum(axis=0)
        return np.mean(found[both := counts.all(axis=1)] / counts[both]).item()

    return np.array([balanced(*episode) for episode in _episodes(estimate, truth)])


def plan_error(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """The steps that must be added, dropped or replaced to make the agent's plan the true one."""
    believed = np.asarray(estimate["plan"])
    if believed.shape[2:] != (3,):
        raise ValueError(
            'estimate()["plan"] must hold a subject, a word and a target for each step'
        )
    plans = zip(believed.tolist(), truth["plan"].tolist(), strict=True)
    return np.array([levenshtein(*([*map(str, p)] for p in both)) for both in plans], float)


def median_plan(runs: Sequence[Mapping[str, Any]]) -> dict[str, Array]:
    """The constant plan with the least mean `plan_error`."""
    plans = [plan for run in runs for plan in run["plan"]]
    steps, numbers = np.unique(np.concatenate(plans), axis=0, return_inverse=True)
    sequences = np.split(numbers.ravel(), np.cumsum([len(plan) for plan in plans])[:-1])
    meanings = np.tile(np.arange(len(steps)), (len(plans), 1))
    return {"plan": steps[median_sequence(sequences, meanings)[0]]}
