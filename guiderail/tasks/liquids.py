"""Stir a hidden liquid and say what it is; then pour one without spilling."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.envs import pour, stir
from guiderail.envs.core.arm import MAX_TOOL_SPEED
from guiderail.envs.liquid import LIQUIDS, Liquid
from guiderail.tasks.circling import RATE, circle, mixed_enough, wind_down
from guiderail.tasks.policy import Expert
from guiderail.tasks.pour_path import CARRY_SECONDS, FORESIGHT, RETURN_RATE, lip_on_the_way
from guiderail.tasks.structure import StructureScore
from guiderail.tasks.task import Budget, Gauge, Task

_ENOUGH = 0.37  # of the liquid out of the cup; what is on its way out fills the glass to about half


def mix(env: stir.Stir) -> Array:
    """Takes the stick's tip round near the wall, and stops when the colours are mixed."""
    rate = np.full(env.size, RATE)
    actions = circle(env.set_point, env.pivot, env.lean, env.lean_rate, rate, radius=0.019)
    return np.where(mixed_enough(env.mixing)[:, None], wind_down(env.set_point), actions)


def pour_by_sight(env: pour.Pour) -> Array:
    """Carries the cup upright, and tilts it, ever more slowly, until it sees enough leave."""
    period, tilt, gone = env.CONTROL_PERIOD, env.wanted_tilt, env.poured + env.outside
    seconds = (env.steps + 1) * period
    rate = np.where(gone < _ENOUGH, 1.3 - 2.2 * gone, np.maximum(-tilt / period, -RETURN_RATE))
    rate *= seconds > CARRY_SECONDS
    soon = tilt + np.minimum(rate * period, rate * FORESIGHT)
    mouth = env.arm.tool_position + env.to_glass
    lip = lip_on_the_way(seconds, pour.HOME, mouth, soon, distance=0.02)
    velocity = (lip - env.arm.set_points) / period
    actions = np.column_stack([velocity / MAX_TOOL_SPEED, rate / pour.MAX_TILT_RATE])
    return actions.clip(-1, 1).astype(np.float32)


def log10_viscosity_error(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """Decades. An estimate that is no positive number is as wrong as one can be, which is ten."""
    believed = np.nan_to_num(np.asarray(estimate["viscosity"], float)).clip(1e-30, 1e30)
    return np.abs(np.log10(believed / truth["viscosity"])).clip(max=10.0)


def yield_stress_error(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """Pa, and a hundred at most."""
    return np.fmin(np.abs(estimate["yield_stress"] - truth["yield_stress"]), 100.0)


_SCORES = {
    "log10_viscosity_error": StructureScore(log10_viscosity_error, at_end=("viscosity",)),
    "yield_stress_error": StructureScore(yield_stress_error, at_end=("yield_stress",)),
}
_BUDGET, _EPISODES = Budget(steps=24_000, demonstrations=20), 12

STIR = Task(
    name="stir",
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
    tallies={"spill": "spilled"},
)

POUR = Task(
    name="pour",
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
    tallies={"spill": "outside", "poured": "poured"},
    liquids={
        "standard": tuple(LIQUIDS.values()),
        "shifted": (
            Liquid(viscosity=3.5, density=1300, cohesion=0.07),
            Liquid(viscosity=6.0, density=970, cohesion=0.03),
            Liquid(viscosity=4.0, density=1000, yield_stress=20, cohesion=0.04),
        ),
    },
    practice=STIR,
)
