"""Stirring to pour (Lopez-Guevara et al., 2017 and 2020): docs/liquids.md."""

from guiderail.agents.liquids.calibration import calibrate, calibrate_by_pouring
from guiderail.agents.liquids.inference import Calibration, Estimate
from guiderail.agents.liquids.planning import best_pour
from guiderail.agents.liquids.pouring import Outcome, Pour, simulate_pour
from guiderail.agents.liquids.stirrer import Stirrer, stir
from guiderail.agents.liquids.stirring import Recording, Rig, simulate_stir
from guiderail.envs.liquid import LIQUIDS, Cup, Liquid

__all__ = [
    "LIQUIDS",
    "Calibration",
    "Cup",
    "Estimate",
    "Liquid",
    "Outcome",
    "Pour",
    "Recording",
    "Rig",
    "Stirrer",
    "best_pour",
    "calibrate",
    "calibrate_by_pouring",
    "simulate_pour",
    "simulate_stir",
    "stir",
]
