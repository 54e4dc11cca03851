"""Suitcase-v0, and the lid whose hinge its hard level hides."""

from guiderail.envs.suitcase.environment import (
    GAINS,
    MAX_LID_FORCE,
    MODES,
    OPEN_ANGLE,
    WINDOW,
    Suitcase,
)

__all__ = ["GAINS", "MAX_LID_FORCE", "MODES", "OPEN_ANGLE", "WINDOW", "Suitcase"]
