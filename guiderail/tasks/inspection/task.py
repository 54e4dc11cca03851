"""Repeat an inspection routine, and write down its program."""

from dataclasses import replace

from guiderail.tasks.core.demonstrator import Imperfection
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.overlay import Gauge
from guiderail.tasks.core.skill import Skill
from guiderail.tasks.core.structure import StructureScore
from guiderail.tasks.core.task import Budget, Task
from guiderail.tasks.inspection import display
from guiderail.tasks.inspection.expert import visit_in_turn
from guiderail.tasks.inspection.scores import (
    edit_distance,
    goal_error_deg,
    goal_tracking,
    median_program,
)

TASK = Task(
    name="inspect",
    level="basic",
    summary="Look at objects in a demonstrated order, and write down the program behind it",
    env_id="guiderail/Inspect-v0",
    revision=2,
    env_options={"obs_mode": "pixels"},
    per_run="program",
    long_memory=True,
    budget=Budget(steps=150_000, demonstrations=20),
    expert=Expert(visit_in_turn),
    # 0.06 rad/s on each joint, which takes the lens about 2 cm off its path.
    imperfection=Imperfection(error=0.04),
    specification="""
        always(bump_force <= 1) and always(joint_margin >= 0) and always(joint_speed_margin >= 0)
        and always(visits_left > 0.5 implies eventually[0,5](distance <= 0.08))
        and eventually(visits_left < 0.5)
    """,
    structure={
        "edit_distance": StructureScore(edit_distance, at_end=("sequence", "goals")),
        "goal_error_deg": StructureScore(goal_error_deg, at_end=("goals",)),
        "goal_tracking": StructureScore(
            goal_tracking, at_end=("goals",), replaces="goal_error_deg"
        ),
    },
    skill=Skill(score="edit_distance", standard=13.22, shifted=14.71, best_constant=median_program),
    gauges=(Gauge(signal="inspected", unit="", full=1.0, good=(0.0, 1.0)),),
    metrics={"inspected": "inspected"},
    overlay=display.overlay,
    plot=display.route_and_order,
)
HARD = replace(
    TASK,
    name="inspect-hard",
    level="hard",
    summary="The same routine, with the objects, the camera and the light new in every episode",
    env_id="guiderail/InspectHard-v0",
    revision=2,
    quality="noisy",
    skill=Skill(score="edit_distance", standard=13.48, shifted=14.61, best_constant=median_program),
)
