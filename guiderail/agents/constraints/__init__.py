"""Learning what constrains a motion."""

from guiderail.agents.constraints.linear import constraint_rows, null_space_projection

__all__ = ["constraint_rows", "null_space_projection"]
