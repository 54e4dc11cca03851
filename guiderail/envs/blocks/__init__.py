"""GoToPose-v0 and CollectWood-v0, with the rules of their grid."""

from guiderail.envs.blocks.environment import CollectWood, GoToPose

__all__ = ["CollectWood", "GoToPose"]
