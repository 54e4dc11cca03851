"""Inspect-v0, with the programs that it hides."""

from guiderail.envs.inspection.environment import Inspect

__all__ = ["Inspect"]
