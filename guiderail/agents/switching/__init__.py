"""Switching density networks: control laws that can be read, from demonstrations.

docs/switching.md is the manual.
"""

from guiderail.agents.switching.controller import Controller
from guiderail.agents.switching.description import describe
from guiderail.agents.switching.learning import TRAININGS, find_laws, learn_switching, refit_laws
from guiderail.agents.switching.network import Design, SwitchingDensityNetwork

__all__ = [
    "TRAININGS",
    "Controller",
    "Design",
    "SwitchingDensityNetwork",
    "describe",
    "find_laws",
    "learn_switching",
    "refit_laws",
]
