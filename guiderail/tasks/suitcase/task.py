"""Open a suitcase, and find the two laws that do so, or its hidden hinge."""

from dataclasses import replace
from functools import partial

from guiderail.envs.suitcase import MAX_LID_FORCE, MODES
from guiderail.tasks.common import modes
from guiderail.tasks.common.balancing import CHANCE
from guiderail.tasks.core.demonstrator import Imperfection
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.overlay import Gauge
from guiderail.tasks.core.skill import Skill
from guiderail.tasks.core.structure import StructureScore
from guiderail.tasks.core.task import Budget, Task
from guiderail.tasks.suitcase import display, scores
from guiderail.tasks.suitcase.expert import along_the_arc, two_laws

_EARLY_MODE = StructureScore(
    scores.early_mode_accuracy,
    each_step=("mode",),
    context=("lid_angle",),
    guided=True,
    replaces="mode_accuracy",
)
_HINGE = StructureScore(scores.hinge_error_mm, at_end=("hinge_position", "hinge_axis"))

TASK = Task(
    name="suitcase",
    level="basic",
    summary="Lift a loose suitcase's lid gently, and recover the expert's two PID laws",
    env_id="guiderail/Suitcase-v0",
    revision=2,
    budget=Budget(steps=1_000_000, demonstrations=20),
    expert=Expert(two_laws),
    imperfection=Imperfection(error=0.025),  # 0.04 rad/s at each joint
    specification="""
        always(force <= 15) and always(case_shift <= 0.01)
        and always(bump_force <= 5) and always(joint_margin >= 0)
        and always(joint_speed_margin >= 0)
        and (lid_angle <= 0.1 until distance <= 0.05)
        and always(lid_angle >= 0.5 implies always(lid_angle >= 0.3))
        and eventually[0,7.5](lid_angle >= 1.35)
    """,
    structure={**modes.SCORES, "early_mode_accuracy": _EARLY_MODE, "hinge_error_mm": _HINGE},
    skill=Skill(
        score="early_mode_accuracy",
        standard=1 - CHANCE,
        shifted=1 - CHANCE,
        is_error=False,
        best_constant=scores.one_mode,
    ),
    gauges=(Gauge(signal="force", unit="N", full=25.0, good=(0.0, MAX_LID_FORCE)),),
    overlay=partial(modes.overlay, MODES),
    plot=display.modes_and_joints,
    wording={"mode": partial(modes.in_words, MODES)},
)
HARD = replace(
    TASK,
    name="suitcase-hard",
    level="hard",
    summary="Open a suitcase whose hinge is hidden at its back or either side, and find that hinge",
    env_id="guiderail/SuitcaseHard-v0",
    revision=1,
    quality="noisy",
    expert=Expert(along_the_arc),
    structure={
        "hinge_error_mm": _HINGE,
        "early_mode_accuracy": replace(_EARLY_MODE, replaces=None),
    },
    skill=Skill(
        score="hinge_error_mm", standard=92.13, shifted=80.87, best_constant=scores.best_fixed_hinge
    ),
    plot=display.about_the_hinge,
)
