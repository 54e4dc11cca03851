"""Cut the pulp from the peel by feel, and find the boundary between them."""

from dataclasses import replace

from guiderail.envs.cut.environment import ENOUGH, MAX_FORCE
from guiderail.tasks.core.demonstrator import Imperfection
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.overlay import Gauge
from guiderail.tasks.core.skill import Skill
from guiderail.tasks.core.structure import StructureScore
from guiderail.tasks.core.task import Budget, Task
from guiderail.tasks.cut import display, scores
from guiderail.tasks.cut.expert import along_the_boundary

_SKILL = Skill(
    score="boundary_error_mm", standard=2.157, shifted=1.699, best_constant=scores.median_boundary
)

TASK = Task(
    name="cut",
    level="basic",
    summary="Cut pulp from peel by joint torques alone, and find the boundary between them",
    env_id="guiderail/Cut-v0",
    revision=2,
    budget=Budget(steps=2_000_000, demonstrations=100),
    expert=Expert(along_the_boundary),
    # The hand errs by 4 mm/s and the wrist by 0.8 rad/s, which takes the edge into both media.
    imperfection=Imperfection(error=(0.05, 0.05, 0.4)),
    specification="""
        always(force <= 25) and always(in_peel <= 0.003) and always(in_pulp <= 0.005)
        and always(joint_speed_margin >= 0)
        and always(in_peel >= 0.0015 implies eventually[0,1](in_peel <= 0.001))
        and eventually[0,10](freed >= 0.8 and depth <= 0)
    """,
    structure={
        "boundary_error_mm": StructureScore(scores.boundary_error_mm, at_end=("boundary",)),
        "medium_accuracy": StructureScore(scores.medium_accuracy, each_step=("in_peel",)),
        "balanced_medium_accuracy": StructureScore(
            scores.balanced_medium_accuracy,
            each_step=("in_peel",),
            guided=True,
            replaces="medium_accuracy",
        ),
    },
    skill=_SKILL,
    gauges=(
        Gauge(signal="force", unit="N", full=30.0, good=(0.0, MAX_FORCE)),
        Gauge(signal="freed", unit="", full=1.0, good=(ENOUGH, 1.0)),
    ),
    metrics={"freed": "freed"},
    overlay=display.overlay,
    plot=display.over_the_boundary,
)
HARD = replace(
    TASK,
    name="cut-hard",
    level="hard",
    summary="Cut pulp from peel in a lopsided fruit of unknown firmness, with offset torques",
    env_id="guiderail/CutHard-v0",
    revision=1,
    quality="noisy",
    skill=replace(_SKILL, standard=3.925, shifted=2.554),
)
