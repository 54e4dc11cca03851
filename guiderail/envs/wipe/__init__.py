"""Wipe-v0, and what it shares with WipeCurved-v0."""

from guiderail.envs.wipe.environment import Wipe

__all__ = ["Wipe"]
