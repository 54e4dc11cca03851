"""Open a suitcase, and find the two laws that do so."""

from dataclasses import replace
from functools import partial

from guiderail.envs.suitcase import MAX_LID_FORCE, MODES
from guiderail.tasks.common import modes
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.overlay import Gauge
from guiderail.tasks.core.task import Budget, Task
from guiderail.tasks.suitcase import display
from guiderail.tasks.suitcase.expert import two_laws

TASK = Task(
    name="suitcase",
    level="basic",
    summary="Lift a loose suitcase's lid gently, and recover the expert's two PID laws",
    env_id="guiderail/Suitcase-v0",
    revision=2,
    budget=Budget(steps=1_000_000, demonstrations=20),
    expert=Expert(two_laws),
    specification="""
        always(force <= 15) and always(case_shift <= 0.01)
        and always(bump_force <= 5) and always(joint_margin >= 0)
        and always(joint_speed_margin >= 0)
        and (lid_angle <= 0.1 until distance <= 0.05)
        and always(lid_angle >= 0.5 implies always(lid_angle >= 0.3))
        and eventually[0,7.5](lid_angle >= 1.35)
    """,
    structure=modes.SCORES,
    gauges=(Gauge(signal="force", unit="N", full=25.0, good=(0.0, MAX_LID_FORCE)),),
    overlay=partial(modes.overlay, MODES),
    plot=display.modes_and_joints,
    wording={"mode": partial(modes.in_words, MODES)},
)
HARD = replace(
    TASK,
    name="suitcase-hard",
    level="hard",
    env_id="guiderail/SuitcaseHard-v0",
    revision=1,
    quality="noisy",
)
