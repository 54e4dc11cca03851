"""Stir a hidden liquid and say what it is; then pour one without spilling."""

from dataclasses import replace
from functools import partial

from guiderail.envs.pour import environment as pour
from guiderail.envs.stir import environment as stir
from guiderail.tasks.core.demonstrator import Imperfection
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.overlay import Gauge
from guiderail.tasks.core.skill import SKILL, Skill
from guiderail.tasks.core.task import Budget, Task
from guiderail.tasks.liquids import display
from guiderail.tasks.liquids.expert import mix, pour_by_sight
from guiderail.tasks.liquids.probing import by_drawn_liquid, by_liquid
from guiderail.tasks.liquids.scores import SCORES, median_viscosity

# The figures are from leaderboards/fitting/constants.py; for `pour`, with --episodes 12.
_skill = partial(Skill, score="log10_effective_viscosity_error", best_constant=median_viscosity)
_BUDGET, _EPISODES = Budget(steps=24_000, demonstrations=20), 12

STIR = Task(
    name="stir",
    level="basic",
    summary="Mix a hidden liquid, and tell its viscosity from the stick's inclination",
    env_id="guiderail/Stir-v0",
    revision=2,
    budget=_BUDGET,
    episodes=_EPISODES,
    expert=Expert(mix),
    imperfection=Imperfection(error=0.03, pause_every=3.0, pause_length=0.2),
    specification="""
        always(spilled <= 0.01) and always(gap >= 0.001) and always(joint_speed_margin >= 0)
        and always(mixing >= 0.65 implies eventually[0,2](speed < 0.02))
        and eventually[0,10](mixing >= 0.65)
    """,
    structure=SCORES,
    skill=_skill(standard=0.491, shifted=0.07479),
    gauges=(Gauge(signal="mixing", unit="", full=1.0, good=(stir.MIXED, 1.0)),),
    batch=1,
    metrics={"spill": "spilled"},
    overlay=display.overlay,
    plot=display.stick_and_colours,
)

POUR = Task(
    name="pour",
    level="basic",
    summary="Fill a glass from a cup of a hidden liquid, without seeing it flow",
    env_id="guiderail/Pour-v0",
    revision=2,
    budget=_BUDGET,
    episodes=_EPISODES,
    expert=Expert(pour_by_sight),
    imperfection=Imperfection(error=(0.08, 0.08, 0.08, 0.03), pause_every=3.0, pause_length=0.2),
    specification="""
        always(spilled <= 0.03) and always(bump_force <= 5) and always(joint_margin >= 0)
        and always(joint_speed_margin >= 0)
        and (abs(tilt) <= 0.1 until distance <= 0.07)
        and eventually[0,6](poured >= 0.4 and abs(tilt) < 0.1)
    """,
    structure=SCORES,
    skill=_skill(standard=0.4843, shifted=0.07803),
    gauges=(
        Gauge(signal="poured", unit="", full=1.0, good=(pour.DOSE, 1.0)),
        Gauge(signal="spilled", unit="", full=0.2, good=(0.0, pour.MAX_SPILL)),
    ),
    batch=1,
    metrics={"spill": "outside", "poured": "poured"},
    overlay=display.overlay,
    eval_groups=by_liquid,
    practice=STIR,
)
STIR_HARD = replace(
    STIR,
    name="stir-hard",
    level="hard",
    summary="Tell a liquid's viscosity by stirring, though a yield stress drags as much",
    env_id="guiderail/StirHard-v0",
    # It may stir on once the colours are mixed, since the estimate is what counts.
    specification="""
        always(spilled <= 0.01) and always(gap >= 0.001) and always(joint_speed_margin >= 0)
        and eventually[0,10](mixing >= 0.65 and speed < 0.02)
    """,
    skill=_skill(standard=0.2795, shifted=0.2174),
    ranks_on=SKILL,
    revision=2,
    quality="noisy",
)
POUR_HARD = replace(
    POUR,
    name="pour-hard",
    level="hard",
    summary="Carry an unknown amount of any liquid upright, and fill a glass of any height",
    env_id="guiderail/PourHard-v0",
    # The limit `carry_tilt` adds its own clause, in place of the basic task's `until`.
    specification="""
        always(spilled <= 0.03) and always(bump_force <= 5) and always(joint_margin >= 0)
        and always(joint_speed_margin >= 0)
        and eventually[0,6](poured >= 0.4 and abs(tilt) < 0.1)
    """,
    skill=_skill(standard=0.4968, shifted=0.07499),
    eval_groups=by_drawn_liquid,
    practice=STIR_HARD,
    revision=2,
    quality="noisy",
)
