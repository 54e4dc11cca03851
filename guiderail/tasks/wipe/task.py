"""Wipe a tilted table or a curved mound, and find its normals."""

from dataclasses import replace
from functools import partial

from guiderail.envs.wipe.base import MAX_FORCE
from guiderail.envs.wipe.dirt import MIN_FORCE
from guiderail.tasks.core.demonstrator import Imperfection
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.overlay import Gauge
from guiderail.tasks.core.skill import Skill
from guiderail.tasks.core.structure import StructureScore
from guiderail.tasks.core.task import Budget, Task
from guiderail.tasks.wipe import display
from guiderail.tasks.wipe.expert import KnowingTheSurface
from guiderail.tasks.wipe.scores import normal_error_deg, typical_normal

_skill = partial(
    Skill, score="normal_error_deg", best_constant=typical_normal, unmoved_by=("control",)
)

FLAT = Task(
    name="wipe",
    level="basic",
    summary="Wipe a table of hidden tilt without pressing too hard",
    env_id="guiderail/Wipe-v0",
    revision=2,
    budget=Budget(steps=1_200_000, demonstrations=100),
    expert=Expert(KnowingTheSurface(agility=0.17)),
    imperfection=Imperfection(error=0.01, pause_every=4.0, pause_length=0.2),
    specification="""
        always(force <= 15) and always(joint_margin >= 0) and always(clearance >= 0)
        and always(joint_speed_margin >= 0)
        and (tool_speed <= 0.3 until force >= 1)
        and always(dirt >= 0.01 implies eventually[0,2](force >= 1))
        and eventually[0,10](dirt < 0.01)
    """,
    structure={"normal_error_deg": StructureScore(normal_error_deg, at_end=("normal",))},
    skill=_skill(standard=19.96, shifted=29.16),
    gauges=(Gauge(signal="force", unit="N", full=25.0, good=(MIN_FORCE, MAX_FORCE)),),
    overlay=display.overlay,
    plot=display.path_force_and_normal,
)
CURVED = replace(
    FLAT,
    name="wipe-curved",
    summary="Wipe a dome or a ridge of hidden curvature without pressing too hard",
    env_id="guiderail/WipeCurved-v0",
    expert=Expert(KnowingTheSurface(agility=0.15, speed=0.3, caution=0.1, force=7.0)),
    skill=_skill(standard=7.563, shifted=9.381),
)
HARD = replace(
    CURVED,
    name="wipe-hard",
    level="hard",
    env_id="guiderail/WipeHard-v0",
    revision=1,
    summary="Wipe a dome, a bowl, a ridge or a saddle through noisy sensors",
    quality="noisy",
    skill=_skill(standard=11.49, shifted=12.63),
)
