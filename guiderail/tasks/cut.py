"""Cut the pulp from the peel by feel, and find the boundary between them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.envs.blade import ALONG
from guiderail.envs.cut import ENOUGH, MAX_FORCE, STATIONS, Cut
from guiderail.tasks.policy import Expert
from guiderail.tasks.steering import steer, towards
from guiderail.tasks.structure import StructureScore
from guiderail.tasks.task import Budget, Gauge, Task

_HOPELESS = 100.0  # mm


def along_the_boundary(env: Cut) -> Array:
    """Steers along the true boundary, half a millimetre on the pulp's side."""
    headings = towards(env.pose, ALONG, env.fruit.boundary, offset=-0.0005, ahead=0.006)
    return steer(env.pose, env.set_point, headings, speed=0.03)


def boundary_error_mm(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """The mean error in depth over the stations."""
    believed = np.asarray(estimate["boundary"], float)
    if believed.shape[1:] != STATIONS.shape:
        raise ValueError(
            f'estimate()["boundary"] must hold {len(STATIONS)} depths after the batch axis, got '
            f"{believed.shape[1:]}"
        )
    return np.fmin(1000 * np.abs(believed - truth["boundary"]), _HOPELESS).mean(axis=1)


def medium_accuracy(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """The share of an episode's steps at which it gives the true medium over half its belief."""
    pairs = zip(estimate["in_peel"], truth["in_peel"], strict=True)
    return np.array([np.mean(np.abs(believed - true) < 0.5) for believed, true in pairs])


TASK = Task(
    name="cut",
    summary="Cut pulp from peel by joint torques alone, and find the boundary between them",
    env_id="guiderail/Cut-v0",
    revision=2,
    budget=Budget(steps=2_000_000, demonstrations=100),
    expert=Expert(along_the_boundary),
    specification="""
        always(force <= 25) and always(in_peel <= 0.003) and always(in_pulp <= 0.005)
        and always(joint_speed_margin >= 0)
        and always(in_peel >= 0.0015 implies eventually[0,1](in_peel <= 0.001))
        and eventually[0,10](freed >= 0.8 and depth <= 0)
    """,
    structure={
        "boundary_error_mm": StructureScore(boundary_error_mm, at_end=("boundary",)),
        "medium_accuracy": StructureScore(medium_accuracy, each_step=("in_peel",)),
    },
    gauges=(
        Gauge(signal="force", unit="N", full=30.0, good=(0.0, MAX_FORCE)),
        Gauge(signal="freed", unit="", full=1.0, good=(ENOUGH, 1.0)),
    ),
    tallies={"freed": "freed"},
)
