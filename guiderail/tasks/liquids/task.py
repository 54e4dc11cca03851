"""Stir a hidden liquid and say what it is; then pour one without spilling."""

from dataclasses import replace

from guiderail.envs.pour import environment as pour
from guiderail.envs.stir import environment as stir
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.overlay import Gauge
from guiderail.tasks.core.structure import StructureScore
from guiderail.tasks.core.task import Budget, Task
from guiderail.tasks.liquids import display
from guiderail.tasks.liquids.expert import mix, pour_by_sight
from guiderail.tasks.liquids.probing import by_liquid
from guiderail.tasks.liquids.scores import log10_viscosity_error, yield_stress_error

_SCORES = {
    "log10_viscosity_error": StructureScore(log10_viscosity_error, at_end=("viscosity",)),
    "yield_stress_error": StructureScore(yield_stress_error, at_end=("yield_stress",)),
}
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
    specification="""
        always(spilled <= 0.01) and always(gap >= 0.001) and always(joint_speed_margin >= 0)
        and always(mixing >= 0.65 implies eventually[0,2](speed < 0.02))
        and eventually[0,10](mixing >= 0.65)
    """,
    structure=_SCORES,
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
    specification="""
        always(spilled <= 0.03) and always(bump_force <= 5) and always(joint_margin >= 0)
        and always(joint_speed_margin >= 0)
        and (abs(tilt) <= 0.1 until distance <= 0.07)
        and eventually[0,6](poured >= 0.4 and abs(tilt) < 0.1)
    """,
    structure=_SCORES,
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
    env_id="guiderail/StirHard-v0",
    revision=1,
    quality="noisy",
)
POUR_HARD = replace(
    POUR,
    name="pour-hard",
    level="hard",
    env_id="guiderail/PourHard-v0",
    revision=1,
    quality="noisy",
)
