"""Arrange objects as some demonstrations did, and say the plan behind them."""

from dataclasses import replace

from guiderail.envs.arrange.labelled import SCENE_STEPS, labelled_scenes
from guiderail.tasks.arrange import display
from guiderail.tasks.arrange.expert import follow_plan
from guiderail.tasks.arrange.scores import plan_error, relation_f1
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.overlay import Gauge
from guiderail.tasks.core.structure import StructureScore
from guiderail.tasks.core.task import Budget, Labeller, Task

TASK = Task(
    name="arrange",
    level="basic",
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
    env_id="guiderail/ArrangeHard-v0",
    revision=1,
    quality="noisy",
)
