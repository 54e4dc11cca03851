"""Stir-v0, with the circling that its expert and its agents share."""

from guiderail.envs.stir.environment import Stir

__all__ = ["Stir"]
