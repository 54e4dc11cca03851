"""Arrange objects as some demonstrations did, and say the plan behind them."""

from dataclasses import replace
from functools import partial

import numpy as np

from guiderail.envs.arrange import hand
from guiderail.envs.arrange.labelled import SCENE_STEPS, labelled_scenes
from guiderail.envs.arranging.words import OBJECTS
from guiderail.tasks.arrange import display
from guiderail.tasks.arrange.expert import follow_plan
from guiderail.tasks.arrange.scores import median_plan, plan_error, relation_accuracy, relation_f1
from guiderail.tasks.core.demonstrator import Imperfection
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.overlay import Gauge
from guiderail.tasks.core.skill import Skill
from guiderail.tasks.core.structure import StructureScore
from guiderail.tasks.core.task import Budget, Labeller, Task

_HARD_ID = "guiderail/ArrangeHard-v0"
# An unsteady hand, in m and rad. It never errs in what it picks, or in whether it lets go.
_POSE_ERROR = 2 * np.array([0.004, 0.004, 0.003, 0.05]) / (hand.HIGH - hand.LOW)

_skill = partial(Skill, score="plan_error", best_constant=median_plan, unmoved_by=("mask_error",))

TASK = Task(
    name="arrange",
    level="basic",
    summary="Stack, fill and turn objects by a demonstrated plan, and say it in words",
    env_id="guiderail/Arrange-v0",
    env_options={"obs_mode": "pixels", "image_size": (96, 128)},
    per_run="plan",
    budget=Budget(steps=100_000, demonstrations=20),
    expert=Expert(follow_plan),
    imperfection=Imperfection(error=np.pad(_POSE_ERROR, (OBJECTS, 1)).tolist(), holds=True),
    specification="""
        always(drop <= 0.015) and always(tilt <= 0.5)
        and always(holding > 0.5 implies eventually[0,5](holding < 0.5))
        and eventually(steps_left < 0.5)
    """,
    structure={
        "relation_f1": StructureScore(relation_f1, each_step=("relations",)),
        "relation_accuracy": StructureScore(
            relation_accuracy, each_step=("relations",), guided=True, replaces="relation_f1"
        ),
        "plan_error": StructureScore(plan_error, at_end=("plan",)),
    },
    skill=_skill(standard=1.56, shifted=1.56),
    gauges=(Gauge(signal="arranged", unit="", full=1.0, good=(0.0, 1.0)),),
    batch=50,
    metrics={"arranged": "arranged"},
    labeller=Labeller(labelled_scenes, SCENE_STEPS),
    overlay=display.overlay,
    plot=display.relations_over_time,
    wording=display.WORDING,
)
HARD = replace(
    TASK,
    name="arrange-hard",
    level="hard",
    summary="The same by shape and size, from inexact masks and depth, with targets that must stay",
    env_id=_HARD_ID,
    revision=1,
    # As few as the talk's plans were read from. Twenty would also teach what the objects look like.
    budget=replace(TASK.budget, demonstrations=5),
    quality="noisy",
    labeller=Labeller(partial(labelled_scenes, env_id=_HARD_ID), SCENE_STEPS),
    skill=_skill(standard=1.856, shifted=1.856),
)
