"""Pour-v0, with the path of a pour that its expert and its agents share."""

from guiderail.envs.pour.environment import Pour

__all__ = ["Pour"]
