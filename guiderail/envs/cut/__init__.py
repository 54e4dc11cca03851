"""Cut-v0, with its model of a blade in fruit."""

from guiderail.envs.cut.environment import Cut

__all__ = ["Cut"]
