"""Arrange objects as some demonstrations did, and say the plan behind them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.envs.arranging.plans import Step, in_words
from guiderail.envs.arranging.words import COLOURS, RELATIONS, SHAPES, SIZES, WORDS
from guiderail.tasks.arranging import follow_plan
from guiderail.tasks.lessons import LESSON_STEPS, labelled_scenes
from guiderail.tasks.policy import Expert
from guiderail.tasks.structure import StructureScore, levenshtein
from guiderail.tasks.task import Budget, Gauge, Task, Teacher


def word_f1(believed: Array, true: Array) -> Floats:
    """F1 of each relation's two words, (relations, 2), over labels (..., relations).

    Pairs that the truth leaves unlabelled do not count. A word that is never true scores NaN.
    """
    believed, true = (np.reshape(each, (-1, true.shape[-1], 1)) for each in (believed, true))
    said, holds = (believed == (1, -1)) & (true != 0), true == (1, -1)
    mentions = np.where(holds.any(axis=0), said.sum(axis=0) + holds.sum(axis=0), np.nan)
    return 2 * (said & holds).sum(axis=0) / mentions


def relation_f1(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """The mean over the words that hold at some time in the episode."""
    episodes = list(zip(estimate["relations"], truth["relations"], strict=True))
    for believed, true in episodes:
        if believed.shape != true.shape:
            raise ValueError(
                f'estimate()["relations"] must be {true.shape[1:]} after the batch axis, got '
                f"{believed.shape[1:]}"
            )
    return np.array([np.nanmean(word_f1(*episode)) for episode in episodes])


def plan_error(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """The steps that must be added, dropped or replaced to make the agent's plan the true one."""
    believed = np.asarray(estimate["plan"])
    if believed.shape[2:] != (3,):
        raise ValueError(
            'estimate()["plan"] must hold a subject, a word and a target for each step'
        )
    plans = zip(believed.tolist(), truth["plan"].tolist(), strict=True)
    return np.array([levenshtein(*([*map(str, p)] for p in both)) for both in plans], float)


def steps_of(plan: Array) -> list[Step]:
    """A plan as `truth()` has it, (steps, 3), in words."""
    return [Step(COLOURS[subject], WORDS[word], COLOURS[target]) for subject, word, target in plan]


def _objects(concepts: Array) -> str:
    return ", ".join(f"{SIZES[size]} {COLOURS[c]} {SHAPES[shape]}" for c, shape, size in concepts)


def _contacts(relations: Array) -> str:
    found = [(i, RELATIONS[r][0], j) for i, j, r in np.argwhere(relations > 0) if r >= 4]
    return ", ".join(f"object {i} {word} {j}" for i, word, j in found) or "none on, in or facing"


TASK = Task(
    name="arrange",
    summary="Stack, fill and turn objects by a demonstrated plan, and say it in words",
    env_id="guiderail/Arrange-v0",
    env_options={"obs_mode": "pixels", "image_size": (96, 128)},
    per_run="plan",
    budget=Budget(steps=100_000, demonstrations=20),
    expert=Expert(follow_plan),
    specification="""
        always(drop <= 0.015) and always(tilt <= 0.5)
        and always(holding > 0.5 implies eventually[0,5](holding < 0.5))
        and eventually(steps_left < 0.5)
    """,
    structure={
        "relation_f1": StructureScore(relation_f1, each_step=("relations",)),
        "plan_error": StructureScore(plan_error, at_end=("plan",)),
    },
    gauges=(Gauge(signal="arranged", unit="", full=1.0, good=(0.0, 1.0)),),
    batch=50,
    tallies={"arranged": "arranged"},
    teacher=Teacher(labelled_scenes, LESSON_STEPS),
    wording={
        "plan": lambda plan: in_words(steps_of(plan)),
        "concepts": _objects,
        "relations": _contacts,
    },
)
