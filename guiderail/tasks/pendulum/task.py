"""Swing a pendulum up and balance it, and find the three laws that do so."""

from dataclasses import replace
from functools import partial

from guiderail.envs.pendulum import MAX_SPEED, MODES
from guiderail.tasks.common import modes
from guiderail.tasks.core.demonstrator import Imperfection
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.overlay import Gauge
from guiderail.tasks.core.skill import SKILL, Skill
from guiderail.tasks.core.structure import StructureScore
from guiderail.tasks.core.task import Budget, Task
from guiderail.tasks.pendulum import display
from guiderail.tasks.pendulum.expert import three_laws

TASK = Task(
    name="pendulum",
    level="basic",
    summary="Swing up and balance, and recover the expert's three control laws",
    env_id="guiderail/Pendulum-v0",
    budget=Budget(steps=3_000_000, demonstrations=100),
    episodes=1000,
    expert=Expert(three_laws),
    imperfection=Imperfection(error=0.05, pause_length=0.1, holds=True),
    specification="""
        always(speed <= 8) and always(abs(twist) <= 9.424)
        and always(always[0,1](abs(angle) <= 0.25) implies always(abs(angle) <= 0.5))
        and always[8,10](abs(angle) <= 0.25)
    """,
    structure={
        **modes.SCORES,
        "balanced_mode_accuracy": StructureScore(
            modes.balanced_mode_accuracy, each_step=("mode",), guided=True, replaces="mode_accuracy"
        ),
    },
    gauges=(Gauge(signal="speed", unit="rad/s", full=10.0, good=(0.0, MAX_SPEED)),),
    overlay=partial(modes.overlay, MODES),
    plot=display.over_the_phase_plane,
    wording={"mode": partial(modes.in_words, MODES)},
)
HARD = replace(
    TASK,
    name="pendulum-hard",
    level="hard",
    env_id="guiderail/PendulumHard-v0",
    revision=2,
    summary="Recover three control laws that differ in each run, from ten noisy demonstrations",
    per_run="laws",
    budget=Budget(steps=3_000_000, demonstrations=10),
    episodes=100,
    quality="noisy",
    skill=Skill(
        score="law_error", standard=0.3171, shifted=0.3171, best_constant=modes.typical_laws
    ),
    ranks_on=SKILL,
)
