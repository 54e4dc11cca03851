"""Cut the pulp from the peel by feel, and find the boundary between them."""

from dataclasses import replace

from guiderail.envs.cut.environment import ENOUGH, MAX_FORCE
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.overlay import Gauge
from guiderail.tasks.core.structure import StructureScore
from guiderail.tasks.core.task import Budget, Task
from guiderail.tasks.cut import display
from guiderail.tasks.cut.expert import along_the_boundary
from guiderail.tasks.cut.scores import boundary_error_mm, medium_accuracy

TASK = Task(
    name="cut",
    level="basic",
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
    metrics={"freed": "freed"},
    overlay=display.overlay,
    plot=display.over_the_boundary,
)
HARD = replace(
    TASK,
    name="cut-hard",
    level="hard",
    env_id="guiderail/CutHard-v0",
    revision=1,
    quality="noisy",
)
