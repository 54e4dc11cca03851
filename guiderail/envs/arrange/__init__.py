"""Arrange-v0, with its objects, relations, plans, scenes and hand."""

from guiderail.envs.arrange.environment import Arrange

__all__ = ["Arrange"]
