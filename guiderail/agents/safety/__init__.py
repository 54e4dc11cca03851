"""Keeping any policy within the limits, and looking for where it leaves them."""

from guiderail.agents.safety.shield import Shield, ShieldVector

__all__ = ["Shield", "ShieldVector"]
